"""Puts a batch's mapping right after its files have come. Nothing has to be sent again."""

from collections.abc import Mapping
from typing import Any

from django.db import transaction
from django.utils.translation import gettext as _
from django.utils.translation import gettext_noop

from webapp.accounts.models import User
from webapp.captures.models import Batch, Capture
from webapp.captures.moving import CORRECTED, locked
from webapp.fleet.numbers import train_for
from webapp.intake.opening import signed_spacing
from webapp.intake.patterns import compile_pattern
from webapp.intake.planning import lay_out, plan_of
from webapp.intake.receiving import keep_sheets
from webapp.refusals import Refused
from webapp.signoff.reopening import reopen
from webapp.trail.models import record
from webapp.triage.relocating import follow

RESTATED = ("camera", "pattern", "cars", "start_m", "end_m", "spacing", "date_order", "encoding")


@transaction.atomic
def restate(batch: Batch, by: User, terms: Mapping[str, Any], sheets: Mapping[str, bytes]) -> None:
    """Takes `train`, `track` and any of RESTATED, as in `Terms`. A sheet replaces the one with its file name."""
    plan = plan_of(locked(batch))
    stated = {key: [*map(list, terms[key])] if key == "cars" else terms[key] for key in RESTATED if key in terms}
    changed = {key: value for key, value in stated.items() if getattr(plan, key) != value}
    for key, value in changed.items():
        setattr(plan, key, value)
    if plan.pattern:
        compile_pattern(plan.pattern)
    plan.spacing = signed_spacing(plan.spacing, plan.start_m, plan.end_m)
    plan.save()
    if "train" in terms and (train := train_for(terms["train"]) if terms["train"] else None) != batch.train:
        batch.train = changed["train"] = train
    if (track := terms.get("track") or batch.track) != batch.track:
        batch.track = changed["track"] = track
    batch.save(update_fields=["train", "track"])
    paths = {name.rpartition("/")[2]: name for name in batch.sheets.values_list("name", flat=True)}
    keep_sheets(batch, {paths.get(name, name): content for name, content in sheets.items()})
    lay_out(batch)
    if changed.keys() & {"train", "track", "cars", "start_m", "end_m"}:
        reopen(batch, CORRECTED)
    if "track" in changed:
        follow(batch.captures.all())
    told = {key: str(value) for key, value in changed.items()}
    record(by, gettext_noop("Mapped a batch again"), batch, **told, sheets=list(sheets))


@transaction.atomic
def remove_sheet(batch: Batch, by: User, pk: int) -> None:
    """Captures that it placed stay where they are."""
    if sheet := locked(batch).sheets.filter(pk=pk).first():
        sheet.delete()
        lay_out(batch)
        record(by, gettext_noop("Removed a manifest"), batch, name=sheet.name)


@transaction.atomic
def pair(batch: Batch, by: User, capture: Capture, path: str) -> None:
    """Says that a manifest's row, whose `path` matches no file, means this capture."""
    plan = plan_of(locked(batch))
    if capture.batch_id != batch.pk or not batch.awaited.filter(name=path, row__isnull=False).exists():
        raise Refused(_("No unmatched row of this batch names %s.") % path)
    plan.pairs[capture.name] = path
    plan.save(update_fields=["pairs"])
    Capture.objects.filter(pk=capture.pk).update(pinned=False)
    lay_out(batch)
    record(by, gettext_noop("Matched a file to a manifest row"), capture, row=path)
