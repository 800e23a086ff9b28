"""Turns waiting captures into jobs."""

import math
from collections import defaultdict
from functools import cache

from django.db import transaction
from django.db.models import OuterRef, QuerySet, Subquery

from webapp.captures.models import Batch, Capture, Status
from webapp.captures.reasons import Reason
from webapp.inspections.models import Inspection
from webapp.jobs.models import Job, Queue
from webapp.jobs.wakeups import wake_on_commit
from webapp.scenarios.models import Scenario

CHUNK = 32  # pictures in a job: a full batch for a GPU, and a second or two on a CPU
SPAN = 20.0  # seconds of video in a job


@transaction.atomic
def schedule(captures: QuerySet[Capture], *, afresh: bool = False) -> int:
    """Queues those that are waiting and have no job, and returns how many. Safe to call at any time.

    A run keeps the model that it began with, unless it is inspected `afresh`.
    """
    # Rows that another transaction holds are left to it, or to the sweep.
    free = captures.filter(status=Status.WAITING, inspection=None).select_for_update(skip_locked=True, of=["self"])
    untaught = free.filter(camera__isnull=False, camera__scenario__active_model=None).exclude(reason=Reason.NO_MODEL)
    Capture.objects.filter(pk__in=untaught.values("pk")).update(reason=Reason.NO_MODEL)

    ready = free.filter(camera__scenario__active_model__isnull=False).order_by("pk")
    waiting = list(ready.values_list("pk", "batch", "camera__scenario", "original__duration"))
    if not waiting:
        return 0
    scenarios = Scenario.objects.in_bulk({scenario for _capture, _batch, scenario, _duration in waiting})

    @cache
    def model_for(batch: int, scenario: int) -> int | None:
        begun_with = None if afresh else _model_of_run(batch, scenarios[scenario])
        return begun_with or scenarios[scenario].active_model_id

    rows = [(capture, batch, model_for(batch, scenario), duration) for capture, batch, scenario, duration in waiting]
    inspections = Inspection.objects.bulk_create(
        Inspection(capture_id=capture, model_id=model, jobs_left=len(_spans(duration)) if duration else 1)
        for capture, _batch, model, duration in rows
    )
    newest = Inspection.objects.filter(capture=OuterRef("pk")).order_by("-pk").values("pk")[:1]
    Capture.objects.filter(pk__in=[row[0] for row in rows]).update(inspection=Subquery(newest), reason="")

    jobs = []
    pictures: dict[tuple[int, int | None], list[int]] = defaultdict(list)
    for inspection, (_capture, batch, model, duration) in zip(inspections, rows, strict=True):
        if duration:
            jobs += [Job(batch_id=batch, inspections=[inspection.pk], span=span) for span in _spans(duration)]
        else:
            pictures[batch, model].append(inspection.pk)
    for (batch, _model), ids in pictures.items():
        jobs += [Job(batch_id=batch, inspections=ids[at : at + CHUNK]) for at in range(0, len(ids), CHUNK)]
    Job.objects.bulk_create(jobs)
    wake_on_commit(Queue.INSPECT, len(jobs))
    return len(rows)


def _model_of_run(batch: int, scenario: Scenario) -> int | None:
    """Along a track one fault spans pictures, and two models' findings cannot be merged into one alarm."""
    if not scenario.on_track:
        return None
    queued = Capture.objects.filter(batch=batch, camera__scenario=scenario, inspection__isnull=False)
    return queued.order_by("-pk").values_list("inspection__model", flat=True).first()


def _spans(duration: float) -> list[list[float]]:
    """The last span is open-ended, since a container's stated duration can fall short of its last frame."""
    starts = [index * SPAN for index in range(math.ceil(duration / SPAN))]
    return [[start, end] for start, end in zip(starts, [*starts[1:], math.inf], strict=True)]


@transaction.atomic
def inspect_again(captures: QuerySet[Capture]) -> int:
    """Runs the active model on these captures. Earlier inspections, alarms and verdicts stay."""
    chosen = captures.filter(camera__isnull=False, original__removed_at=None)
    chosen = chosen.exclude(reason=Reason.STUCK_CAMERA).exclude(batch__kind=Batch.Kind.TEACHING)
    again = Capture.objects.filter(pk__in=list(chosen.values_list("pk", flat=True)))
    again.update(status=Status.WAITING, reason="", score=None, inspection=None)
    return schedule(again, afresh=True)
