"""Each unalarmed capture's chance of an audit. No database here."""

import math
from typing import Any

import numpy as np

AUDITS_PER_BATCH = 3.0  # for each scenario, on average
NEAR_SHARE = 0.1  # the highest-scoring share of the unalarmed captures, which gets half of the audits to itself


def pools(scores: np.ndarray, audits: float) -> list[tuple[np.ndarray, float, bool]]:
    """Splits (n,) scores, NaN for none, into (indices, probability, near) so that about `audits` are drawn.

    The other half of the audits is spread over all of them: a fault that the model cannot see scores like any normal
    picture, and the interval's upper end is set by the smallest probability.
    """
    order = np.argsort(-scores, kind="stable")
    near = min(math.ceil(NEAR_SHARE * len(scores)), int(np.isfinite(scores).sum()))
    extra = min(audits / 2, near)
    everywhere = min((audits - extra) / len(scores), 1.0)
    split = [(order[:near], min(everywhere + extra / max(near, 1), 1.0), True), (order[near:], everywhere, False)]
    return [pool for pool in split if len(pool[0])]


def with_second_chance(first: Any, second: float) -> Any:
    return 1 - (1 - first) * (1 - second)


def cell(threshold: int | None, near: bool, second_draws: str) -> str:
    """Names the captures whose answered audits may stand in for the unanswered ones.

    Another threshold hides other faults. A second draw is even and the first is not, so while the second is less
    answered than the first, the answers lean towards the near captures, and these must be kept apart.
    """
    return f"{threshold} {second_draws}{'near' if near and second_draws else ''}"
