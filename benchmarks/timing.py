"""How every benchmark takes a rate from file to score."""

import time
from collections.abc import Callable, Iterable, Sequence
from itertools import cycle, islice, takewhile

WARMING = 2  # files, on which a fast path is built before the clock starts


def frames_a_second[File](
    score: Callable[[Iterable[File]], Iterable[object]],
    files: Sequence[File],
    seconds: float | None = None,
    warming: int = WARMING,
) -> float:
    """Over each file once, or round them for at least `seconds`. `score` gives one result a frame."""
    list(score(islice(cycle(files), warming)))
    started = time.perf_counter()
    fed = takewhile(lambda _: time.perf_counter() < started + seconds, cycle(files)) if seconds else files
    return sum(1 for _ in score(fed)) / (time.perf_counter() - started)
