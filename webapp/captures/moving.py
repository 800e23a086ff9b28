"""The one way in which captures change their camera or place."""

from collections.abc import Mapping
from typing import Any

from django.utils.translation import gettext_noop

from webapp.captures.admission import admit
from webapp.captures.models import Batch, Capture
from webapp.inspections.scheduling import inspect_again
from webapp.scenarios.models import Camera, Task
from webapp.signoff.reopening import reopen
from webapp.triage.relocating import follow

PLACE = ("camera_id", "car_id", "end", "side", "shot", "reversed", "start_m", "end_m", "odometer")
CORRECTED = gettext_noop("Cars, cameras or places were corrected after release.")


def locked(batch: Batch) -> Batch:
    """Brings the batch up to date and holds it, as workers and sign-off do, until the transaction ends."""
    batch.refresh_from_db(from_queryset=Batch.objects.select_for_update(no_key=True))
    return batch


def move(batch: Batch, changes: Mapping[Capture, Mapping[str, Any]]) -> int:
    """Returns how many moved. Their alarms and defects follow. Call it with the batch locked."""
    compared = set(Camera.objects.filter(scenario__task=Task.EXTERIOR).values_list("pk", flat=True))
    changed, moved, again = [], [], []
    for capture, fields in changes.items():
        differing = {key for key, value in fields.items() if getattr(capture, key) != value}
        vars(capture).update(fields)
        if differing:
            changed.append(capture)
        if differing & set(PLACE):
            moved.append(capture)
            # Another camera has another model or other ignored zones; another place has other references.
            if "camera_id" in differing or capture.camera_id in compared:
                again.append(capture.pk)
    # An upsert is one plain statement, where bulk_update builds a CASE for every field of every row.
    columns = [*(key.removesuffix("_id") for key in PLACE), "taken_at", "problem", "pinned"]
    Capture.objects.bulk_create(changed, 1000, update_conflicts=True, unique_fields=["pk"], update_fields=columns)
    if moved:
        reopen(batch, CORRECTED)
        inspect_again(Capture.objects.filter(pk__in=again))
        admit(batch, moved)
        follow(Capture.objects.filter(pk__in=[capture.pk for capture in moved]))
    return len(moved)
