from django.db import migrations

FORWARDS = """
CREATE FUNCTION refuse_verdict_change() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    RAISE integrity_constraint_violation USING MESSAGE = 'A verdict is never changed or deleted; add another.';
END $$;
CREATE TRIGGER append_only BEFORE UPDATE OR DELETE ON triage_verdict
    FOR EACH ROW EXECUTE FUNCTION refuse_verdict_change();
"""


class Migration(migrations.Migration):
    dependencies = [("triage", "0001_initial")]
    operations = [migrations.RunSQL(FORWARDS, "DROP FUNCTION refuse_verdict_change CASCADE")]
