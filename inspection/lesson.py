"""What a method is asked to learn, and how it reports back."""

import os
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from inspection.ahead import worked_ahead


@dataclass(frozen=True)
class Progress:
    stage: str
    done: int
    total: int
    loss: float | None = None


@dataclass(frozen=True)
class Lesson:
    steps: int | None = None  # bounds training; None is the method's own schedule
    seed: int = 0
    device: str = "cpu"
    target_false_alarm_rate: float = 0.02
    options: Mapping[str, str] = field(default_factory=dict)  # the method's switches, such as attention=cbam
    checkpoint: Path | None = None  # a file that long training writes, and resumes from when it exists
    # Called at least every few seconds. It may block to let inspection go first, or raise to cancel.
    report: Callable[[Progress], None] = lambda progress: None

    def each[Item, Result](self, stage: str, work: Callable[[Item], Result], items: Sequence[Item]) -> list[Result]:
        """`work` on every item, in threads that never run far ahead of `report`, so that it can pause them."""
        threads, results = min(8, os.cpu_count() or 1), list[Result]()
        for result in worked_ahead(work, items, threads=threads, most_items=2 * threads):
            results.append(result)
            self.report(Progress(stage, len(results), len(items)))
        return results
