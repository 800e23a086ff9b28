from django.db import migrations, models

COUNT_AGAIN = "INSERT INTO rates_change (batch) SELECT DISTINCT batch_id FROM rates_tally"


class Migration(migrations.Migration):
    dependencies = [("rates", "0004_day")]
    operations = [
        migrations.RemoveField("tally", "cases"),
        migrations.AddField("tally", "seen", models.BinaryField(default=bytes)),
        migrations.AddField("tally", "kinds", models.JSONField(default=list)),
        migrations.AddField("tally", "faults", models.JSONField(default=list)),
        migrations.RunSQL(COUNT_AGAIN, COUNT_AGAIN),
    ]
