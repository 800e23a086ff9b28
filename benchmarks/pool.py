"""The rate of several processes that share one device, each taking a job's pictures at a time as a worker's do."""

import multiprocessing
import os
import time
from collections.abc import Sequence
from concurrent.futures import ProcessPoolExecutor
from itertools import cycle, islice
from multiprocessing.synchronize import Barrier
from pathlib import Path
from unittest.mock import patch

from inspection.devices import thread_limits
from inspection.frames import Source
from inspection.model import Model
from inspection.scoring import inspect

JOB = 32  # pictures
SECONDS = 5
_PATIENCE = 300  # seconds for which the others wait for a process that is slow to start

_all_ready: Barrier


class Pool(ProcessPoolExecutor):
    def __init__(self, size: int) -> None:
        context, self.size = multiprocessing.get_context("spawn"), size
        super().__init__(size, context, _join, (context.Barrier(size, timeout=_PATIENCE),))

    def frames_a_second(self, model: Path, device: str, sources: Sequence[Source]) -> float:
        with patch.dict(os.environ, thread_limits(self.size)):  # the processes start with their first task
            shares = [self.submit(_share, model, device, sources) for _ in range(self.size)]
        frames, began, ended = zip(*(share.result() for share in shares), strict=True)
        return sum(frames) / (max(ended) - min(began))


def _join(all_ready: Barrier) -> None:
    global _all_ready
    _all_ready = all_ready


def _share(path: Path, device: str, sources: Sequence[Source]) -> tuple[int, float, float]:
    """The frames that this process scored, and when it began and ended."""
    model, endless = Model.load(path, device), cycle(sources)

    def job() -> int:
        return len(list(inspect(model, islice(endless, JOB))))

    job()
    _all_ready.wait()
    frames, began = 0, time.monotonic()
    while time.monotonic() < began + SECONDS:
        frames += job()
    return frames, began, time.monotonic()
