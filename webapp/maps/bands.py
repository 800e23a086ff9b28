"""What the latest run that covered each stretch of a track made of it."""

import math
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import NamedTuple

from django.db.models import QuerySet

from webapp.captures.models import Batch
from webapp.scenarios.models import Camera
from webapp.signoff.fates import NEVER_RUN, fate_state
from webapp.signoff.states import RANK, State
from webapp.signoff.stretches import topmost
from webapp.signoff.tallies import stretches_of

MOST_BANDS = 400


class Run(NamedTuple):
    """As much of a batch as a map needs."""

    pk: int
    name: str
    taken_at: datetime
    track: int


class Paint(NamedTuple):
    state: State
    fate: str = ""  # none under an open defect or alarm
    run: Run | None = None


type Layer = tuple[float, float, Paint]


@dataclass(frozen=True)
class Band:
    start_m: float
    end_m: float
    state: State
    fate: str
    run: Run | None


def read_runs(batches: QuerySet[Batch]) -> list[Run]:
    return [Run(*row) for row in batches.values_list(*Run._fields)]


def lane_layers(runs: Sequence[Run]) -> dict[tuple[int, str], list[Layer]]:
    """By track and task, in the runs' order.

    A run's worst come first, so that a stretch is clear only if all the task's cameras inspected it.
    """
    tasks, stretches = dict(Camera.objects.values_list("pk", "scenario__task")), stretches_of([run.pk for run in runs])
    lanes = defaultdict(list)
    for run in runs:
        for camera, low, high, fate in sorted(stretches[run.pk], key=lambda row: RANK[fate_state(row[3])]):
            if camera in tasks:
                lanes[run.track, tasks[camera]].append((low, high, Paint(fate_state(fate), fate, run)))
    return lanes


def bands(layers: Sequence[Layer], start_m: float, end_m: float) -> list[Band]:
    """The whole window, without overlaps. Earlier layers hide later ones."""
    never = (start_m, end_m, Paint(fate_state(NEVER_RUN), NEVER_RUN))
    pieces = topmost([*layers, never], start_m, end_m)
    if len(pieces) > MOST_BANDS:
        # Too fine to draw. Each piece takes whole cells and the worst wins, so no gap is averaged away.
        cell = (end_m - start_m) / MOST_BANDS
        cells: dict[int, Paint] = {}
        for low, high, paint in sorted(pieces, key=lambda piece: RANK[piece[2].state]):
            for at in range(math.floor((low - start_m) / cell), math.ceil((high - start_m) / cell)):
                cells.setdefault(at, paint)
        coarse = [(start_m + at * cell, start_m + (at + 1) * cell, paint) for at, paint in cells.items()]
        pieces = topmost(coarse, start_m, end_m)
    return [Band(low, high, *paint) for low, high, paint in pieces]
