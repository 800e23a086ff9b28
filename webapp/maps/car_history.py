"""A car's passes, in whichever trains, and how it stood at each."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime

from django.core.paginator import Page, Paginator
from django.db.models import Count, Max, Min, OuterRef, Q, QuerySet, Subquery

from webapp.captures.models import Batch, BatchCar
from webapp.defects.models import Defect
from webapp.fleet.models import Car
from webapp.signoff.cars import OF_CARS, CarCoverage, CarFaults
from webapp.signoff.coverage import coverages
from webapp.signoff.states import State, state_of
from webapp.triage.models import Alarm, Verdict

PASSES_A_PAGE = 30


@dataclass(frozen=True)
class Pass:
    batch: Batch
    coverage: CarCoverage
    latest: bool
    defects: list[int]  # that the car had then; at its latest pass, all that are open
    alarms: int  # unsettled: of this pass; at its latest pass, of any

    @property
    def state(self) -> State:
        return state_of(defects=len(self.defects), alarms=self.alarms, seen=self.coverage.seen)


@dataclass(frozen=True)
class Standing:
    """How a car stands now."""

    car: Car
    last: CarCoverage | None
    alarms: int
    defects: int

    @property
    def seen(self) -> State:
        return self.last.seen if self.last else State.NOT_INSPECTED

    @property
    def state(self) -> State:
        return state_of(defects=self.defects, alarms=self.alarms, seen=self.seen)


def seats() -> QuerySet[BatchCar]:
    """Every car's passes, newest first."""
    return BatchCar.objects.exclude(batch__kind=Batch.Kind.TEACHING).order_by("-batch__taken_at", "-batch_id")


def standings(cars: Sequence[Car]) -> list[Standing]:
    ids = [car.pk for car in cars]
    newest = Subquery(seats().filter(car=OuterRef("pk")).values("pk")[:1])
    last = BatchCar.objects.filter(pk__in=list(Car.objects.filter(pk__in=ids).values_list(newest, flat=True)))
    covered = coverages(Batch.objects.filter(pk__in=last.values("batch")), last)
    by_car = {each.seat.car_id: each for coverage in covered.values() for each in coverage.cars}
    faults = CarFaults(ids)
    return [Standing(car, by_car.get(car.pk), faults.alarms[car.pk], faults.defects[car.pk]) for car in cars]


def standing(car: Car, history: Sequence[Pass]) -> Standing:
    """From its latest pass if that is at hand, which saves a third of the car map's queries."""
    if history and (last := history[0]).latest:
        return Standing(car, last.coverage, last.alarms, len(last.defects))
    return standings([car])[0]


def history_page(car: Car, number: int | str | None, holding: int | None) -> Page:
    """The page of the car's `seats` that holds a batch, or else the one with that number."""
    own = seats().filter(car=car).select_related("batch__train")
    if holding and (seat := own.filter(batch__pk=holding).first()):
        newer = Q(batch__taken_at__gt=seat.batch.taken_at) | Q(batch__taken_at=seat.batch.taken_at, batch__gt=holding)
        number = own.filter(newer).count() // PASSES_A_PAGE + 1
    return Paginator(own, PASSES_A_PAGE).get_page(number)


def passes(car: Car, chosen: Sequence[BatchCar]) -> list[Pass]:
    """For a `history_page`."""
    newest = seats().filter(car=car).values_list("pk", flat=True).first()
    covered = coverages([seat.batch for seat in chosen], car.passes.all())
    unsettled = Alarm.objects.unsettled().filter(OF_CARS, capture__car=car)
    alarms = dict(unsettled.values_list("batch").annotate(Count("pk")))
    lives = _lives(car)

    def at(seat: BatchCar) -> Pass:
        batch, latest = seat.batch, seat.pk == newest
        if latest:
            defects = [pk for pk, _first, last in lives if last is None]
        else:
            defects = [pk for pk, first, last in lives if first <= batch.taken_at <= (last or batch.taken_at)]
        count = sum(alarms.values()) if latest else alarms.get(batch.pk, 0)
        return Pass(batch, covered[batch.pk].cars[0], latest, defects, count)

    return [at(seat) for seat in chosen]


def _lives(car: Car) -> list[tuple[int, datetime, datetime | None]]:
    """Each defect's first pass, and its last if it is closed."""
    defects = Defect.objects.filter(OF_CARS, capture__car=car).exclude(state=Defect.State.WITHDRAWN)
    rows = list(defects.values_list("pk", "closed_at", "capture__batch__taken_at"))
    times = {pk: [seen] for pk, _closed, seen in rows}
    when = "capture__batch__taken_at"
    for sightings in (Alarm.objects.all(), Verdict.objects.standing()):
        for pk, *ends in sightings.filter(defect__in=times).values_list("defect").annotate(Min(when), Max(when)):
            times[pk] += ends
    return [(pk, min(times[pk]), max(times[pk]) if closed else None) for pk, closed, _seen in rows]
