"""Work in background threads that runs a bounded way ahead of whoever takes its results."""

import math
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import nullcontext


def worked_ahead[Item, Result](
    work: Callable[[Item], Result],
    items: Iterable[Item],
    *,
    threads: int | ThreadPoolExecutor,
    most_items: int,
    size: Callable[[Item], float] = lambda item: 0,
    most_size: float = math.inf,
) -> Iterator[Result]:
    """Each item's result, in order. `items` is only ever advanced in the caller's thread.

    The items in hand number at most `most_items`, and their sizes add up to at most `most_size`. A larger one goes
    through alone. `threads` is how many to start, or a pool that outlives the call.
    """
    waiting: deque[tuple[Future[Result], float]] = deque()
    with ThreadPoolExecutor(threads) if isinstance(threads, int) else nullcontext(threads) as pool:
        for item in items:
            own = size(item)
            while waiting and (len(waiting) >= most_items or own + sum(held for _, held in waiting) > most_size):
                yield waiting.popleft()[0].result()
            waiting.append((pool.submit(work, item), own))
        while waiting:
            yield waiting.popleft()[0].result()
