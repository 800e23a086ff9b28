"""Opens a batch on the sender's terms."""

import hashlib
import re
from collections.abc import Sequence
from dataclasses import dataclass, fields
from datetime import datetime, timedelta
from typing import Any

from django.db import connection, transaction
from django.db.models import Model
from django.utils import timezone
from django.utils.translation import gettext as _
from django.utils.translation import gettext_noop

from inspection.errors import InputError
from webapp.accounts.models import User
from webapp.captures.models import Batch
from webapp.fleet.models import Train
from webapp.fleet.numbers import car_number, number_key, train_for, train_number
from webapp.intake import limits
from webapp.intake.consists import Consist
from webapp.intake.models import Plan
from webapp.intake.patterns import compile_pattern
from webapp.lines.models import Track
from webapp.refusals import Refused
from webapp.scenarios.models import Camera
from webapp.trail.models import record

REVIEW_WITHIN = {Batch.Kind.PASS: timedelta(minutes=10)}
OTHERWISE_WITHIN = timedelta(days=1)


@dataclass(frozen=True)
class Terms:
    """What a sender may say about a batch. All of it is optional."""

    name: str = ""
    kind: str = ""  # a run if there is a track, else a pass
    train: str = ""
    cars: Sequence[tuple[str, bool]] = ()  # number, and whether it is reversed; in passing order
    track: Track | None = None
    start_m: float | None = None
    end_m: float | None = None
    spacing: float | None = None  # negative down the line, unless the end shows that
    camera: Camera | None = None  # of every file that names no other
    cameras: Sequence[Camera] = ()  # expected, whether or not they send anything
    pattern: str = ""
    date_order: str = ""
    encoding: str = ""
    taken_at: datetime | None = None
    due_at: datetime | None = None
    urgent: bool = False
    owner: User | None = None

    def digest(self) -> str:
        def flat(value: Any) -> Any:
            if isinstance(value, Model):
                return value.pk
            return [*map(flat, value)] if isinstance(value, list | tuple) else str(value)

        return hashlib.sha256(repr([flat(getattr(self, field.name)) for field in fields(self)]).encode()).hexdigest()


def parse_consist(text: str) -> list[tuple[str, bool]]:
    """Car numbers between commas or on their own lines. A * marks one that is reversed."""
    numbers = [number.strip() for number in re.split(r"[,;\n\t，；、]", text) if number.strip()]
    cars = [(car_number(number.strip("*＊")), number != number.strip("*＊")) for number in numbers]
    keys = [number_key(number) for number, _turned in cars]
    if len(keys) > limits.CARS:
        raise InputError(_("A batch may have at most %d cars.") % limits.CARS)
    if twice := next((number for number, _turned in cars if keys.count(number_key(number)) > 1), None):
        raise InputError(_("Car %s is in the consist twice.") % twice)
    return cars


def signed_spacing(spacing: float | None, start_m: float | None, end_m: float | None) -> float | None:
    if spacing and start_m is not None and end_m is not None:
        return abs(spacing) if end_m >= start_m else -abs(spacing)
    return spacing


def draft(terms: Terms) -> Plan:
    """The plan and its batch, neither saved."""
    if terms.pattern:
        compile_pattern(terms.pattern)
    now = timezone.now()
    kind = Batch.Kind(terms.kind or (Batch.Kind.RUN if terms.track else Batch.Kind.PASS))
    batch = Batch(
        kind=kind,
        train=Train(number=train_number(terms.train)) if terms.train else None,
        track=terms.track,
        start_m=terms.start_m,
        end_m=terms.end_m,
        taken_at=terms.taken_at or now,
        due_at=terms.due_at or now + REVIEW_WITHIN.get(kind, OTHERWISE_WITHIN),
        urgent=terms.urgent,
        owner=terms.owner,
    )
    spacing = signed_spacing(terms.spacing, terms.start_m, terms.end_m)
    said = {
        key: getattr(terms, key)
        for key in ("camera", "pattern", "start_m", "end_m", "taken_at", "date_order", "encoding")
    }
    plan = Plan(batch=batch, cars=[*map(list, terms.cars)], spacing=spacing, terms=terms.digest(), **said)
    batch.name = terms.name or default_name(plan)
    return plan


def default_name(plan: Plan) -> str:
    batch = plan.batch
    subject = batch.train or batch.track or (len(plan.cars) == 1 and plan.cars[0][0]) or plan.camera
    return f"{subject or batch.get_kind_display()} · {timezone.localtime(batch.taken_at):%Y-%m-%d %H:%M}"


@transaction.atomic
def open_batch(by: User, terms: Terms, key: str = "") -> Batch:
    """With a key that was used before, it returns that batch and changes nothing."""
    if key:
        with connection.cursor() as cursor:  # of two senders with one key, the second waits for the first
            cursor.execute("SELECT pg_advisory_xact_lock(hashtext(%s))", [key])
        if known := Batch.objects.filter(key=key).select_related("plan").first():
            if known.plan.terms != terms.digest():
                raise Refused(_("The key “%s” belongs to a batch with other settings.") % key)
            return known
    plan = draft(terms)
    batch = plan.batch
    batch.key, batch.created_by, batch.train = key, by, train_for(terms.train) if terms.train else None
    batch.save()
    plan.batch = batch
    plan.save()
    batch.cameras.set(terms.cameras or ([terms.camera] if terms.camera else usual_cameras(batch)))
    consist = Consist(batch)
    for number, turned in terms.cars:
        consist.seat(number, turned)
    if not terms.cars:
        consist.expect_train()
    record(by, gettext_noop("Opened a batch"), batch)
    return batch


def usual_cameras(batch: Batch) -> list[Camera]:
    """Those of the train's last pass or the track's last run, since a camera that has died sends nothing to say so."""
    same = {"track": batch.track_id or 0} if batch.kind == Batch.Kind.RUN else {"train": batch.train_id or 0}
    earlier = Batch.objects.filter(kind=batch.kind, plan__camera=None, completed_at__isnull=False, **same)
    last = earlier.order_by("-taken_at").first()
    return list(last.cameras.all()) if last and batch.kind != Batch.Kind.TEACHING else []
