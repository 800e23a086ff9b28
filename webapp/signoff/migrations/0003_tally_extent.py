"""A tally now depends on the batch's stated stretch and cameras too."""

from django.db import migrations, models

FORWARDS = """
CREATE FUNCTION note_expectation_change() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    INSERT INTO signoff_capturechange (batch) VALUES ((to_jsonb(coalesce(NEW, OLD)) ->> TG_ARGV[0])::bigint);
    RETURN NULL;
END $$;
CREATE TRIGGER stretch_changed AFTER UPDATE ON captures_batch FOR EACH ROW
    WHEN ((OLD.track_id, OLD.start_m, OLD.end_m) IS DISTINCT FROM (NEW.track_id, NEW.start_m, NEW.end_m))
    EXECUTE FUNCTION note_expectation_change('id');
CREATE TRIGGER cameras_changed AFTER INSERT OR DELETE ON captures_batch_cameras FOR EACH ROW
    EXECUTE FUNCTION note_expectation_change('batch_id');
INSERT INTO signoff_capturechange (batch) SELECT id FROM captures_batch WHERE track_id IS NOT NULL;
"""


class Migration(migrations.Migration):
    dependencies = [("signoff", "0002_note_capture_changes")]
    operations = [
        migrations.AddField("tally", "extent", models.JSONField(default=list)),
        migrations.RunSQL(FORWARDS, "DROP FUNCTION note_expectation_change CASCADE"),
    ]
