"""Whether a sighting is a defect that the depot already knows. A sighting is given as an unsaved `Defect`."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from django.db.models import Q

from inspection.labels.classes import class_key
from webapp.defects.models import MEASURES, Defect, Recall
from webapp.defects.places import ARC_METRES, Fit, fit, on_line
from webapp.scenarios.models import Task
from webapp.triage.models import Alarm, AlarmState, Verdict


@dataclass(frozen=True)
class Match:
    defect: Defect
    recall: Recall | None  # why a person must look; None if the sighting simply joins the defect


def alarm_sighting(alarm: Alarm) -> Defect:
    finding = alarm.finding
    return Defect(
        scenario=alarm.scenario,
        label=alarm.label,
        part=finding.part,
        capture=alarm.capture,
        box=finding.box,
        time=finding.time,
        **{name: getattr(alarm, name) for name in MEASURES},
    )


def verdict_sighting(verdict: Verdict) -> Defect:
    """What a person confirmed or drew."""
    if verdict.alarm:
        seen = alarm_sighting(verdict.alarm)
        seen.label = verdict.label
        return seen
    capture = verdict.capture
    assert capture.camera and verdict.box
    x0, y0, x1, y1 = verdict.box
    seen = Defect(
        scenario=capture.camera.scenario, label=verdict.label, capture=capture, box=verdict.box, time=verdict.time
    )
    seen.start_m, seen.end_m = capture.along((x0, y0, x1, y1), verdict.time) or (None, None)
    return seen


def matches(sightings: Sequence[Defect]) -> list[Match | None]:
    """For sightings of one scenario in one batch. Locks the defects, so none is closed while a sighting joins it."""
    known = _candidates(sightings) if sightings else []
    if not known:
        return [None] * len(sightings)
    # Where a person changed the class, the model will go on using its own.
    classes = defaultdict(set, {defect.pk: {class_key(defect.label)} for defect in known})
    for pk, label in Alarm.objects.filter(defect__in=known, state=AlarmState.CONFIRMED).values_list("defect", "label"):
        classes[pk].add(class_key(label))

    def best(seen: Defect) -> Match | None:
        fits = [(fit(seen, defect), defect) for defect in known]
        fits = [(f if class_key(seen.label) in classes[d.pk] else min(f, Fit.NEAR), d) for f, d in fits if f]
        if not fits:
            return None
        found, defect = max(fits, key=lambda p: (p[0] > Fit.NEAR, p[1].closed_at is None, p[0], p[1].pk))
        return Match(defect, _recall(found, seen, defect))

    return [best(seen) for seen in sightings]


def alarms_near(defect: Defect) -> Q:
    """Those that could match it: on its car, or near it on its track."""
    near = Q(capture__car=defect.capture.car_id or 0) if not defect.scenario.on_track else Q(pk=0)
    if on_line(defect):
        low, high = (defect.start_m or 0) - ARC_METRES, (defect.end_m or 0) + ARC_METRES
        near |= Q(batch__track=defect.capture.batch.track_id, start_m__lte=high, end_m__gte=low)
    return near & Q(scenario=defect.scenario_id)


def _candidates(sightings: Sequence[Defect]) -> list[Defect]:
    first = sightings[0]
    wanted = [Q(capture__in={seen.capture_id for seen in sightings})]
    if not first.scenario.on_track and (cars := {seen.capture.car_id for seen in sightings} - {None}):
        wanted.append(Q(capture__car__in=cars))
    if placed := [seen for seen in sightings if on_line(seen)]:
        low, high = min(seen.start_m or 0 for seen in placed), max(seen.end_m or 0 for seen in placed)
        track = first.capture.batch.track_id
        wanted.append(Q(capture__batch__track=track, start_m__lte=high + ARC_METRES, end_m__gte=low - ARC_METRES))
    # One query for each, since no index serves them joined by OR.
    ours = Defect.objects.filter(scenario=first.scenario).exclude(state=Defect.State.WITHDRAWN)
    found = {pk for condition in wanted for pk in ours.filter(condition).values_list("pk", flat=True)}
    locked = ours.filter(pk__in=found).order_by("pk").select_for_update(of=["self"], no_key=True)
    return list(locked.select_related("scenario", "capture__camera", "capture__original", "capture__batch"))


def _recall(found: Fit, seen: Defect, defect: Defect) -> Recall | None:
    if found == Fit.NEAR:
        return Recall.DOUBTFUL
    if defect.closed_at:
        return Recall.RETURNED
    if defect.state not in Defect.UNREPAIRED:
        return Recall.UNREPAIRED
    if found == Fit.LARGER:
        return Recall.GROWN
    if defect.overdue:
        return Recall.OVERDUE
    # With no place on the line to go by, one known arc would silence every later arc of its car.
    if defect.scenario.task == Task.PANTOGRAPH and not (on_line(seen) and on_line(defect)):
        return Recall.AGAIN
    return None
