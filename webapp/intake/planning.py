"""Applies a mapping to a batch: what it awaits, which cars and cameras it expects, and where its captures are."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from datetime import datetime
from typing import Any

from django.db import transaction
from django.db.models import Count, Max, Min
from django.db.models.functions import Greatest, Least

from webapp.captures.models import Batch, Capture
from webapp.captures.moving import locked, move
from webapp.fleet.numbers import train_for
from webapp.intake import limits
from webapp.intake.consists import Consist
from webapp.intake.manifests import closeness
from webapp.intake.mapping import Layout, map_files
from webapp.intake.models import Awaited, Plan
from webapp.intake.names import is_namesake, stem_of
from webapp.intake.opening import default_name, usual_cameras
from webapp.intake.placement import Placement, cameras_by_id, capture_fields


def plan_of(batch: Batch) -> Plan:
    plan = Plan.objects.get_or_create(batch=batch, defaults={"taken_at": batch.taken_at})[0]
    plan.batch = batch
    return plan


@transaction.atomic
def lay_out(batch: Batch, coming: Collection[str] = ()) -> None:
    """Maps the whole batch afresh, with the files that are `coming`. Captures that a person placed stay put."""
    plan = plan_of(locked(batch))
    captures = {capture.name: capture for capture in batch.captures.select_related("original")}
    # A second file under a known name takes no turn of its own in the order.
    ordered = (name for name, capture in captures.items() if not (capture.pinned and is_namesake(name)))
    names = {*ordered, *coming, *batch.awaited.filter(row=None).values_list("name", flat=True)}
    limits.check_count(len(names))
    sheets = {sheet.name: sheet for sheet in batch.sheets.all()}
    layout = map_files(plan, names, {name: bytes(sheet.content) for name, sheet in sheets.items()}, whole=plan.listed)
    for name, problem in layout.sheets.items():
        batch.sheets.filter(name=name).exclude(problem=problem).update(problem=problem)

    consist = Consist(batch)
    _adopt(batch, plan, layout, consist)
    unplaced = {name for name, seen in layout.files.items() if not seen.car}
    consist.arrange(layout.cars, (c.car_id for c in captures.values() if c.pinned or c.name in unplaced))
    cameras = cameras_by_id()
    changes = {}
    for name, capture in captures.items():
        if not capture.pinned:
            seen = layout.files[name]
            fields = capture_fields(seen, batch, cameras.get(seen.camera), consist.seat(seen.car), capture.original)
            changes[capture] = _without_losses(capture, fields)
    move(batch, changes)

    batch.awaited.all().delete()
    awaited = [Awaited(name=name, placement=vars(seen)) for name, seen in layout.files.items() if name not in captures]
    awaited += [Awaited(name=r.path, sheet=r.sheet, row=r.number, placement=vars(s)) for r, s in layout.rows.items()]
    for one in awaited:
        one.batch, one.stem = batch, stem_of(one.name)
    Awaited.objects.bulk_create(awaited, batch_size=2000)
    planned = [*(seen for name, seen in layout.files.items() if name not in captures), *layout.rows.values()]
    batch.cameras.add(*{seen.camera for seen in planned if seen.camera})
    set_stretch(batch, plan, planned)
    plan.provisional = not plan.listed
    plan.save(update_fields=["provisional"])


def _adopt(batch: Batch, plan: Plan, layout: Layout, consist: Consist) -> None:
    """What the sender left unsaid about the batch, its files may say."""
    unnamed = batch.name == default_name(plan)
    learnt = (layout.train and not batch.train) or (layout.track and not batch.track)
    if layout.train and not batch.train:
        batch.train = train_for(layout.train)
        if not plan.cars:
            consist.expect_train()
    if layout.track and not batch.track:
        batch.track = layout.track
        if batch.kind == Batch.Kind.PASS and not batch.train and not layout.cars:
            batch.kind = Batch.Kind.RUN
    times = [datetime.fromisoformat(seen.taken_at) for seen in layout.files.values() if seen.taken_at]
    if times and not plan.taken_at and plan.listed:
        batch.taken_at = min(times)
    if unnamed:
        batch.name = default_name(plan)
    batch.save(update_fields=["name", "train", "track", "kind", "taken_at"])
    if learnt and not plan.camera_id and not batch.cameras.exists():
        batch.cameras.set(usual_cameras(batch))


def _without_losses(capture: Capture, fields: dict[str, Any]) -> dict[str, Any]:
    """A file that no longer fits the mapping keeps its camera and place, and shows the problem."""
    groups = [("camera_id",), ("car_id", "end", "side", "shot", "reversed"), ("start_m", "end_m", "odometer")]
    lost = {
        key for group in groups if fields[group[0]] is None and getattr(capture, group[0]) is not None for key in group
    }
    return {key: value for key, value in fields.items() if key not in lost}


def set_stretch(batch: Batch, plan: Plan, awaited: Iterable[Placement] = ()) -> None:
    """The stated ends of the run; for one that was not stated, as far as its files reach."""
    if not batch.track:
        return
    placed = batch.captures.exclude(start_m=None)
    reach = placed.aggregate(low=Min(Least("start_m", "end_m")), high=Max(Greatest("start_m", "end_m")))
    edges = [edge for edge in reach.values() if edge is not None]
    first = placed.order_by("pk").values_list("start_m", "end_m").first()
    for seen in awaited:
        if seen.start_m is not None:
            span = seen.start_m, seen.start_m + seen.step if seen.end_m is None else seen.end_m
            edges += span
            first = first or span
    down = (plan.spacing or 0) < 0 or bool(first and (first[1] or 0) < (first[0] or 0))
    start, end = sorted((min(edges), max(edges)), reverse=down) if edges else (None, None)
    batch.start_m = start if plan.start_m is None else plan.start_m
    batch.end_m = end if plan.end_m is None else plan.end_m
    batch.save(update_fields=["start_m", "end_m"])


def placements_for(batch: Batch, names: Sequence[str]) -> dict[str, Placement]:
    """Of files that have just come, in a time that does not grow with the batch. Call it with the batch locked."""
    awaited = defaultdict(list)
    for one in batch.awaited.filter(stem__in={stem_of(name) for name in names}):
        awaited[one.stem].append(one)
    found, taken = {}, set()
    for name in names:
        fits = {one: _fit(one, name) for one in awaited[stem_of(name)] if one.pk not in taken}
        if best := max((one for one in fits if fits[one]), key=fits.__getitem__, default=None):
            found[name] = Placement(**best.placement)
            taken.add(best.pk)
            if best.row is not None:
                Plan.objects.filter(batch=batch, provisional=False).update(provisional=True)
    Awaited.objects.filter(pk__in=taken).delete()
    if unexpected := [name for name in names if name not in found]:
        found |= _provisional(batch, unexpected)
    return found


def _fit(awaited: Awaited, name: str) -> int:
    if awaited.row is None:
        return 2000 if awaited.name == name else 0
    return closeness(awaited.name, awaited.sheet, name)


def _provisional(batch: Batch, names: list[str]) -> dict[str, Placement]:
    """What each name says by itself. The batch is mapped again when its upload is complete."""
    plan = plan_of(batch)
    counts = batch.captures.values_list("camera", "car").annotate(count=Count("pk"))
    earlier = {(camera, car): count for camera, car, count in counts}
    limits.check_count(sum(earlier.values()) + len(names))
    layout = map_files(plan, names, {}, whole=False)
    consist = Consist(batch)
    _adopt(batch, plan, layout, consist)
    for seen in layout.files.values():
        if (seat := consist.seat(seen.car, seen.reversed)) and "{shot}" not in plan.pattern.lower():
            seen.shot = (seen.shot or 0) + earlier.get((seen.camera, seat.car_id), 0)
    plan.provisional = True
    plan.save(update_fields=["provisional"])
    return layout.files
