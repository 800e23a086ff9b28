"""One pass of one car: the state of each part of its drawing, its faults where they are, and its pictures."""

from collections import defaultdict
from dataclasses import dataclass
from functools import cached_property

from django.db.models import Max
from django.utils.translation import gettext as _

from webapp.captures.models import Capture, Status
from webapp.defects.models import Defect
from webapp.fleet.models import Car
from webapp.maps.car_history import Pass
from webapp.maps.drawing import ZONES, Key, Spot, Zone, spot, spread, zones_of
from webapp.maps.faults import Fault, fault
from webapp.scenarios.models import Camera
from webapp.signoff.cars import OF_CARS, View
from webapp.signoff.states import State, worst
from webapp.triage.models import Alarm

MOST_PINS = 40
PICTURES_A_VIEW = 12


@dataclass(frozen=True)
class Pin:
    number: int
    fault: Fault
    spot: Spot | None  # None: its camera is not one that the drawing has a place for
    x: float = 0
    y: float = 0

    @property
    def vague(self) -> bool:
        return self.spot is not None and len(self.spot.zones) > 1


@dataclass(frozen=True)
class Part:
    key: Key
    zone: Zone
    state: State | None  # None: no camera was expected to see it
    notes: list[str]
    camera: Camera | None  # whose pictures it leads to


@dataclass(frozen=True)
class Pictures:
    view: View
    captures: list[Capture]  # a few, with all that are faulty or not inspected if there is room
    count: int


class CarMap:
    def __init__(self, car: Car, shown: Pass | None) -> None:
        """`shown` is None for a car that has never passed."""
        self.car, self.shown = car, shown
        self._views = shown.coverage.views if shown else []

    @cached_property
    def _captures(self) -> dict[int | None, list[Capture]]:
        by_camera = defaultdict(list)
        if self.shown:
            captures = self.car.captures.filter(batch=self.shown.batch).select_related("original", "inspection")
            for capture in captures.defer("odometer", "inspection__quality").order_by("end", "shot", "pk"):
                by_camera[capture.camera_id].append(capture)
        return by_camera

    @cached_property
    def faults(self) -> list[Fault]:
        defects = Defect.objects.filter(OF_CARS, capture__car=self.car)
        alarms = Alarm.objects.unsettled().filter(OF_CARS, capture__car=self.car)
        if self.shown and not self.shown.latest:
            alarms = alarms.filter(batch=self.shown.batch)
        defects = defects.filter(pk__in=self.shown.defects) if self.shown else defects.open()
        found: list[Defect | Alarm] = [
            *defects.order_by("-severity", "pk").with_places(),
            *alarms.urgent_first().with_places(),
        ]
        return [fault(each) for each in found]

    @cached_property
    def _spots(self) -> list[Spot | None]:
        own = Capture.objects.filter(car=self.car, batch__in={each.capture.batch_id for each in self.faults})
        shots = {(batch, camera): n for batch, camera, n in own.values_list("batch", "camera").annotate(Max("shot"))}

        def count(capture: Capture) -> int:
            stated = capture.camera.pictures_per_car if capture.camera else 1
            return max(stated, shots.get((capture.batch_id, capture.camera_id), 0) + 1)

        return [spot(each.capture, each.box, count(each.capture)) for each in self.faults]

    @cached_property
    def pins(self) -> list[Pin]:
        shown = list(zip(self.faults, self._spots, strict=True))[:MOST_PINS]
        places = iter(spread([at for _fault, at in shown if at]))
        return [Pin(n, each, at, *(next(places) if at else ())) for n, (each, at) in enumerate(shown, 1)]

    @cached_property
    def faulty_captures(self) -> set[int]:
        return {each.capture.pk for each in self.faults}

    @property
    def unpinned(self) -> int:
        return len(self.faults) - len(self.pins)

    @cached_property
    def parts(self) -> list[Part]:
        states: dict[Key, list[State]] = defaultdict(list)
        notes: dict[Key, list[str]] = defaultdict(list)
        cameras: dict[Key, Camera] = {}
        for view in self._views:
            for key in zones_of(view.camera.view, view.side):
                state, why = self._seen(view, key)
                states[key].append(state)
                notes[key] += why
                cameras.setdefault(key, view.camera)
        for each, at in zip(self.faults, self._spots, strict=True):
            for key in at.zones if at else []:
                states[key].append(each.state)
        unexpected = None if self._views else State.NOT_INSPECTED
        return [
            Part(key, zone, worst(states[key]) if states[key] else unexpected, notes[key], cameras.get(key))
            for key, zone in ZONES.items()
            if key[0] != Camera.View.PANTOGRAPH or self.car.pantograph or states[key]
        ]

    def _seen(self, view: View, key: Key) -> tuple[State, list[str]]:
        """A view's state, narrowed to one zone by what its pictures say of their end and side."""
        captures = self._captures[view.camera.pk]
        own = [each for each in captures if key in zones_of(view.camera.view, each.side, each.end)]
        if not own:
            return State.NOT_INSPECTED, view.reasons or [_("No picture shows it")]
        if key[1] and not any(each.side for each in own):
            return State.NOT_INSPECTED, [_("The pictures do not say which side they show")]
        if self.shown and self.shown.coverage.doubts:
            return State.NOT_INSPECTED, [*self.shown.coverage.doubts, *view.reasons]
        ends_known = key[2] and all(each.end for each in captures)
        # Nothing is missing from this end if the other end's shortfall accounts for all that is.
        shots, each_end = len({each.shot for each in own}), view.camera.pictures_per_car / 2
        whole = shots >= each_end and view.missing <= max(each_end - (len(captures) - len(own)), 0)
        if ends_known and whole and all(map(_wholly_inspected, own)):
            return State.CLEAR, []
        return view.seen, view.reasons

    @cached_property
    def pictures(self) -> list[Pictures]:
        def of(view: View) -> Pictures:
            captures = self._captures[view.camera.pk]
            first = sorted(captures, key=lambda c: c.status == Status.INSPECTED and c.pk not in self.faulty_captures)
            chosen = set(first[:PICTURES_A_VIEW])
            return Pictures(view, [each for each in captures if each in chosen], len(captures))

        return [of(view) for view in self._views]


def _wholly_inspected(capture: Capture) -> bool:
    return capture.status == Status.INSPECTED and not (capture.inspection and capture.inspection.ignored)
