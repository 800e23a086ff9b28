"""Fills a database with a large depot, for `benchmarks.pages`.

The product itself inspects, judges, audits and counts one small sample. SQL then copies every row of that sample, each
copy with its own train, its own stretch of line and its own hours.
"""

import secrets
from datetime import timedelta
from typing import Any

import numpy as np
from django.apps import apps
from django.core.management.color import no_style
from django.db import connection, models, transaction
from django.utils import timezone

from inspection.findings import Reason
from tests import depot, reviewed
from webapp.captures.models import Batch, Capture, Original
from webapp.defects.models import Defect
from webapp.fleet.consists import follow_pass
from webapp.lines.models import Line
from webapp.rates import audits, counting
from webapp.scenarios.models import Camera
from webapp.signoff.signing import sign_off
from webapp.signoff.tallies import tallies
from webapp.triage.models import Alarm
from webapp.triage.verdicts import judge

# The sample has 4,000 captures, 400 alarms, 20 cars and 4 km.
CARS, PASSES, SHOTS = [f"{number:02}" for number in range(20)], 10, 2
RUNS, RUN_METRES, PICTURE_METRES = 2, 2000, 4
SAMPLE_METRES = RUNS * RUN_METRES
WAYSIDE = ["bogie-bottom", "bogie-side-left", "bogie-side-right", "car-side-left", "car-roof"]
ON_TRACK = {"fasteners-slab": "missing", "trough": "damaged"}
HISTORY = timedelta(days=28)  # all of it lies within the period that the statistics show by default

COPIED = [
    *("fleet.Train", "fleet.Car", "captures.Batch", "captures.Batch_cameras", "captures.BatchCar"),
    *("captures.Original", "captures.Capture", "inspections.Inspection", "inspections.Finding", "jobs.Job"),
    *("triage.Alarm", "triage.AlarmMember", "triage.Verdict", "defects.Defect", "defects.Step"),
    *("signoff.SignOff", "trail.Entry", "rates.Pool", "rates.Audit"),
    *("rates.Tally", "rates.Stratum", "rates.Outcome", "rates.Workload"),
]


def make_sample() -> None:
    rng = np.random.default_rng(0)
    cameras = [depot.camera(name, pictures_per_car=SHOTS) for name in WAYSIDE]
    for _ in range(PASSES):
        batch = depot.batch(CARS, cameras, train="T")
        follow_pass(batch)
        cars = [seat.car for seat in batch.consist.all()]
        for camera in cameras:
            places = [{"car": car, "shot": shot, "end": "AB"[shot]} for car in cars for shot in range(SHOTS)]
            _inspect(batch, camera, "foreign object", places, rng)

    cameras = [depot.camera(name, metres_per_pixel=PICTURE_METRES / depot.SIZE[1]) for name in ON_TRACK]
    for camera in cameras:
        depot.taught(camera, labels={ON_TRACK[camera.name]: True})
    for start in range(0, SAMPLE_METRES, RUN_METRES):
        batch = depot.batch(cameras=cameras, track=depot.track(), start_m=start, end_m=start + RUN_METRES)
        starts = range(start, start + RUN_METRES, PICTURE_METRES)
        for camera in cameras:
            places = [{"start_m": at, "end_m": at + PICTURE_METRES} for at in starts]
            depot.inspected(batch, camera, reason=Reason.BLURRED, **places.pop(rng.integers(len(places))))
            _inspect(batch, camera, ON_TRACK[camera.name], places, rng)
    _review(rng)


def _inspect(batch: Batch, camera: Camera, label: str, places: list[dict[str, Any]], rng: np.random.Generator) -> None:
    """Every picture has a finding, and one in ten alarms."""
    scores = 0.5 * rng.beta(2, 4, len(places))
    alarming = rng.choice(len(places), round(len(places) / 10), replace=False)
    scores[alarming] = 0.5 + 0.5 * rng.beta(1, 3, len(alarming))
    header = {"bytes": 200_000, "width": depot.SIZE[0], "height": depot.SIZE[1]}
    originals = Original.objects.bulk_create(Original(sha256=secrets.token_hex(32), **header) for _ in places)
    seen = [
        ([depot.finding(score, label, (x, 100, x + 40, 140))], place | {"original": original})
        for score, x, place, original in zip(scores, rng.uniform(0, 600, len(places)), places, originals, strict=True)
    ]
    reviewed.inspected_together(batch, camera, seen)


def _review(rng: np.random.Generator) -> None:
    """Of the alarms, 2% are left open and 5% confirmed. A fifth of the defects and a tenth of the audits stay open."""
    inspector = depot.user("inspector")
    for number, alarm in enumerate(Alarm.objects.order_by("pk")):
        if number % 50 == 1:
            alarm.look = rng.normal(rng.integers(3), 0.3, 7).tolist()
            alarm.save()
        else:
            judge(alarm, inspector, "dismissed" if number % 20 else "confirmed", reason="dirt")
    repaired = [pk for pk in Defect.objects.values_list("pk", flat=True) if pk % 5]
    Defect.objects.filter(pk__in=repaired).update(state=Defect.State.VERIFIED, closed_at=timezone.now())
    counting.catch_up()
    for number, audit in enumerate(audits.waiting()):
        if number % 10:
            audits.answer(audit, inspector)
    for batch in Batch.objects.all():
        sign_off(batch, depot.user(), "released", "Generated")
    counting.catch_up()


def multiply(copies: int) -> None:
    """Replaces the sample with this many copies of it."""
    tables = [apps.get_model(name) for name in COPIED]
    strides = {table: table._default_manager.aggregate(last=models.Max("pk"))["last"] for table in tables}
    with transaction.atomic(), connection.cursor() as cursor:
        # No triggers and no checks of foreign keys: the copies are as consistent as the sample.
        cursor.execute("SET LOCAL session_replication_role = replica")
        for table in tables:
            fields = [field for field in table._meta.concrete_fields if not field.generated]
            name, key = table._meta.db_table, table._meta.pk.column
            names = ", ".join(f'"{field.column}"' for field in fields)
            values = ", ".join(_copied(field, strides, copies) for field in fields)
            last = table._default_manager.latest("pk").pk
            cursor.execute(
                f"INSERT INTO {name} ({names}) SELECT {values} FROM generate_series(1, {copies}) nth, "
                f"LATERAL (SELECT * FROM {name} WHERE {key} <= {last} ORDER BY {key} OFFSET 0 * nth) sample"
            )
            cursor.execute(f"DELETE FROM {name} WHERE {key} <= {last}")
        for statement in ["TRUNCATE signoff_tally", *connection.ops.sequence_reset_sql(no_style(), tables)]:
            cursor.execute(statement)
        newest = Batch.objects.order_by("-pk").values("pk")[: copies // 10]
        Batch.objects.filter(pk__in=newest).update(state=Batch.State.OPEN)
        Line.objects.update(end_m=copies * SAMPLE_METRES)
    with connection.cursor() as cursor:
        cursor.execute("VACUUM ANALYZE")
        for batches in np.array_split(Batch.objects.order_by("pk").values_list("pk", flat=True), copies):
            tallies(batches.tolist())
        cursor.execute("ANALYZE signoff_tally")


def _copied(field: models.Field, strides: dict[Any, int], copies: int) -> str:
    """The SQL for a column of the `nth` copy."""
    column, owner = f'sample."{field.column}"', field.related_model or (field.primary_key and field.model)
    if owner in strides:
        return f"{column} + nth * {strides[owner]}"
    if isinstance(field, models.DateTimeField):
        return f"{column} - ({copies} - nth) * interval '{HISTORY.total_seconds() / copies} s'"
    capture, inspection = (f"nth * {strides[table]}" for table in (Capture, apps.get_model("inspections.Inspection")))
    match field.name, field.get_internal_type():
        case "start_m" | "end_m", _:
            return f"{column} + (nth - 1) * {SAMPLE_METRES}"
        case "number", _:
            return f"lpad(nth::text, 3, '0') || {column}"
        case "sha256", _:
            return f"lpad(nth::text, 8, '0') || substr({column}, 9)"
        case "captures" | "inspections", "ArrayField":
            return f"array(SELECT id + {capture if field.name == 'captures' else inspection} FROM unnest({column}) id)"
        case "faults", _:
            moved = f"fault || jsonb_build_object('capture', (fault->>'capture')::bigint + {capture})"
            return f"(SELECT coalesce(jsonb_agg({moved}), '[]') FROM jsonb_array_elements({column}) fault)"
    return column
