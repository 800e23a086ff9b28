"""Sums up each batch's captures by car and along the track, and keeps the sums for as long as they are true."""

from collections import defaultdict
from collections.abc import Collection, Iterator
from typing import Any

import numpy as np
from django.db import connection, transaction
from django.db.models import Exists, OuterRef, Q

from webapp.captures.models import Batch, Capture, Status
from webapp.signoff.fates import IGNORED, INSPECTED, WAITING
from webapp.signoff.models import CaptureChange, Tally

SEAM = 0.1  # metres: pictures this close count as touching, since places are written to a tenth of a metre

_WATCH = """
CREATE OR REPLACE FUNCTION note_capture_change() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    INSERT INTO signoff_capturechange (batch) SELECT DISTINCT batch_id FROM changed;
    RETURN NULL;
END $$;
CREATE OR REPLACE TRIGGER captures_added AFTER INSERT ON captures_capture
    REFERENCING NEW TABLE AS changed EXECUTE FUNCTION note_capture_change();
CREATE OR REPLACE TRIGGER captures_changed AFTER UPDATE ON captures_capture
    REFERENCING NEW TABLE AS changed EXECUTE FUNCTION note_capture_change();
CREATE OR REPLACE TRIGGER captures_removed AFTER DELETE ON captures_capture
    REFERENCING OLD TABLE AS changed EXECUTE FUNCTION note_capture_change();
"""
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


def watch_captures() -> None:
    with connection.cursor() as cursor:
        cursor.execute(_WATCH)


def tallies(batches: Collection[int]) -> dict[int, Tally]:
    """Each tally has `views`, rows of [car, camera, has a place on the line, fate, captures, distinct shots], and
    `stretches`, rows of [camera, low metres, high metres, fate]."""
    changed = Exists(CaptureChange.objects.filter(batch=OuterRef("pk")))
    true = Tally.objects.filter(~changed).in_bulk(batches)
    if outdated := sorted(set(batches) - set(true)):
        true |= _refresh(outdated)
    return true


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
    for batch, tally in fresh.items():
        tally.views, tally.stretches = views[batch], stretches[batch]
    Tally.objects.bulk_update(fresh.values(), ["views", "stretches"])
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
