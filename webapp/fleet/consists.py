"""Which cars run in which train now."""

from collections.abc import Sequence

from django.db import transaction

from webapp.captures.models import Batch, BatchCar
from webapp.fleet.models import Car, Train


@transaction.atomic
def make_up(train: Train, cars: Sequence[Car]) -> None:
    """The train now consists of these cars, in this order. Cars keep their history."""
    train.cars.update(train=None, position=None)
    for position, car in enumerate(cars, 1):
        car.train, car.position = train, position
    Car.objects.bulk_update(cars, ["train", "position"])


@transaction.atomic
def follow_pass(batch: Batch) -> None:
    """Moves the pass's cars into its train, except those that a later pass saw in one.

    No car leaves the train for being absent from a pass: it may only have been missed.
    """
    if batch.train is None or batch.kind == Batch.Kind.TEACHING:
        return
    later = BatchCar.objects.filter(batch__taken_at__gt=batch.taken_at, batch__train__isnull=False)
    moved_on = later.filter(car__passes__batch=batch).values("car")
    seats = batch.consist.exclude(car__in=moved_on).order_by("car")
    cars = [Car(pk=seat.car_id, train=batch.train, position=seat.position) for seat in seats]
    Car.objects.bulk_update(cars, ["train", "position"])
