"""Turns findings that cross a threshold into alarms, however they were split between jobs."""

import math
from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from dataclasses import replace
from typing import cast

from django.db import transaction
from django.db.models import Exists, F, OuterRef, Q

from inspection import findings as plain_findings
from inspection.arcing import HEAD_LOST
from inspection.geometry import iou
from inspection.merging import NEXT_SLEEPER, Event, Sighting, merge
from inspection.tasks import Task
from webapp.captures.models import Batch, Capture
from webapp.defects.severity import Rules
from webapp.inspections.models import Finding, FindingQuerySet
from webapp.scenarios.models import Camera, Scenario, Threshold
from webapp.signoff.reopening import reopen
from webapp.triage.growing import DESCRIPTION, describe, grow
from webapp.triage.joining import join, lock_batches
from webapp.triage.models import Alarm, AlarmMember, AlarmState, Verdict

SAME_REGION = 0.5  # the IoU at which a re-inspection's finding is the one that already alarmed
REACH_METRES = 2 * NEXT_SLEEPER  # no event or run bridges a longer gap
REACH_SECONDS = 1.0
UNJUDGED = (AlarmState.OPEN, AlarmState.KNOWN)
_DECIDED = (AlarmState.CONFIRMED, AlarmState.DISMISSED)
_ALL = plain_findings.Threshold(-math.inf)


def sighting(finding: Finding, capture: Capture) -> Sighting:
    plain = finding.plain()
    scale = capture.camera.metres_per_pixel if capture.camera else None
    x0, y0, x1, y1 = plain.box
    low, high = (y0, y1) if capture.camera and capture.camera.along == Camera.Axis.X else (x0, x1)
    return Sighting(
        key=finding.pk,
        capture=capture.pk,
        finding=plain,
        time=finding.time,
        frame_seconds=finding.seconds,
        along=capture.along(plain.box, finding.time),
        across=(low * scale, high * scale) if scale else None,
        metres_per_pixel=scale,
    )


def sightings_by_camera(findings: Iterable[tuple[Finding, Capture]]) -> list[list[Sighting]]:
    """One list for each camera in each batch, which is what `merge` takes."""
    groups: dict[tuple[int, int | None], list[Sighting]] = defaultdict(list)
    for finding, capture in findings:
        groups[capture.batch_id, capture.camera_id].append(sighting(finding, capture))
    return list(groups.values())


def _with_captures(findings: FindingQuerySet) -> list[tuple[Finding, Capture]]:
    rows = findings.select_related("inspection__capture__camera", "inspection__capture__original")
    return [(finding, finding.inspection.capture) for finding in rows]


def events_of(scenario: Scenario, findings: FindingQuerySet) -> list[Event]:
    """Of findings that are already known to alarm."""
    task = cast(Task, scenario.task)
    cameras = sightings_by_camera(_with_captures(findings))
    return [event for sightings in cameras for event in merge(task, sightings, _ALL)]


@transaction.atomic
def raise_alarms(batch: Batch, threshold: Threshold, captures: Collection[int] | None = None) -> list[Alarm]:
    """Returns the new alarms for the batch, or for some of its captures. Repeating it changes nothing."""
    lock_batches([batch.pk])
    rule = replace(threshold.rule, per_label={**threshold.per_label, HEAD_LOST: 0.0})  # no threshold hides a lost head
    fresh = Finding.objects.current().crossing(rule).filter(membership=None)
    fresh = fresh.filter(inspection__model=threshold.model_id, inspection__capture__batch=batch)
    return regroup(batch, threshold, fresh if captures is None else fresh.filter(inspection__capture__in=captures))


def regroup(batch: Batch, threshold: Threshold, fresh: FindingQuerySet) -> list[Alarm]:
    """Merges these findings with the alarms around them, and returns the new alarms. Hold the batch's row."""
    arrivals = [sighting(finding, capture) for finding, capture in _with_captures(fresh)]
    if not arrivals:
        return []
    scenario = Scenario.objects.get(versions=threshold.model_id)
    around = _Around(batch, scenario, threshold, arrivals)
    rules, arrived = Rules(scenario), {seen.key for seen in arrivals}
    # Findings that alarmed under another threshold stay in their alarms, so raising one never shrinks an alarm.
    events = events_of(scenario, Finding.objects.filter(pk__in=arrived | around.alarm_of.keys()))

    raised, changed, members, folded = [], {}, [], []
    for event in events:
        owners = around.owners(event)
        if owners and not any(s.key in arrived for s in event.members) and event.run_count <= owners[0].run_count:
            continue
        if owners:
            alarm = changed[owners[0].pk] = owners[0]
            grow(alarm, event, threshold, rules)
            folded += [(other, alarm) for other in owners[1:] if other.pk not in around.judged]
        else:
            raised.append(alarm := Alarm(batch=batch, scenario=scenario))
            describe(alarm, event, threshold, rules)
        staying = {other.pk for other in owners if other is alarm or other.pk in around.judged}
        members += [(s.key, alarm) for s in event.members if around.alarm_of.get(s.key) not in staying]

    _join([alarm for alarm in (*raised, *changed.values()) if alarm.pk not in around.judged], scenario)
    Alarm.objects.bulk_create(raised)
    Alarm.objects.bulk_update(changed.values(), DESCRIPTION, batch_size=200)
    for other, alarm in folded:
        Alarm.objects.filter(pk=other.pk).update(state=AlarmState.MERGED, defect=None, revision=F("revision") + 1)
        other.members.update(alarm=alarm)
    AlarmMember.objects.bulk_create(
        [AlarmMember(finding_id=key, alarm=alarm) for key, alarm in members],
        update_conflicts=True,
        unique_fields=["finding"],
        update_fields=["alarm"],
        batch_size=2000,
    )
    if any(alarm.unsettled and alarm.pk not in around.waiting for alarm in (*raised, *changed.values())):
        reopen(batch)
    return raised


def _join(alarms: Sequence[Alarm], scenario: Scenario) -> None:
    findings = Finding.objects.in_bulk([alarm.finding_id for alarm in alarms])
    captures = Capture.objects.select_related("camera", "original", "batch").in_bulk({a.capture_id for a in alarms})
    for alarm in alarms:
        alarm.scenario, alarm.finding, alarm.capture = scenario, findings[alarm.finding_id], captures[alarm.capture_id]
    join(alarms)


class _Around:
    """The alarms that some newly arrived findings could belong to, or form a run with."""

    def __init__(self, batch: Batch, scenario: Scenario, threshold: Threshold, arrivals: Sequence[Sighting]) -> None:
        on_captures = AlarmMember.objects.filter(finding__inspection__capture__in={seen.capture for seen in arrivals})
        near = Q(pk__in=on_captures.values("alarm"))
        if all(seen.time is not None for seen in arrivals):
            times = [seen.time or 0.0 for seen in arrivals]
            near &= Q(start_s__lte=max(times) + REACH_SECONDS, end_s__gte=min(times) - REACH_SECONDS)
        if scenario.on_track and (metres := [edge for seen in arrivals for edge in seen.along or ()]):
            reach = F("run_length") + REACH_METRES
            near |= Q(start_m__lte=reach + max(metres), end_m__gte=min(metres) - reach)
        alarms = batch.alarms.distinct_events().filter(near, scenario=scenario)
        rows = list(alarms.annotate(judged=Exists(Verdict.objects.filter(alarm=OuterRef("pk")))))
        self.alarms = {alarm.pk: alarm for alarm in rows}
        self.judged = {alarm.pk for alarm in rows if alarm.judged or alarm.state not in UNJUDGED}
        self.waiting = {alarm.pk for alarm in rows if alarm.unsettled}
        self.peaks = {alarm.finding_id: alarm.pk for alarm in rows}

        members = AlarmMember.objects.filter(alarm__in=list(self.alarms))
        current = members.filter(finding__inspection__current_for__isnull=False)
        ours = current.filter(finding__inspection__model=threshold.model_id)
        self.alarm_of = dict(ours.values_list("finding", "alarm"))
        self.superseded: dict[tuple[int, float | None], list[tuple[int, Finding]]] = defaultdict(list)
        for member in members.filter(finding__inspection__current_for=None).select_related("finding__inspection"):
            old = member.finding
            self.superseded[old.inspection.capture_id, old.time].append((member.alarm_id, old))
        self.outdated = {old.pk for each in self.superseded.values() for _, old in each}

    def owners(self, event: Event) -> list[Alarm]:
        """The alarms that this event continues, the one to keep first.

        An alarm goes with its peak; after a re-inspection, with whatever lies where it lay.
        """
        owners = {self.peaks[seen.key] for seen in event.members if seen.key in self.peaks}
        for seen in event.members:
            for pk, old in self.superseded.get((seen.capture, seen.time), ()):
                alarm = self.alarms[pk]
                free = alarm.finding_id in self.outdated or alarm.state in _DECIDED
                if free and iou(old.plain().box, seen.finding.box) >= SAME_REGION:
                    owners.add(pk)
            if seen.key in self.alarm_of and self.alarms[self.alarm_of[seen.key]].finding_id in self.outdated:
                owners.add(self.alarm_of[seen.key])
        return sorted((self.alarms[pk] for pk in owners), key=self._rank)

    def _rank(self, alarm: Alarm) -> tuple[bool, bool, bool, float, int]:
        confirmed, dismissed = alarm.state == AlarmState.CONFIRMED, alarm.state == AlarmState.DISMISSED
        return not confirmed, dismissed, alarm.pk not in self.judged, -(alarm.seconds or alarm.metres or 0), alarm.pk
