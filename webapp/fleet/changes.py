"""A supervisor's changes to the fleet."""

from collections.abc import Sequence

from django.db import transaction
from django.db.models import ProtectedError
from django.utils.translation import gettext as _
from django.utils.translation import gettext_noop

from inspection.errors import InputError
from webapp.accounts.models import User
from webapp.fleet.consists import make_up
from webapp.fleet.models import Car, Train
from webapp.fleet.numbers import car_for, car_number, number_key, train_number
from webapp.refusals import Refused
from webapp.trail.models import record

LONGEST_TRAIN = 500


def save_car(car: Car, by: User) -> None:
    car.number = car_number(car.number)
    if Car.objects.exclude(pk=car.pk).filter(key=number_key(car.number)).exists():
        raise Refused(
            _("Car %(number)s is already in the fleet. To move a misread pass to it, correct the pass on its map.")
            % {"number": car.number}
        )
    car.save()
    record(by, gettext_noop("Saved a car"), car, type=car.type, train=str(car.train or ""))


@transaction.atomic
def save_train(train: Train, cars: Sequence[str] | None, by: User) -> None:
    """`cars` are numbers in order, and new ones join the fleet. None leaves its cars as they are."""
    train.number = train_number(train.number)
    if Train.objects.exclude(pk=train.pk).filter(key=number_key(train.number)).exists():
        raise Refused(_("Train %(number)s is already in the fleet.") % {"number": train.number})
    train.save()
    if cars is not None:
        if len(cars) > LONGEST_TRAIN:
            raise InputError(_("A train has at most %(most)d cars.") % {"most": LONGEST_TRAIN})
        found = [car_for(number) for number in cars]
        if twice := next((car for car in found if found.count(car) > 1), None):
            raise InputError(_("Car %(number)s is listed twice.") % {"number": twice})
        make_up(train, found)
    record(by, gettext_noop("Saved a train"), train, cars=cars)


@transaction.atomic
def remove(stock: Car | Train, by: User) -> None:
    record(by, gettext_noop("Removed from the fleet"), stock)
    try:
        stock.delete()
    except ProtectedError:
        raise Refused(_("%(number)s has passes, which are evidence, so it stays.") % {"number": stock}) from None
