"""Turns findings that cross a threshold into alarms, however they were split between jobs."""

from collections import defaultdict
from collections.abc import Collection, Iterable
from typing import cast

from django.db import transaction

from inspection.geometry import Box, iou
from inspection.merging import Event, Sighting, merge
from inspection.tasks import Task
from webapp.captures.models import Batch
from webapp.inspections.models import Finding, FindingQuerySet
from webapp.scenarios.models import Camera, Scenario, Threshold
from webapp.triage.models import Alarm, AlarmMember, AlarmState

SAME_REGION = 0.5  # the IoU at which a re-inspection's finding is the one that already alarmed


def sighting(finding: Finding) -> Sighting:
    capture = finding.inspection.capture
    plain = finding.plain()
    scale = capture.camera.metres_per_pixel if capture.camera else None
    x0, y0, x1, y1 = plain.box
    low, high = (y0, y1) if capture.camera and capture.camera.along == Camera.Axis.X else (x0, x1)
    rate = capture.original.frame_rate
    return Sighting(
        key=finding.pk,
        capture=capture.pk,
        finding=plain,
        time=finding.time,
        frame_seconds=1 / rate if rate else 0.0,
        along=capture.along(plain.box, finding.time),
        across=(low * scale, high * scale) if scale else None,
        metres_per_pixel=scale,
    )


def sightings_by_camera(findings: FindingQuerySet) -> Iterable[list[Sighting]]:
    """One list for each camera in each batch, which is what `merge` takes."""
    groups: dict[tuple[int, int | None], list[Sighting]] = defaultdict(list)
    for finding in findings.select_related("inspection__capture__camera", "inspection__capture__original"):
        capture = finding.inspection.capture
        groups[capture.batch_id, capture.camera_id].append(sighting(finding))
    return groups.values()


@transaction.atomic
def raise_alarms(batch: Batch, threshold: Threshold, captures: Collection[int] | None = None) -> list[Alarm]:
    """Returns the new alarms for the batch, or for some of its captures. Repeating it changes nothing."""
    Batch.objects.select_for_update(no_key=True).get(pk=batch.pk)
    crossing = Finding.objects.current().crossing(threshold.rule)
    crossing = crossing.filter(inspection__model=threshold.model_id, inspection__capture__batch=batch)
    fresh = crossing if captures is None else crossing.filter(inspection__capture__in=captures)
    if not fresh.filter(membership=None).exists():
        return []
    scenario = Scenario.objects.get(versions=threshold.model_id)
    # Along a track, an event can reach into captures that other jobs inspected.
    findings = crossing if scenario.on_track else fresh
    alarm_of = {m.finding_id: m.alarm for m in AlarmMember.objects.filter(finding__in=findings).select_related("alarm")}
    superseded: dict[int, list[Alarm]] = defaultdict(list)
    earlier = batch.alarms.distinct_events().filter(scenario=scenario, finding__inspection__current_for=None)
    for alarm in earlier.select_related("finding"):
        superseded[alarm.capture_id].append(alarm)

    raised, members = [], []
    for sightings in sightings_by_camera(findings):
        for event in merge(cast(Task, scenario.task), sightings, threshold.rule):
            known = {alarm_of[s.key] for s in event.members if s.key in alarm_of}
            known |= {a for s in event.members for a in superseded[s.capture] if _same_region(a.finding, s)}
            if known:
                alarm = _extend(known, event)
            else:
                alarm = Alarm(batch=batch, scenario=scenario, threshold=threshold)
                _describe(alarm, event)
                raised.append(alarm)
            members += [AlarmMember(finding_id=s.key, alarm=alarm) for s in event.members if s.key not in alarm_of]
    Alarm.objects.bulk_create(raised)
    AlarmMember.objects.bulk_create(members)
    return raised


def _same_region(earlier: Finding, seen: Sighting) -> bool:
    box = cast(Box, tuple(earlier.box))
    return earlier.time == seen.time and iou(box, seen.finding.box) >= SAME_REGION


def _describe(alarm: Alarm, event: Event) -> None:
    peak = event.peak
    alarm.finding_id, alarm.capture_id = peak.key, peak.capture
    alarm.label, alarm.score = peak.finding.label, peak.finding.score
    alarm.start_s, alarm.end_s = event.span or (None, None)
    alarm.start_m, alarm.end_m = event.along or (None, None)
    alarm.area, alarm.run_count, alarm.run_length = event.area, event.run_count, event.run_length


def _extend(known: set[Alarm], event: Event) -> Alarm:
    """Grows the event's open alarm and folds its other open ones in. A judged alarm stays as it was judged."""
    alarms = list(Alarm.objects.filter(pk__in=[a.pk for a in known]).order_by("pk").select_for_update())
    untouched = [alarm for alarm in alarms if alarm.state == AlarmState.OPEN]
    if not untouched:
        return alarms[0]
    kept, *others = untouched
    Alarm.objects.filter(pk__in=[other.pk for other in others]).update(state=AlarmState.MERGED)
    AlarmMember.objects.filter(alarm__in=others).update(alarm=kept)
    _describe(kept, event)
    kept.save()
    return kept
