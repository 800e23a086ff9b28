"""What the latest run that covered each stretch of a track made of it."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from webapp.captures.models import Batch
from webapp.signoff.coverage import Coverage
from webapp.signoff.fates import NEVER_RUN, fate_name, fate_state
from webapp.signoff.states import State
from webapp.signoff.stretches import topmost

MOST_BANDS = 400
_RANK = {state: rank for rank, state in enumerate(State)}


class Paint(NamedTuple):
    state: State
    fate: str = ""  # none under an open defect or alarm
    run: Batch | None = None


Layer = tuple[float, float, Paint]


@dataclass(frozen=True)
class Band:
    start_m: float
    end_m: float
    state: State
    fate: str
    run: Batch | None

    @property
    def reason(self) -> str:
        return fate_name(self.fate) if self.fate else str(self.state.label)


def run_layers(coverage: Coverage, task: str) -> list[Layer]:
    """Worst first, so that a stretch is clear only if all the task's cameras inspected it."""
    own = (each for each in coverage.stretches if each.camera.scenario.task == task)
    return _worst_first([(each.start_m, each.end_m, Paint(each.seen, each.fate, coverage.batch)) for each in own])


def bands(layers: Sequence[Layer], start_m: float, end_m: float) -> list[Band]:
    """The whole window, without overlaps. Earlier layers hide later ones."""
    never = (start_m, end_m, Paint(fate_state(NEVER_RUN), NEVER_RUN))
    pieces = topmost([*layers, never], start_m, end_m)
    if len(pieces) > MOST_BANDS:
        # Too fine to draw. Each piece takes whole cells and the worst wins, so no gap is averaged away.
        cell = (end_m - start_m) / MOST_BANDS
        cells = [((low - start_m) // cell, -((start_m - high) // cell), paint) for low, high, paint in pieces]
        coarse = [(start_m + first * cell, start_m + last * cell, paint) for first, last, paint in cells]
        pieces = topmost(_worst_first(coarse), start_m, end_m)
    return [Band(low, high, *paint) for low, high, paint in pieces]


def _worst_first(layers: list[Layer]) -> list[Layer]:
    return sorted(layers, key=lambda layer: _RANK[layer[2].state])
