"""Sums up each batch's captures by car and along the track, and keeps the sums for as long as they are true."""

from collections import defaultdict
from collections.abc import Collection, Iterator
from typing import Any

import numpy as np
from django.db import connection, transaction
from django.db.models import Exists, OuterRef, Q, QuerySet

from webapp.captures.models import Batch, Capture, Status
from webapp.signoff.fates import IGNORED, INSPECTED, WAITING
from webapp.signoff.models import CaptureChange, Tally
from webapp.signoff.runs import SEAM, cover_line

_FATES = """
WITH fates AS (
    SELECT c.batch_id, c.car_id, c.camera_id, c."end", c.shot, c.start_m, c.end_m,
        c.odometer <> '[]' OR c.start_m IS NOT NULL AS on_line,
        c.odometer <> '[]' OR coalesce(i.gaps <> '[]', false) AS timed,
        CASE WHEN c.reason <> '' THEN c.reason WHEN c.status = 'waiting' THEN 'waiting'
             WHEN i.ignored <> '[]' THEN 'ignored' ELSE 'inspected' END AS fate
    FROM captures_capture c LEFT JOIN inspections_inspection i ON i.id = c.inspection_id
    WHERE c.batch_id = ANY(%(batches)s)
)
"""
_VIEWS = """
SELECT batch_id, car_id, camera_id, on_line, fate, count(*), count(DISTINCT shot * 256 + ascii("end"))
FROM fates GROUP BY batch_id, car_id, camera_id, on_line, fate
"""
_STRETCHES = """
SELECT batch_id, camera_id, round(lower(piece) + %(pad)s, 3)::float, round(upper(piece) - %(pad)s, 3)::float, fate
FROM (
    SELECT batch_id, camera_id, fate, unnest(range_agg(numrange(
        (least(start_m, end_m) - %(pad)s)::numeric, (greatest(start_m, end_m) + %(pad)s)::numeric, '[]'
    ))) AS piece
    FROM fates WHERE start_m IS NOT NULL AND camera_id IS NOT NULL AND NOT timed GROUP BY batch_id, camera_id, fate
) pieces
"""


def tallies(batches: Collection[int]) -> dict[int, Tally]:
    """Each tally has `views`, rows of [car, camera, has a place on the line, fate, captures, distinct shots], and
    the `extent` and `stretches` of `runs.cover_line`."""
    true = _true().in_bulk(batches)
    if outdated := sorted(set(batches) - set(true)):
        true |= _refresh(outdated)
    return true


def stretches_of(runs: Collection[int]) -> dict[int, list[list[Any]]]:
    """Only that part of their tallies, for a map of a thousand runs."""
    true = dict(_true().filter(pk__in=runs).values_list("pk", "stretches"))
    return true | {pk: tally.stretches for pk, tally in tallies(set(runs) - set(true)).items()}


def _true() -> QuerySet[Tally]:
    return Tally.objects.filter(~Exists(CaptureChange.objects.filter(batch=OuterRef("pk"))))


def refresh_changed() -> None:
    """Ahead of need, so that the next page finds them ready."""
    for batch in Batch.objects.filter(pk__in=CaptureChange.objects.values("batch")).values_list("pk", flat=True)[:50]:
        _refresh([batch])


@transaction.atomic
def _refresh(batches: list[int]) -> dict[int, Tally]:
    Tally.objects.bulk_create([Tally(batch_id=batch) for batch in batches], ignore_conflicts=True)
    fresh = {tally.pk: tally for tally in Tally.objects.filter(pk__in=batches).order_by("pk").select_for_update()}
    # Before counting: a change that commits later leaves its note behind, and one that is deleted here is counted.
    CaptureChange.objects.filter(batch__in=batches).delete()
    views, stretches = _rows(_VIEWS, batches), _rows(_STRETCHES, batches)
    for video in _videos(batches):
        stretches[video.batch_id] += _video_stretches(video)
    for batch in Batch.objects.filter(pk__in=batches).prefetch_related("cameras"):
        tally = fresh[batch.pk]
        tally.views = views[batch.pk]
        cameras = {camera.pk for camera in batch.cameras.all()} | {row[1] for row in tally.views if row[1]}
        tally.extent, tally.stretches = cover_line(batch, cameras, stretches[batch.pk])
    Tally.objects.bulk_update(fresh.values(), ["views", "extent", "stretches"])
    return fresh


def _rows(query: str, batches: list[int]) -> dict[int, list[list[Any]]]:
    rows = defaultdict(list)
    with connection.cursor() as cursor:
        cursor.execute(_FATES + query, {"batches": batches, "pad": SEAM / 2 + 1e-6})
        for batch, *row in cursor.fetchall():
            rows[batch].append(row)
    return rows


def _videos(batches: list[int]) -> list[Capture]:
    """Those whose place on the line depends on the time."""
    timed = ~Q(odometer=[]) | Q(start_m__isnull=False, inspection__gaps__0__isnull=False)
    videos = Capture.objects.filter(timed, batch__in=batches, camera__isnull=False)
    return list(videos.select_related("inspection", "original"))


def _video_stretches(video: Capture) -> Iterator[list[Any]]:
    duration = video.original.duration or 0
    end_m = video.start_m if video.end_m is None else video.end_m
    times, places = np.array(video.odometer or [[0, video.start_m], [duration, end_m]], float).T

    def stretch(start: float, end: float, fate: str) -> list[Any]:
        # A train can set back, so the extremes may lie between the two ends.
        passed = [*np.interp([start, end], times, places), *places[(times > start) & (times < end)]]
        return [video.camera_id, float(min(passed)), float(max(passed)), fate]

    inspection = video.inspection
    if video.status == Status.WAITING or not inspection or (video.reason and not inspection.gaps):
        yield stretch(0, duration, video.reason or WAITING)
        return
    yield stretch(0, duration, IGNORED if inspection.ignored else INSPECTED)
    for start, end, reason in inspection.gaps:
        yield stretch(start, end, reason)
