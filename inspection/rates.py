"""Rates with their counts and intervals. It needs no torch."""

import math
from collections.abc import Sequence
from typing import TypedDict

import numpy as np

_Z = 1.959964  # 95%, two-sided


class Rate(TypedDict):
    count: int
    of: int
    rate: float | None  # None when there is nothing to count
    interval: tuple[float, float] | None


def rate(count: int, of: int) -> Rate:
    """With Wilson's 95% interval."""
    if not of:
        return Rate(count=count, of=of, rate=None, interval=None)
    middle = (count + _Z**2 / 2) / (of + _Z**2)
    reach = _Z * math.sqrt(count * (of - count) / of + _Z**2 / 4) / (of + _Z**2)
    low, high = 0.0 if count == 0 else middle - reach, 1.0 if count == of else middle + reach
    return Rate(count=count, of=of, rate=count / of, interval=(low, high))


def describe(measured: Rate) -> str:
    if measured["rate"] is None or measured["interval"] is None:
        return "unknown (nothing to count)"
    low, high = measured["interval"]
    return f"{measured['count']} of {measured['of']} = {measured['rate']:.1%} (95% interval {low:.1%} to {high:.1%})"


def auroc(normal: Sequence[float], faulty: Sequence[float]) -> float | None:
    """How often a faulty picture outscores a normal one, with ties as half."""
    if not len(normal) or not len(faulty):
        return None
    ranked = np.sort(normal)
    beaten = np.searchsorted(ranked, faulty, "left") + np.searchsorted(ranked, faulty, "right")
    return float(beaten.sum() / (2 * len(normal) * len(faulty)))
