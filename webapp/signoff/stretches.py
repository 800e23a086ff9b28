"""Turns overlapping stretches of line into ones that do not overlap."""

import heapq
from collections.abc import Iterator, Sequence
from itertools import pairwise


def topmost[Value](
    layers: Sequence[tuple[float, float, Value]], start: float, end: float
) -> list[tuple[float, float, Value]]:
    """What shows between `start` and `end` when each (low, high, value) lies on top of those after it."""
    joined: list[tuple[float, float, Value]] = []
    for low, high, value in _pieces(layers, start, end):
        if joined and joined[-1][1:] == (low, value):
            low = joined.pop()[0]
        joined.append((low, high, value))
    return joined


def _pieces[Value](
    layers: Sequence[tuple[float, float, Value]], start: float, end: float
) -> Iterator[tuple[float, float, Value]]:
    inside = [rank for rank, (low, high, _value) in enumerate(layers) if low < end and high > start]
    coming = sorted(inside, key=lambda rank: layers[rank][0], reverse=True)
    edges = sorted({start, end, *(edge for rank in inside for edge in layers[rank][:2] if start < edge < end)})
    begun: list[int] = []
    for low, high in pairwise(edges):
        while coming and layers[coming[-1]][0] <= low:
            heapq.heappush(begun, coming.pop())
        while begun and layers[begun[0]][1] <= low:
            heapq.heappop(begun)
        if begun:
            yield low, high, layers[begun[0]][2]
