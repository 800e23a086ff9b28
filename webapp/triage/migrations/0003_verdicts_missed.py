from django.conf import settings
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("captures", "0002_initial"),
        ("defects", "0001_initial"),
        ("triage", "0002_verdicts_are_append_only"),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.AddIndex(
            model_name="verdict",
            index=models.Index(condition=models.Q(("decision", "missed")), fields=["capture"], name="verdicts_missed"),
        ),
    ]
