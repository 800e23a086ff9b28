"""What each camera saw of each car in one pass. `coverage` puts these together."""

from collections import Counter, defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from django.db.models import Count, Q, QuerySet
from django.utils.translation import gettext as _

from webapp.captures.models import BatchCar
from webapp.captures.reasons import Reason
from webapp.defects.models import Defect
from webapp.fleet.models import Car, Side
from webapp.scenarios.models import Camera, Task
from webapp.signoff.fates import INSPECTED, MISSING, fate_name, fate_state
from webapp.signoff.models import Tally
from webapp.signoff.states import State, state_of, worst
from webapp.triage.models import Alarm

# Of alarms and defects: a fault in the track belongs to no car, whichever car carried the camera.
OF_CARS = ~Q(scenario__task__in=[Task.FASTENER, Task.TROUGH])
_OTHER_SIDE: dict[str, str] = {Side.LEFT: Side.RIGHT, Side.RIGHT: Side.LEFT, "": ""}


@dataclass
class CarFaults:
    """How many alarms and defects are open on each of some cars, counted for all of them when first asked."""

    cars: Collection[int]

    @cached_property
    def alarms(self) -> Counter[int]:
        return self._by_car(Alarm.objects.unsettled())

    @cached_property
    def defects(self) -> Counter[int]:
        return self._by_car(Defect.objects.open())

    def _by_car(self, faults: QuerySet[Any]) -> Counter[int]:
        own = faults.filter(OF_CARS, capture__car__in=self.cars)
        return Counter(dict(own.values_list("capture__car").annotate(Count("pk"))))


@dataclass
class Consists:
    """The cars of some batches, read for all of them when first asked."""

    seats: QuerySet[BatchCar]
    batches: Collection[int]

    @cached_property
    def by_batch(self) -> dict[int, list[BatchCar]]:
        consists = defaultdict(list)
        for seat in self.seats.filter(batch__in=self.batches).select_related("car"):
            consists[seat.batch_id].append(seat)
        return consists

    @cached_property
    def faults(self) -> CarFaults:
        return CarFaults({seat.car_id for consist in self.by_batch.values() for seat in consist})


@dataclass(slots=True)
class View:
    """One camera's pictures of one car in one pass."""

    camera: Camera
    side: str  # the car's own
    fates: dict[str, int]  # pictures by fate, the missing ones too

    @property
    def seen(self) -> State:
        return worst([fate_state(fate) for fate in self.fates])

    @property
    def name(self) -> str:
        view = self.camera.get_view_display()
        return f"{view} · {Side(self.side).label}" if self.side else view

    @property
    def missing(self) -> int:
        return self.fates.get(MISSING, 0)

    @property
    def reasons(self) -> list[str]:
        """Why it is not wholly inspected, in words."""
        return [fate_name(fate) for fate in self.fates if fate != INSPECTED]


@dataclass
class CarCoverage:
    seat: BatchCar  # with its car, position and facing
    views: list[View]
    doubts: list[str]  # why it is not wholly inspected, whatever its views say
    faults: CarFaults

    @property
    def alarms(self) -> int:
        """Unsettled, from any pass."""
        return self.faults.alarms[self.seat.car_id]

    @property
    def defects(self) -> int:
        return self.faults.defects[self.seat.car_id]

    @cached_property
    def seen(self) -> State:
        return State.NOT_INSPECTED if self.doubts else worst([view.seen for view in self.views])

    @property
    def state(self) -> State:
        return state_of(defects=self.defects, alarms=self.alarms, seen=self.seen)

    @property
    def gaps(self) -> list[View]:
        return [view for view in self.views if view.seen != State.CLEAR]

    @property
    def car(self) -> Car:
        return self.seat.car

    def view_of(self, camera: Camera) -> View | None:
        return next((view for view in self.views if view.camera == camera), None)


def cover_cars(
    consist: Sequence[BatchCar],
    cameras: Sequence[Camera],
    tally: Tally,
    awaited: Counter[tuple[str, int | None]],
    doubts: list[str],
    faults: CarFaults,
) -> list[CarCoverage]:
    """`awaited` counts the listed files that have not arrived, by car key and camera."""
    arrived = defaultdict(list)
    for car, camera, _on_line, *counts in tally.views:
        arrived[car, camera].append(counts)
    watching = [(c, c.pk, c.scenario.task == Task.PANTOGRAPH) for c in cameras if not c.scenario.on_track]
    cars = []
    for seat in consist:
        keys = [seat.car.key, *seat.misread_as] if awaited else []
        views = []
        for camera, pk, of_pantograph in watching:
            own = arrived.get((seat.car_id, pk), ())
            listed = sum(awaited[key, pk] for key in keys) if keys else 0
            if of_pantograph and not (own or listed or seat.car.pantograph):
                continue
            fates: dict[str, int] = {}
            short = max(camera.pictures_per_car, 1)
            for fate, captures, shots in own:
                fates[fate] = fates.get(fate, 0) + captures
                short -= shots
            if missing := max(short, listed):
                fates[MISSING] = missing
            views.append(View(camera, _OTHER_SIDE[camera.side] if seat.reversed else camera.side, fates))
        unmatched = [str(Reason.UNMATCHED.label)] if (seat.car_id, None) in arrived else []
        lost = [_("A listed file never arrived")] if any(awaited[key, None] for key in keys) else []
        cars.append(CarCoverage(seat, views, [*doubts, *unmatched, *lost], faults))
    return cars
