from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("triage", "0004_stop_class"),
    ]

    operations = [
        migrations.AlterField(
            model_name="alarm",
            name="because",
            field=models.CharField(
                blank=True,
                choices=[
                    ("grown", "It has grown since it was last judged"),
                    ("overdue", "Its repair is overdue"),
                    ("unrepaired", "Seen again after the work was reported done"),
                    ("returned", "It has returned after being closed"),
                    ("again", "Seen again on the same pantograph"),
                    ("doubtful", "It may be a known defect, or a new one beside it"),
                    ("meanwhile", "While it waited, the same fault was confirmed in another batch"),
                    ("extended", "More of it was found after the verdict"),
                    ("unjoined", "The defect that it had joined was withdrawn or moved"),
                ],
                max_length=12,
            ),
        ),
    ]
