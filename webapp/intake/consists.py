"""Keeps a batch's consist in step with the cars that its files name."""

from collections.abc import Iterable, Sequence

from django.utils.translation import gettext as _

from inspection.errors import InputError
from webapp.captures.models import Batch, BatchCar
from webapp.fleet.models import Car
from webapp.fleet.numbers import car_for, number_key
from webapp.intake import limits
from webapp.intake.placement import Placement


class Consist:
    """Use it with the batch locked."""

    def __init__(self, batch: Batch) -> None:
        self.batch = batch
        self.seats = list(batch.consist.select_related("car"))
        self._by_key = {number_key(seat.car.number): seat for seat in self.seats}
        self._by_key |= {key: seat for seat in self.seats for key in seat.misread_as}

    def seat(self, number: str, turned: bool | None = None) -> BatchCar | None:
        """The car's seat. One that the consist lacks joins at the rear."""
        if not number:
            return None
        if (key := number_key(number)) not in self._by_key:
            self._by_key[key] = self.append(car_for(number), bool(turned))
        return self._by_key[key]

    def append(self, car: Car, turned: bool) -> BatchCar:
        if len(self.seats) >= limits.CARS:
            raise InputError(_("A batch may have at most %d cars.") % limits.CARS)
        position = 1 + max((seat.position for seat in self.seats), default=0)
        self.seats.append(self.batch.consist.create(car=car, position=position, reversed=turned))
        return self.seats[-1]

    def arrange(self, cars: Sequence[Placement], shown: Iterable[int | None]) -> None:
        """These cars first, facing as stated. Others stay if they are `shown` in a capture, or are expected."""
        order: dict[BatchCar, int | None] = {}
        before = [(seat, seat.position, seat.reversed) for seat in self.seats]
        for car in cars:
            if seat := self.seat(car.car, car.reversed):
                order.setdefault(seat, car.position)
                if not seat.corrected:
                    seat.reversed = bool(car.reversed)
        kept = set(shown)
        stated = None not in order.values() and len(set(order.values())) == len(order)
        for place, (seat, position) in enumerate(order.items(), 1):
            seat.position = position if stated and position else place
        last = max((seat.position for seat in order), default=0)
        others = [seat for seat in self.seats if seat not in order and (seat.car_id in kept or self._expected(seat))]
        for place, seat in enumerate(others, last + 1):
            seat.position = place
        self.seats = [*order, *others]
        if [(seat, seat.position, seat.reversed) for seat in self.seats] != before:
            # Positions are unique at every moment, so they cannot be changed one by one.
            self.batch.consist.all().delete()
            BatchCar.objects.bulk_create(self.seats)

    def _expected(self, seat: BatchCar) -> bool:
        return seat.corrected or (self.batch.train_id is not None and seat.car.train_id == self.batch.train_id)

    def expect_train(self) -> None:
        """The cars that the fleet list gives the train are missing until their pictures arrive."""
        if self.batch.train and self.batch.kind == Batch.Kind.PASS:
            for car in self.batch.train.cars.order_by("position", "pk"):
                self.seat(car.number)
