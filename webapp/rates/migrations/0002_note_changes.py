"""Triggers that note which batches need counting again."""

from django.db import migrations

_FUNCTION = """
CREATE OR REPLACE FUNCTION rates_{name}() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    INSERT INTO rates_change (batch) SELECT DISTINCT {batches};
    RETURN NULL;
END $$;
CREATE OR REPLACE TRIGGER rates_{name} AFTER {event} ON {table}
    REFERENCING {old} NEW TABLE AS changed EXECUTE FUNCTION rates_{name}();
"""
_OWN = "batch_id FROM changed"
_OF_CAPTURE = "c.batch_id FROM changed JOIN captures_capture c ON c.id = changed.capture_id"
_OF_ALARM = "a.batch_id FROM changed JOIN triage_alarm a ON a.id = changed.alarm_id"
# An alarm's row also changes each time that somebody merely opens it.
_REALLY_CHANGED = (
    "a.batch_id FROM changed a JOIN earlier b USING (id) "
    "WHERE (a.state, a.finding_id, a.defect_id) IS DISTINCT FROM (b.state, b.finding_id, b.defect_id)"
)
_WATCHED = [
    ("captures_capture", "INSERT", _OWN),
    ("captures_capture", "UPDATE", _OWN),
    ("captures_batch", "UPDATE", "id FROM changed"),
    ("triage_alarm", "INSERT", _OWN),
    ("triage_alarm", "UPDATE", _REALLY_CHANGED),
    ("triage_alarmmember", "INSERT", _OF_ALARM),
    ("triage_verdict", "INSERT", _OF_CAPTURE),
    ("rates_pool", "UPDATE", _OWN),
]


def _trigger(table: str, event: str, batches: str) -> migrations.RunSQL:
    name, old = f"{table}_{event.lower()}", "OLD TABLE AS earlier" if event == "UPDATE" else ""
    forwards = _FUNCTION.format(name=name, event=event, table=table, old=old, batches=batches)
    return migrations.RunSQL(forwards, f"DROP FUNCTION rates_{name} CASCADE")


class Migration(migrations.Migration):
    dependencies = [("rates", "0001_initial"), ("captures", "0002_initial"), ("triage", "0001_initial")]
    operations = [_trigger(*watched) for watched in _WATCHED]
