"""The pantograph's labels, and what a run's arcs add up to."""

from collections.abc import Iterable
from dataclasses import dataclass

HEAD = "normal"
ARCING = "arcing"
# Given to every video frame without a head. One such frame is only not inspected; a long spell of them is an event.
HEAD_LOST = "head_lost"
HEAD_LOST_SECONDS = 2.0


@dataclass(frozen=True)
class Arcing:
    count: int
    longest: float  # seconds
    seconds: float  # of all arcs together
    inspected_seconds: float

    @property
    def rate(self) -> float | None:
        """The share of the inspected time spent arcing; None when nothing was inspected."""
        return min(1.0, self.seconds / self.inspected_seconds) if self.inspected_seconds else None


def summarise(arcs: Iterable[tuple[float, float]], inspected_seconds: float) -> Arcing:
    """`arcs` are the start and end of each arc event of a run, in seconds; a lost head is not one."""
    durations = [end - start for start, end in arcs]
    return Arcing(len(durations), max(durations, default=0.0), sum(sorted(durations)), inspected_seconds)
