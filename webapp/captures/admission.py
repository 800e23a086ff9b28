"""Decides which captures go to a model, and why the others do not."""

from collections import defaultdict
from collections.abc import Collection

from django.db.models import Count, QuerySet

from webapp.captures.models import Batch, Capture, Status
from webapp.captures.reasons import Reason
from webapp.inspections.scheduling import schedule
from webapp.intake.names import natural


def admit(batch: Batch, captures: Collection[Capture]) -> None:
    """For captures that are new or have moved. Call it with the batch locked."""
    own = Capture.objects.filter(pk__in=[capture.pk for capture in captures])
    batch.cameras.add(*{capture.camera_id for capture in captures if capture.camera_id})
    if batch.kind == Batch.Kind.TEACHING:
        _hold_back(own, Reason.FOR_TEACHING)
        return
    if unmatched := [capture.pk for capture in captures if capture.camera_id is None]:
        _hold_back(Capture.objects.filter(pk__in=unmatched), Reason.UNMATCHED)
    _let_in(own.filter(reason=Reason.UNMATCHED, camera__isnull=False))
    _mark_repeats(batch, {capture.original_id for capture in captures})
    schedule(own)


def _hold_back(captures: QuerySet[Capture], reason: Reason) -> None:
    captures.update(status=Status.NOT_INSPECTED, reason=reason, inspection=None, score=None)


def _let_in(captures: QuerySet[Capture]) -> None:
    captures.update(status=Status.WAITING, reason="", inspection=None, score=None)


def _mark_repeats(batch: Batch, originals: set[int]) -> None:
    """No camera takes the same bytes twice. Of several captures that share them, only the first shows its place."""
    sharing = Capture.objects.filter(original__in=originals)
    shared = [row[0] for row in sharing.values_list("original").annotate(count=Count("pk")).filter(count__gt=1)]
    if not shared:
        return
    # Two empty or broken files are alike for a reason of their own.
    rows = Capture.objects.filter(original__in=shared, original__width__isnull=False, camera__isnull=False)
    alike = defaultdict(list)
    for capture in rows.exclude(batch__kind=Batch.Kind.TEACHING).defer("odometer").order_by("pk"):
        alike[capture.original_id].append(capture)
    positions = dict(batch.consist.values_list("car", "position"))
    stuck, freed = [], []
    for captures in alike.values():
        own = [capture for capture in captures if capture.batch_id == batch.pk]
        firsts = [c for c in captures if own and c.pk < own[0].pk and c.reason != Reason.STUCK_CAMERA]
        # In passing order, whichever arrived first.
        for capture in sorted(own, key=lambda c: (c.taken_at, positions.get(c.car_id or 0, 0), natural(c.name))):
            if any(_repeats(capture, first) for first in firsts):
                stuck.append(capture.pk)
            else:
                firsts.append(capture)
                freed.append(capture.pk)
    _hold_back(Capture.objects.filter(pk__in=stuck).exclude(reason=Reason.STUCK_CAMERA), Reason.STUCK_CAMERA)
    _let_in(Capture.objects.filter(pk__in=freed, reason=Reason.STUCK_CAMERA))


def _repeats(capture: Capture, first: Capture) -> bool:
    if (capture.batch_id, capture.camera_id) == (first.batch_id, first.camera_id):
        return True
    places = [(capture.car_id, first.car_id), (capture.start_m, first.start_m)]
    return any(None not in pair and pair[0] != pair[1] for pair in places)
