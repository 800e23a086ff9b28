"""What a batch expected, what never arrived and what is clear. Every map, list and report takes its states from here.

A car or stretch is clear only when every expected view of it was inspected and no alarm or defect on it is open.
"""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cached_property

from django.db.models import Count, Q, QuerySet
from django.db.models.fields.json import KT
from django.utils.translation import gettext as _

from webapp.captures.models import Batch, BatchCar
from webapp.defects.models import Defect, DefectQuerySet
from webapp.fleet.numbers import number_key
from webapp.intake.models import Awaited, Sheet
from webapp.scenarios.models import Camera, Task
from webapp.signoff.cars import OF_CARS, CarCoverage, CarFaults, cover_cars
from webapp.signoff.fates import IGNORED, INSPECTED, MISSING, fate_name, fate_state, unseen
from webapp.signoff.models import Tally
from webapp.signoff.states import State, state_of, worst
from webapp.signoff.stretches import topmost
from webapp.signoff.tallies import SEAM, tallies
from webapp.triage.models import Alarm, AlarmQuerySet

STAGGER = 10.0  # metres by which two cameras of one vehicle may start or end apart


@dataclass(frozen=True, slots=True)
class Stretch:
    camera: Camera
    start_m: float  # low to high
    end_m: float
    fate: str

    @property
    def seen(self) -> State:
        return fate_state(self.fate)

    @property
    def reason(self) -> str:
        return fate_name(self.fate)


@dataclass
class Coverage:
    batch: Batch
    tally: Tally
    cameras: list[Camera]  # those that the batch names, and any other that sent something
    awaited: int  # files that were announced or listed, and never arrived
    unread_sheets: int  # manifests and odometer files, so that what else was expected is unknown
    cars: list[CarCoverage] = field(default_factory=list)

    @cached_property
    def fates(self) -> Counter[str]:
        """The captures that arrived, by fate."""
        counts: Counter[str] = Counter()
        for _car, _camera, _on_line, fate, captures, _shots in self.tally.views:
            counts[fate] += captures
        return counts

    @property
    def arrived(self) -> int:
        return self.fates.total()

    @property
    def not_inspected(self) -> int:
        """Captures that arrived and are not inspected, waiting ones among them."""
        return sum(count for fate, count in self.fates.items() if unseen(fate))

    @property
    def ignored(self) -> int:
        return self.fates[IGNORED]

    @property
    def unplaced(self) -> int:
        """Captures that are on no map."""
        cars = {each.seat.car_id for each in self.cars}
        rows = self.tally.views
        return sum(row[4] for row in rows if row[0] not in cars and not (row[2] and self.batch.track_id))

    @cached_property
    def silent_cameras(self) -> list[Camera]:
        """Expected, and sent nothing at all."""
        heard = {row[1] for row in self.tally.views}
        return [camera for camera in self.cameras if camera.pk not in heard]

    @cached_property
    def missing_pictures(self) -> int:
        return sum(view.missing for car in self.cars for view in car.views)

    @cached_property
    def extent(self) -> tuple[float, float] | None:
        """Of a run, low to high: the stretch that it should cover, and whatever it covered besides."""
        ends = [end for end in (self.batch.start_m, self.batch.end_m) if end is not None]
        ends += [end for row in self.tally.stretches for end in row[1:3]]
        return (min(ends), max(ends)) if ends and self.batch.track_id else None

    @cached_property
    def stretches(self) -> list[Stretch]:
        """For each camera that looks along the line, the run's extent in pieces of one fate each."""
        if not self.extent:
            return []
        # Where pictures overlap, the one that was not inspected shows.
        rows = sorted(self.tally.stretches, key=lambda row: (row[3] == INSPECTED, row[3] == IGNORED))
        pieces: list[Stretch] = []
        for camera in filter(looks_along_line, self.cameras):
            own = [(low, high, fate) for of, low, high, fate in rows if of == camera.pk]
            expected = (*self._expected_of(own, self.extent), MISSING)
            shown = topmost([*own, expected], *self.extent)
            pieces += [Stretch(camera, *piece) for piece in topmost([*_seams(shown), *shown], *self.extent)]
        return pieces

    def _expected_of(self, own: list[tuple[float, float, str]], extent: tuple[float, float]) -> tuple[float, float]:
        """The stated stretch. Without one, a camera is held to what the others covered."""
        if self.batch.start_m is not None and self.batch.end_m is not None:
            return min(self.batch.start_m, self.batch.end_m), max(self.batch.start_m, self.batch.end_m)
        low = min((piece[0] for piece in own), default=math.inf)
        high = max((piece[1] for piece in own), default=-math.inf)
        return low if low - extent[0] < STAGGER else extent[0], high if extent[1] - high < STAGGER else extent[1]

    @property
    def gaps(self) -> list[Stretch]:
        return [stretch for stretch in self.stretches if unseen(stretch.fate)]

    @cached_property
    def missing_metres(self) -> float:
        """Of line that some camera never sent."""
        missing = [(each.start_m, each.end_m, MISSING) for each in self.stretches if each.fate == MISSING]
        return sum(high - low for low, high, _fate in topmost(missing, *self.extent)) if self.extent else 0

    @property
    def doubts(self) -> list[str]:
        """Why it is not known what to expect."""
        doubts = [] if self.batch.completed_at else [_("The upload is not complete")]
        return [*doubts, _("A manifest could not be read")] if self.unread_sheets else doubts

    @property
    def incomplete(self) -> bool:
        """Something that was expected has not arrived."""
        return any((self.missing_pictures, self.missing_metres, self.silent_cameras, self.awaited, self.unread_sheets))

    @property
    def seen(self) -> State:
        """The state that the pictures alone would give."""
        if self.doubts or self.incomplete:
            return State.NOT_INSPECTED
        return worst([fate_state(fate) for fate in self.fates])

    @cached_property
    def alarms(self) -> AlarmQuerySet:
        """Unsettled on its captures, cars or stretch, whichever batch raised them."""
        return Alarm.objects.filter(pk__in=self._concerning(Alarm.objects.unsettled()))

    @cached_property
    def defects(self) -> DefectQuerySet:
        """Open on its captures, cars or stretch, whether or not this batch saw them."""
        return Defect.objects.filter(pk__in=self._concerning(Defect.objects.open()))

    @cached_property
    def state(self) -> State:
        return state_of(defects=self.defects.exists(), alarms=self.alarms.exists(), seen=self.seen)

    def _concerning(self, faults: AlarmQuerySet | DefectQuerySet) -> list[int]:
        """Found once, since no index serves the whole condition and a page asks several things of the result."""
        concerns = Q(capture__batch=self.batch) | Q(OF_CARS, capture__car__in=[car.seat.car_id for car in self.cars])
        if self.batch.track_id:
            # A fault whose place on the track is unknown could be anywhere on it.
            within = Q(start_m__lte=self.extent[1], end_m__gte=self.extent[0]) | Q(start_m=None) if self.extent else Q()
            on_line = ~OF_CARS | Q(start_m__isnull=False)
            concerns |= Q(within, on_line, capture__batch__track=self.batch.track_id)
        return list(faults.filter(concerns).values_list("pk", flat=True))


def _seams(pieces: list[tuple[float, float, str]]) -> Iterable[tuple[float, float, str]]:
    """Slivers that are missing only by rounding, each with the fate of its neighbour."""
    for index, (low, high, fate) in enumerate(pieces):
        if fate == MISSING and round(high - low, 3) <= SEAM and len(pieces) > 1:
            yield low, high, pieces[index - 1 if index else 1][2]


def looks_along_line(camera: Camera) -> bool:
    return camera.scenario.on_track or camera.scenario.task == Task.PANTOGRAPH


def coverage_of(batch: Batch) -> Coverage:
    return coverages([batch])[batch.pk]


def coverages(batches: Iterable[Batch], seats: QuerySet[BatchCar] | None = None) -> dict[int, Coverage]:
    """By batch id, in the same few queries however many there are. `seats` leaves out all other cars."""
    by_id = {batch.pk: batch for batch in batches}
    named = defaultdict(set)
    for batch, camera in Batch.cameras.through.objects.filter(batch__in=by_id).values_list("batch", "camera"):
        named[batch].add(camera)
    cameras = list(Camera.objects.select_related("scenario"))
    awaited: dict[int, Counter[tuple[str, int | None]]] = defaultdict(Counter)
    files = Awaited.objects.filter(batch__in=by_id).values_list("batch", KT("placement__car"), "placement__camera")
    for batch, number, camera, count in files.annotate(Count("pk")):
        awaited[batch][number_key(number or ""), camera] += count
    unread = dict(Sheet.objects.filter(batch__in=by_id).exclude(problem="").values_list("batch").annotate(Count("pk")))
    found = {}
    for pk, tally in tallies(by_id).items():
        expected = named[pk] | {row[1] for row in tally.views}
        own = [camera for camera in cameras if camera.pk in expected]
        found[pk] = Coverage(by_id[pk], tally, own, awaited[pk].total(), unread.get(pk, 0))

    consists = defaultdict(list)
    for seat in (BatchCar.objects.all() if seats is None else seats).filter(batch__in=by_id).select_related("car"):
        consists[seat.batch_id].append(seat)
    faults = CarFaults({seat.car_id for consist in consists.values() for seat in consist})
    for pk, consist in consists.items():
        coverage = found[pk]
        coverage.cars = cover_cars(consist, coverage.cameras, coverage.tally, awaited[pk], coverage.doubts, faults)
    return found
