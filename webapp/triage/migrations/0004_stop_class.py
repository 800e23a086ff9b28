from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("triage", "0003_verdicts_missed"),
    ]

    operations = [
        migrations.AddField(
            model_name="alarm",
            name="stop_class",
            field=models.BooleanField(db_default=False),
        ),
        migrations.AddField(
            model_name="alarm",
            name="stops_once_confirmed",
            field=models.GeneratedField(
                db_persist=True,
                expression=models.Q(
                    ("severity__lt", 3),
                    ("stop_class", True),
                    models.Q(("state__in", ["confirmed", "known"]), _negated=True),
                ),
                output_field=models.BooleanField(),
            ),
        ),
    ]
