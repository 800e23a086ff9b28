"""Triggers that note which batches' tallies are out of date."""

from django.db import migrations

FORWARDS = """
CREATE OR REPLACE FUNCTION note_capture_change() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    INSERT INTO signoff_capturechange (batch) SELECT DISTINCT batch_id FROM changed;
    RETURN NULL;
END $$;
CREATE OR REPLACE TRIGGER captures_added AFTER INSERT ON captures_capture
    REFERENCING NEW TABLE AS changed EXECUTE FUNCTION note_capture_change();
CREATE OR REPLACE TRIGGER captures_changed AFTER UPDATE ON captures_capture
    REFERENCING NEW TABLE AS changed EXECUTE FUNCTION note_capture_change();
CREATE OR REPLACE TRIGGER captures_removed AFTER DELETE ON captures_capture
    REFERENCING OLD TABLE AS changed EXECUTE FUNCTION note_capture_change();
"""


class Migration(migrations.Migration):
    dependencies = [("signoff", "0001_initial"), ("captures", "0002_initial")]
    operations = [migrations.RunSQL(FORWARDS, "DROP FUNCTION note_capture_change CASCADE")]
