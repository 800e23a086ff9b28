"""What a batch expected, what never arrived and what is clear. Every map, list and report takes its states from here.

A car or stretch is clear only when every expected view of it was inspected and no alarm or defect on it is open.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

from django.db.models import Count, Q, QuerySet
from django.db.models.fields.json import KT
from django.utils.translation import gettext as _

from webapp.captures.models import Batch, BatchCar
from webapp.defects.models import Defect, DefectQuerySet
from webapp.fleet.numbers import number_key
from webapp.intake.models import Awaited, Sheet
from webapp.scenarios.models import Camera, Task
from webapp.signoff.cars import OF_CARS, CarCoverage, Consists, cover_cars
from webapp.signoff.fates import IGNORED, MISSING, fate_name, fate_state, unseen
from webapp.signoff.models import Tally
from webapp.signoff.states import State, state_of, worst
from webapp.signoff.stretches import topmost
from webapp.signoff.tallies import tallies
from webapp.triage.models import Alarm, AlarmQuerySet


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
    awaited_files: Counter[tuple[str, int | None]]  # announced or listed, and never arrived: by car key and camera
    unread_sheets: int  # manifests and odometer files, so that what else was expected is unknown
    consists: Consists

    @cached_property
    def cars(self) -> list[CarCoverage]:
        consist, faults = self.consists.by_batch[self.batch.pk], self.consists.faults
        return cover_cars(consist, self.cameras, self.tally, self.awaited_files, self.doubts, faults)

    @property
    def awaited(self) -> int:
        return self.awaited_files.total()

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

    @property
    def extent(self) -> tuple[float, float] | None:
        """Of a run, low to high: the stretch that it should cover, and whatever it covered besides."""
        return (self.tally.extent[0], self.tally.extent[1]) if self.tally.extent else None

    @cached_property
    def stretches(self) -> list[Stretch]:
        """For each camera that looks along the line, the run's extent in pieces of one fate each."""
        cameras = filter(looks_along_line, self.cameras)
        return [Stretch(camera, *piece) for camera in cameras for of, *piece in self.tally.stretches if of == camera.pk]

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

    @cached_property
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
        return Alarm.objects.filter(pk__in=self._concerning(Alarm.objects.unsettled(), "batch"))

    @cached_property
    def defects(self) -> DefectQuerySet:
        """Open on its captures, cars or stretch, whether or not this batch saw them."""
        return Defect.objects.filter(pk__in=self._concerning(Defect.objects.open(), "capture__batch"))

    @cached_property
    def state(self) -> State:
        return state_of(defects=self.defects.exists(), alarms=self.alarms.exists(), seen=self.seen)

    def _concerning(self, faults: AlarmQuerySet | DefectQuerySet, batch: str) -> list[int]:
        """`batch` is the faults' path to their batch. Found once, since no index serves the whole condition."""
        concerns = Q((batch, self.batch))
        if self.cars:
            concerns |= Q(OF_CARS, capture__car__in=[car.seat.car_id for car in self.cars])
        if self.batch.track_id:
            # A fault whose place on the track is unknown could be anywhere on it.
            within = Q(start_m__lte=self.extent[1], end_m__gte=self.extent[0]) | Q(start_m=None) if self.extent else Q()
            on_line = ~OF_CARS | Q(start_m__isnull=False)
            concerns |= Q(within, on_line, (f"{batch}__track", self.batch.track_id))
        return list(faults.filter(concerns).values_list("pk", flat=True))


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
    found, consists = {}, Consists(BatchCar.objects.all() if seats is None else seats, list(by_id))
    for pk, tally in tallies(by_id).items():
        expected = named[pk] | {row[1] for row in tally.views}
        own = [camera for camera in cameras if camera.pk in expected]
        found[pk] = Coverage(by_id[pk], tally, own, awaited[pk], unread.get(pk, 0), consists)
    return found
