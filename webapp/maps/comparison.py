"""Two runs over one track, side by side: what is new, still there, or gone."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from dataclasses import dataclass

from django.db import models
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from inspection.labels.classes import class_key
from webapp.captures.models import Batch
from webapp.defects.matching import alarm_sighting, verdict_sighting
from webapp.defects.models import Defect
from webapp.defects.places import ARC_METRES, Fit, fit
from webapp.maps.bands import bands, lane_layers, read_runs
from webapp.maps.faults import Fault
from webapp.refusals import Refused
from webapp.signoff.states import State
from webapp.triage.models import AlarmState, Decision, Verdict

MOST_SIGHTINGS = 1000


class Kind(models.TextChoices):
    NEW = "new", gettext_lazy("New")
    STILL = "still", gettext_lazy("Still there")
    GONE = "gone", gettext_lazy("Gone")
    UNCHECKED = "unchecked", gettext_lazy("Not inspected this time")


@dataclass(frozen=True)
class Sighting:
    seen: Defect  # unsaved, as `defects.places.fit` takes it
    defect: int | None
    url: str
    start_m: float
    end_m: float

    @property
    def fault(self) -> Fault:
        return Fault(self.seen, State.FAULTY if self.defect else State.ALARM, self.seen.box, self.seen.time, "")


@dataclass(frozen=True)
class Change:
    kind: Kind
    shown: Sighting  # the later one, if there are two
    before: Sighting | None = None


def compare(one: Batch, other: Batch, start_m: float, end_m: float) -> list[Change]:
    """In order along the line. Either run may be the earlier, and may have gone up the line or down."""
    if one == other or one.track_id is None or one.track_id != other.track_id:
        raise Refused(_("Choose two different runs over the same track."))
    earlier, later = sorted((one, other), key=lambda run: (run.taken_at, run.pk))
    # A little beyond the window, where the partner of one just inside it may lie.
    old, new = (_sightings(run, start_m - ARC_METRES, end_m + ARC_METRES) for run in (earlier, later))
    partners: dict[int, int] = {}
    taken = set()
    for *_rank, now, then in sorted(_candidates(old, new)):
        if now not in partners and then not in taken:
            partners[now] = then
            taken.add(then)
    changes = [
        Change(Kind.STILL, each, old[partners[index]]) if index in partners else Change(Kind.NEW, each)
        for index, each in enumerate(new)
    ]
    layers = lane_layers(read_runs(Batch.objects.filter(pk=later.pk)))
    still_known = {each.defect for each in new} - {None}
    for index, each in enumerate(old):
        if index not in taken and each.defect not in still_known:
            there = bands(
                layers[one.track_id, each.seen.scenario.task], each.start_m, max(each.end_m, each.start_m + 0.01)
            )
            changes.append(Change(Kind.GONE if all(b.state == State.CLEAR for b in there) else Kind.UNCHECKED, each))
    inside = (each for each in changes if each.shown.start_m <= end_m and each.shown.end_m >= start_m)
    return sorted(inside, key=lambda each: each.shown.start_m)


def _sightings(run: Batch, start_m: float, end_m: float) -> list[Sighting]:
    """Its alarms that nobody dismissed, and the faults that people drew on it."""
    alarms = run.alarms.distinct_events().exclude(state=AlarmState.DISMISSED)
    alarms = alarms.filter(start_m__lte=end_m, end_m__gte=start_m)
    if alarms.count() > MOST_SIGHTINGS:
        raise Refused(_("%(run)s has too many alarms here to compare at once. Zoom in.") % {"run": run})
    found = [(alarm_sighting(alarm), alarm.defect_id, alarm.get_absolute_url()) for alarm in alarms.with_places()]
    drawn = Verdict.objects.standing().filter(capture__batch=run, decision=Decision.MISSED)
    related = ("capture__camera__scenario", "capture__original", "capture__batch__track__line", "capture__car")
    for verdict in drawn.select_related(*related).prefetch_related("capture__batch__track__line__breaks"):
        found.append((verdict_sighting(verdict), verdict.defect_id, verdict.capture.get_absolute_url()))
    placed = [
        Sighting(seen, defect, url, seen.start_m, seen.end_m)
        for seen, defect, url in found
        if seen.start_m is not None and seen.end_m is not None
    ]
    return sorted(placed, key=lambda each: each.start_m)


def _candidates(old: list[Sighting], new: list[Sighting]) -> Iterator[tuple[int, float, int, int]]:
    """Pairs that may be one fault, as (doubt, distance, index in new, index in old)."""
    starts = [each.start_m for each in old]
    reach = ARC_METRES + max((each.end_m - each.start_m for each in old), default=0)
    for now, seen in enumerate(new):
        for then in range(bisect_left(starts, seen.start_m - reach), bisect_right(starts, seen.end_m + ARC_METRES)):
            if (doubt := _doubt(old[then], seen)) is not None:
                yield doubt, abs(old[then].start_m - seen.start_m), now, then


def _doubt(then: Sighting, now: Sighting) -> int | None:
    if then.defect and then.defect == now.defect:
        return 0
    if then.seen.scenario.task != now.seen.scenario.task:
        return None
    found = fit(now.seen, then.seen)
    if found > Fit.NEAR:
        return 1
    # Odometers disagree. Calling a fault gone because it seems to have moved a metre would be the worse mistake.
    return 2 if found == Fit.NEAR and class_key(then.seen.label) == class_key(now.seen.label) else None
