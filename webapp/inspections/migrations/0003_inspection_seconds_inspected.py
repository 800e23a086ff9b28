from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("inspections", "0002_finding_seconds"),
    ]

    operations = [
        migrations.AddField(
            model_name="inspection",
            name="seconds_inspected",
            field=models.FloatField(db_default=0, default=0),
        ),
    ]
