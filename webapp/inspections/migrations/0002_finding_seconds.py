from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("inspections", "0001_initial"),
    ]

    operations = [
        migrations.AddField(
            model_name="finding",
            name="seconds",
            field=models.FloatField(db_default=0, default=0),
        ),
    ]
