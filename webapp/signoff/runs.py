"""What each camera of a run made of the line: what it sent, and what it should have sent and did not."""

import math
from collections.abc import Collection, Iterator, Sequence
from typing import Any

from webapp.captures.models import Batch
from webapp.signoff.fates import IGNORED, INSPECTED, MISSING
from webapp.signoff.stretches import topmost

SEAM = 0.1  # metres: pictures this close count as touching, since places are written to a tenth of a metre
STAGGER = 10.0  # metres by which two cameras of one vehicle may start or end apart

type Piece = tuple[float, float, str]  # low metres, high metres, fate


def cover_line(
    batch: Batch, cameras: Collection[int], sent: Sequence[list[Any]]
) -> tuple[list[float], list[list[Any]]]:
    """The run's extent, and each camera's pieces of it. Rows are [camera, low metres, high metres, fate]."""
    stated = sorted(end for end in (batch.start_m, batch.end_m) if end is not None)
    ends = [*stated, *(end for row in sent for end in row[1:3])]
    if not ends or not batch.track_id:
        return [], []
    start, end, rows = min(ends), max(ends), []
    # Where pictures overlap, the one that was not inspected shows.
    sent = sorted(sent, key=lambda row: (row[3] == INSPECTED, row[3] == IGNORED))
    for camera in cameras:
        own = [(low, high, fate) for of, low, high, fate in sent if of == camera]
        low, high = stated if len(stated) == 2 else _like_the_others(own, start, end)
        shown = topmost([*own, (low, high, MISSING)], start, end)
        rows += [[camera, *piece] for piece in topmost([*_seams(shown), *shown], start, end)]
    return [start, end], rows


def _like_the_others(own: list[Piece], start: float, end: float) -> tuple[float, float]:
    """With no stated stretch, a camera is held to what the others covered."""
    low = min((piece[0] for piece in own), default=math.inf)
    high = max((piece[1] for piece in own), default=-math.inf)
    return low if low - start < STAGGER else start, high if end - high < STAGGER else end


def _seams(pieces: list[Piece]) -> Iterator[Piece]:
    """Slivers that are missing only by rounding, each with the fate of its neighbour."""
    for index, (low, high, fate) in enumerate(pieces):
        if fate == MISSING and round(high - low, 3) <= SEAM and len(pieces) > 1:
            yield low, high, pieces[index - 1 if index else 1][2]
