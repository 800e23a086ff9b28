"""What people put right after an upload. Findings, alarms and defects follow their captures."""

from collections import Counter
from collections.abc import Collection
from typing import Any

from django.db import transaction
from django.utils.translation import gettext as _
from django.utils.translation import gettext_noop

from webapp.accounts.models import User
from webapp.captures.geometry import OPPOSITE, picture_length
from webapp.captures.models import Batch, BatchCar, Capture
from webapp.captures.moving import CORRECTED, locked, move
from webapp.fleet.consists import follow_pass
from webapp.fleet.numbers import car_for, number_key
from webapp.intake.consists import Consist
from webapp.intake.models import Plan
from webapp.intake.planning import lay_out, plan_of, set_stretch
from webapp.lines.chainage import parse_place
from webapp.refusals import Refused
from webapp.scenarios.models import Camera
from webapp.signoff.reopening import reopen
from webapp.trail.models import record


def _seat(batch: Batch, position: int) -> BatchCar:
    seat = locked(batch).consist.select_related("car").filter(position=position).first()
    if seat is None:
        raise Refused(_("The consist has no car at position %d.") % position)
    return seat


@transaction.atomic
def correct_car(batch: Batch, position: int, by: User, number: str, turned: bool) -> None:
    """Sets the number and facing of one car of a pass. Files that are still to come follow too."""
    seat = _seat(batch, position)
    was, car, flipped = seat.car, car_for(number), seat.reversed != turned
    if car == was and not flipped:
        return
    if car != was:
        if batch.captures.filter(car=car).exists():
            raise Refused(_("Car %s already has pictures in this batch. Correct that car first.") % car)
        expected = batch.consist.filter(car=car).first()  # from the fleet list, and so far missing
        seat.misread_as = sorted({*seat.misread_as, *(expected.misread_as if expected else ()), number_key(was.number)})
        batch.consist.filter(car=car).delete()
    seat.car, seat.reversed, seat.corrected = car, turned, True
    seat.save()

    captures = list(batch.captures.filter(car=was).select_related("camera"))
    shots: Counter[int | None] = Counter()
    for capture in captures:
        per_car = capture.camera.pictures_per_car if capture.camera else 1
        shots[capture.camera_id] = max(shots[capture.camera_id], per_car, capture.shot + 1)
    changes: dict[Capture, dict[str, Any]] = {capture: {"car_id": car.pk} for capture in captures}
    planned = Plan.objects.filter(batch=batch).exists()
    for capture, fields in changes.items():
        if flipped and (capture.pinned or not planned):
            fields |= {"end": OPPOSITE[capture.end], "side": OPPOSITE[capture.side], "reversed": turned}
            fields["shot"] = shots[capture.camera_id] - 1 - capture.shot
    move(batch, changes)
    if flipped and planned and not all(capture.pinned for capture in captures):
        lay_out(batch)  # an end that a manifest gave as the car's own must not turn
    reopen(batch, CORRECTED)
    if batch.completed_at:
        follow_pass(batch)
    record(by, gettext_noop("Corrected a car"), batch, was=was.number, now=car.number, reversed=turned)


@transaction.atomic
def add_car(batch: Batch, by: User, number: str, turned: bool = False) -> BatchCar:
    """At the rear. It shows as not inspected until it has pictures."""
    car = car_for(number)
    if seat := locked(batch).consist.filter(car=car).first():
        return seat
    seat = Consist(batch).append(car, turned)
    seat.corrected = True
    seat.save(update_fields=["corrected"])
    reopen(batch, CORRECTED)
    record(by, gettext_noop("Added a car to a pass"), batch, car=car.number)
    return seat


@transaction.atomic
def remove_car(batch: Batch, position: int, by: User) -> None:
    """For a car that was expected and did not run in the train."""
    seat = _seat(batch, position)
    if batch.captures.filter(car=seat.car).exists():
        raise Refused(_("Car %s has pictures in this batch. Correct its number instead.") % seat.car)
    keys = {number_key(seat.car.number), *seat.misread_as}
    for plan in Plan.objects.filter(batch=batch):
        plan.cars = [car for car in plan.cars if number_key(car[0]) not in keys]
        plan.save(update_fields=["cars"])
    seat.delete()
    record(by, gettext_noop("Removed a car from a pass"), batch, car=seat.car.number)


@transaction.atomic
def expect_cameras(batch: Batch, by: User, cameras: Collection[Camera]) -> None:
    """A camera that sent anything stays expected."""
    before = set(locked(batch).cameras.all())
    after = {*cameras, *Camera.objects.filter(pk__in=batch.captures.values("camera"))}
    if after != before:
        batch.cameras.set(after)
        if after - before:
            reopen(batch, CORRECTED)
        record(by, gettext_noop("Changed the expected cameras"), batch, cameras=sorted(map(str, after)))


@transaction.atomic
def correct_capture(capture: Capture, by: User, **told: Any) -> None:
    """Takes any of `camera`, `car` (a number), `end`, `side`, `shot` (the car's own), `place` and `end_place`."""
    batch = locked(capture.batch)
    capture.refresh_from_db()
    camera = told.get("camera", capture.camera)
    fields: dict[str, Any] = {key: told[key] for key in ("end", "side", "shot") if key in told}
    fields |= {"camera_id": camera.pk if camera else None, "pinned": True, "problem": ""}
    turned = capture.reversed
    if "car" in told:
        seat = add_car(batch, by, told["car"]) if told["car"] else None
        turned = bool(seat and seat.reversed)
        fields |= {"car_id": seat.car_id if seat else None, "reversed": turned}
    if camera and camera.side:
        fields["side"] = OPPOSITE[camera.side] if turned else camera.side
    if "place" in told:
        fields |= _metres(capture, camera, told["place"], told.get("end_place", ""))
    was = {key: getattr(capture, key) for key in fields if key != "odometer" and getattr(capture, key) != fields[key]}
    move(batch, {capture: fields})
    if "place" in told and Plan.objects.filter(batch=batch).exists():
        set_stretch(batch, plan_of(batch))
    record(by, gettext_noop("Corrected a capture"), capture, was=was, now={key: fields[key] for key in was})


def _metres(capture: Capture, camera: Camera | None, place: str, end_place: str) -> dict[str, Any]:
    """Without an end, the capture keeps its length and direction, and a video its odometer readings."""
    if not place:
        return {"start_m": None, "end_m": None, "odometer": []}
    batch = capture.batch
    if batch.track is None:
        raise Refused(_("The batch has no track. Give it one under Files and mapping."))
    start = parse_place(batch.track.line, place)
    if end_place:
        return {"start_m": start, "end_m": parse_place(batch.track.line, end_place), "odometer": []}
    if capture.start_m is not None and capture.end_m is not None:
        shift = start - capture.start_m
        odometer = [[seconds, metres + shift] for seconds, metres in capture.odometer]
        return {"start_m": start, "end_m": capture.end_m + shift, "odometer": odometer}
    if (length := picture_length(camera, capture.original)) is None:
        raise Refused(_("Give its end place too: its length is not known."))
    return {"start_m": start, "end_m": start + (-length if (batch.end_m or 0) < (batch.start_m or 0) else length)}
