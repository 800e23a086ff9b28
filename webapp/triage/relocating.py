"""Alarms and defects follow a capture whose car or place was corrected."""

from collections import defaultdict

from django.db import transaction
from django.db.models import QuerySet
from django.utils.translation import gettext_noop

from webapp.captures.models import Capture
from webapp.defects.confirming import confirm, move
from webapp.defects.matching import verdict_sighting
from webapp.defects.models import Defect
from webapp.defects.places import Fit, fit
from webapp.inspections.models import Finding
from webapp.signoff.reopening import reopen
from webapp.triage.growing import measure
from webapp.triage.joining import join, lock_batches, recheck
from webapp.triage.models import Alarm, AlarmMember, AlarmState, Verdict
from webapp.triage.raising import UNJUDGED, events_of, regroup

_MOVED = gettext_noop("A corrected place changed the alarms after release.")


@transaction.atomic
def follow(captures: QuerySet[Capture]) -> None:
    """Call it after the correction, in the same transaction."""
    moved = set(captures.values_list("pk", flat=True))
    batches = {batch.pk: batch for batch in lock_batches(set(captures.values_list("batch", flat=True)))}
    members = AlarmMember.objects.filter(finding__inspection__capture__in=moved)
    alarms = list(Alarm.objects.filter(pk__in=members.values("alarm")).with_places().select_related("threshold"))
    for alarm in alarms:
        findings = Finding.objects.filter(membership__alarm=alarm, inspection__model=alarm.threshold.model_id)
        for event in events_of(alarm.scenario, findings):
            if any(seen.key == alarm.finding_id for seen in event.members):
                run = alarm.run_count, alarm.run_length
                measure(alarm, event)
                alarm.run_count, alarm.run_length = run
                alarm.save(update_fields=["start_m", "end_m", "area"])

    drawn = Verdict.objects.filter(capture__in=moved, alarm=None).values_list("defect", flat=True)
    touched = {pk for pk in (*(alarm.defect_id for alarm in alarms), *drawn) if pk}
    defects = Defect.objects.filter(pk__in=touched).exclude(state=Defect.State.WITHDRAWN).order_by("pk")
    for defect in list(defects.select_for_update(no_key=True)):
        _sort_out(defect, moved)
        recheck(defect)

    judged = set(Verdict.objects.filter(alarm__in=alarms).values_list("alarm", flat=True))
    groups = defaultdict(list)
    for alarm in alarms:
        groups[alarm.batch_id, alarm.threshold].append(alarm)
    for (batch, threshold), group in groups.items():
        unjudged = [alarm for alarm in group if alarm.pk not in judged and alarm.state in UNJUDGED]
        known = [alarm for alarm in unjudged if alarm.state == AlarmState.KNOWN]
        join(unjudged)
        for alarm in unjudged:
            alarm.revision += 1
        Alarm.objects.bulk_update(unjudged, ["state", "defect", "recalls", "because", "severity", "revision"])
        if any(alarm.unsettled for alarm in known):
            reopen(batches[batch], _MOVED)
        if group[0].scenario.on_track:
            # Stretches may now meet or have come apart, and so may runs.
            current = Finding.objects.current().filter(inspection__model=threshold.model_id)
            regroup(batches[batch], threshold, current.filter(membership__alarm__in=group))


def _sort_out(defect: Defect, moved: set[int]) -> None:
    """It stays with its first confirmation. Those that are now elsewhere become, or join, defects there."""
    # A drawn fault comes first, since its verdict cannot be pointed at another defect.
    verdicts = sorted(Verdict.objects.confirming(defect), key=lambda verdict: (bool(verdict.alarm_id), verdict.pk))
    if not verdicts:
        return
    first = verdict_sighting(verdicts[0])
    staying, leaving = [first], []
    for verdict in verdicts[1:]:
        seen = verdict_sighting(verdict)
        if (verdict.capture_id in moved) != (first.capture_id in moved) and fit(seen, first) == Fit.APART:
            leaving.append(verdict)
        else:
            staying.append(seen)
    move(defect, max(staying, key=lambda seen: seen.capture.taken_at))
    defect.save()
    for verdict in leaving:
        Alarm.objects.filter(pk=verdict.alarm_id or 0).update(defect=confirm(verdict), recalls=None, because="")
    if leaving:
        defect.save_step(gettext_noop("Gave up a sighting whose place was corrected"))
