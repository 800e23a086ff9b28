from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("teaching", "0001_initial"),
    ]

    operations = [
        migrations.AlterField(
            model_name="run",
            name="losses",
            field=models.JSONField(default=list),
        ),
    ]
