"""Progress bars for the commands. They go to standard error, and only to a terminal."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from tqdm import tqdm

from inspection.lesson import Progress


@contextmanager
def stage_bars() -> Iterator[Callable[[Progress], None]]:
    """One bar a stage; a log gets one line a stage."""
    bars: list[tqdm] = []
    stage = None

    def report(progress: Progress) -> None:
        nonlocal stage
        if progress.stage != stage:
            stage = progress.stage
            if bars:
                bars.pop().close()
            bars.append(tqdm(desc=stage, total=progress.total, disable=None, unit=""))
            if bars[0].disable:
                print(f"{stage}...", file=sys.stderr)
        if progress.loss is not None:
            bars[0].set_postfix(loss=f"{progress.loss:.4f}", refresh=False)
        bars[0].update(progress.done - bars[0].n)

    try:
        yield report
    finally:
        for bar in bars:
            bar.close()
