"""Turns files into captures. Each is inspected as soon as it is stored, and sending it again changes nothing."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from django.db import transaction
from django.utils import timezone
from django.utils.translation import gettext as _
from django.utils.translation import gettext_noop

from inspection.errors import InputError
from webapp.captures.admission import admit
from webapp.captures.models import Batch, Capture, Original
from webapp.captures.moving import PLACE, locked
from webapp.captures.originals import keep_originals
from webapp.fleet.consists import follow_pass
from webapp.inspections.scheduling import CHUNK
from webapp.intake.archives import DamagedEntry
from webapp.intake.consists import Consist
from webapp.intake.deliveries import Delivery
from webapp.intake.names import namesake
from webapp.intake.placement import Placement, cameras_by_id, capture_fields
from webapp.intake.planning import lay_out, placements_for, plan_of, set_stretch
from webapp.scenarios.models import Camera
from webapp.signoff.reopening import reopen

GAINED = gettext_noop("More files were sent after release.")


@dataclass
class Receipt:
    added: int = 0
    known: int = 0  # were there already
    skipped: list[str] = field(default_factory=list)  # documents
    wanted: list[str] = field(default_factory=list)  # announced, and still to be sent


def receive(batch: Batch, delivery: Delivery, *, last: bool = False) -> Receipt:
    """With `last`, the sender has nothing more, and the upload is complete."""
    _prepare(batch, delivery, last)
    receipt = Receipt(skipped=delivery.skipped)
    damaged = []
    for at in range(0, len(delivery.media), CHUNK):
        files = []
        for slot, (name, source) in enumerate(delivery.media[at : at + CHUNK]):
            try:
                files.append((name, delivery.on_disk(source, slot)))
            except DamagedEntry as error:
                damaged.append(str(error))
        added = len(add_captures(batch, files))
        receipt.added += added
        receipt.known += len(files) - added
    if damaged:
        raise InputError(" ".join([*damaged[:5], _("The other files were kept.")]))
    if delivery.announced is not None:
        receipt.wanted = list(batch.awaited.filter(row=None).values_list("name", flat=True))
    if last:
        complete(batch)
    return receipt


@transaction.atomic
def _prepare(batch: Batch, delivery: Delivery, last: bool) -> None:
    """Maps the batch first if the delivery brings tables, or shows which files there are."""
    listed = last or delivery.announced is not None
    if not (listed or delivery.sheets or len(delivery.media) > CHUNK):
        return
    plan = plan_of(locked(batch))
    changed = keep_sheets(batch, delivery.sheets)
    known = {
        *batch.captures.values_list("name", flat=True),
        *batch.awaited.filter(row=None).values_list("name", flat=True),
    }
    if fresh := set(delivery.names) - known:
        _gains(batch)
    if listed and not plan.listed:
        plan.listed = True
        plan.save(update_fields=["listed"])
    if changed or fresh:
        lay_out(batch, fresh)


def keep_sheets(batch: Batch, sheets: Mapping[str, bytes]) -> bool:
    """One with a known name replaces the old one. Returns whether anything changed."""
    changed = False
    for name, content in sheets.items():
        if not batch.sheets.filter(name=name, content=content).exists():
            batch.sheets.filter(name=name).delete()
            batch.sheets.create(name=name, content=content)
            changed = True
    if changed:
        reopen(batch, GAINED)
    return changed


def _gains(batch: Batch) -> None:
    reopen(batch, GAINED)
    if batch.completed_at:
        batch.completed_at = None
        batch.save(update_fields=["completed_at"])


def add_captures(
    batch: Batch, files: Sequence[tuple[str, Path]], placed: Mapping[str, Placement] | None = None
) -> list[Capture]:
    """Returns the new ones. A file that is `placed` by name is put exactly there; the others follow the plan."""
    originals = keep_originals([path for _name, path in files])
    with transaction.atomic():
        captures = _create(
            locked(batch), [(name, kept) for (name, _path), kept in zip(files, originals, strict=True)], placed or {}
        )
    if batch.kind != Batch.Kind.TEACHING:
        for camera in {capture.camera_id for capture in captures}:
            Camera.objects.filter(pk=camera or 0).update(last_seen=timezone.now())
    return captures


def _create(batch: Batch, files: list[tuple[str, Original]], placed: Mapping[str, Placement]) -> list[Capture]:
    spellings = [name for written, original in files for name in (written, namesake(written, original.sha256))]
    held = {capture.name: capture for capture in batch.captures.filter(name__in=spellings)}
    fresh, namesakes = [], []
    for name, original in files:
        first = held.get(name)
        if first and first.original_id == original.pk:
            continue
        if (name := namesake(name, original.sha256) if first else name) not in held:
            held[name] = Capture(batch=batch, name=name, original=original, pinned=bool(first) or name in placed)
            fresh.append(held[name])
            if first:
                namesakes.append((held[name], first))
    if not fresh:
        return []
    _gains(batch)
    placements = placements_for(batch, [capture.name for capture in fresh if not capture.pinned]) | dict(placed)
    consist, cameras = Consist(batch), cameras_by_id()
    for capture in fresh:
        if seen := placements.get(capture.name):
            seat = consist.seat(seen.car, seen.reversed)
            vars(capture).update(capture_fields(seen, batch, cameras.get(seen.camera), seat, capture.original))
    for capture, first in namesakes:
        vars(capture).update({key: getattr(first, key) for key in (*PLACE, "taken_at")})
        capture.problem = _("A different file had the same name, and this one took its place. Check it.")
    Capture.objects.bulk_create(fresh)
    admit(batch, fresh)
    return fresh


@transaction.atomic
def complete(batch: Batch) -> None:
    """The sender has sent all it has. Whatever is still awaited is missing."""
    plan = plan_of(locked(batch))
    if batch.completed_at:
        return
    plan.listed = True
    plan.save(update_fields=["listed"])
    if plan.provisional:
        lay_out(batch)
    else:
        set_stretch(batch, plan, (Placement(**seen) for seen in batch.awaited.values_list("placement", flat=True)))
    batch.completed_at = timezone.now()
    batch.save(update_fields=["completed_at"])
    follow_pass(batch)
