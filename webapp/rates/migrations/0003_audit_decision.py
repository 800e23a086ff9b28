from django.db import migrations, models

COPY = """
UPDATE rates_audit audit SET decision = coalesce((
    SELECT min(decision) FROM triage_verdict verdict
    WHERE capture_id = audit.capture_id AND source = 'audit' AND decision <> 'undone'
        AND NOT EXISTS (SELECT FROM triage_verdict WHERE replaces_id = verdict.id)
), '')"""
FORWARDS = f"""
CREATE FUNCTION copy_audit_decision() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    {COPY} WHERE capture_id = NEW.capture_id;
    RETURN NULL;
END $$;
CREATE TRIGGER audit_answered AFTER INSERT ON triage_verdict FOR EACH ROW WHEN (NEW.source = 'audit')
    EXECUTE FUNCTION copy_audit_decision();
"""


class Migration(migrations.Migration):
    dependencies = [("rates", "0002_note_changes")]
    operations = [
        migrations.AddField("audit", "decision", models.CharField(blank=True, editable=False, max_length=12)),
        migrations.RemoveIndex("audit", "audits_by_age"),
        migrations.AddIndex("audit", models.Index(fields=["decision", "drawn_at"], name="audits_by_decision")),
        migrations.AddIndex("audit", models.Index(fields=["decision", "turn"], name="audits_in_turn")),
        migrations.RunSQL(FORWARDS, "DROP FUNCTION copy_audit_decision CASCADE"),
        migrations.RunSQL(COPY, migrations.RunSQL.noop),
    ]
