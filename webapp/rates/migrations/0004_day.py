import django.contrib.postgres.fields
import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("captures", "0002_initial"),
        ("rates", "0003_audit_decision"),
        ("scenarios", "0001_initial"),
    ]

    operations = [
        migrations.CreateModel(
            name="Day",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("zone", models.TextField()),
                ("start", models.DateTimeField(db_index=True)),
                ("end", models.DateTimeField()),
                ("label", models.TextField(blank=True)),
                (
                    "batches",
                    django.contrib.postgres.fields.ArrayField(
                        base_field=models.BigIntegerField(), default=list, size=None
                    ),
                ),
                ("sums", models.JSONField(default=dict)),
                ("designs", models.JSONField(default=list)),
                ("groups", models.JSONField(default=list)),
                ("waits", models.BinaryField(default=bytes)),
            ],
        ),
        migrations.AddIndex(
            model_name="tally",
            index=models.Index(fields=["taken_at"], name="tallies_by_time"),
        ),
        migrations.AddField(
            model_name="day",
            name="model",
            field=models.ForeignKey(
                db_index=False,
                null=True,
                on_delete=django.db.models.deletion.CASCADE,
                related_name="+",
                to="scenarios.modelversion",
            ),
        ),
        migrations.AddField(
            model_name="day",
            name="scenario",
            field=models.ForeignKey(
                db_index=False, on_delete=django.db.models.deletion.CASCADE, related_name="+", to="scenarios.scenario"
            ),
        ),
    ]
