"""Each unalarmed capture's chance of an audit. No database here."""

import math

import numpy as np

AUDITS_PER_BATCH = 3.0  # for each scenario, on average
NEAR_SHARE = 0.1  # the highest-scoring share of the unalarmed captures, which gets half of the audits to itself


def pools(scores: np.ndarray, audits: float) -> list[tuple[np.ndarray, float]]:
    """Splits (n,) scores, NaN for none, into (indices, probability) so that about `audits` are drawn.

    The other half of the audits is spread over all of them: a fault that the model cannot see scores like any normal
    picture, and the interval's upper end is set by the smallest probability.
    """
    order = np.argsort(-scores, kind="stable")
    near = min(math.ceil(NEAR_SHARE * len(scores)), int(np.isfinite(scores).sum()))
    extra = min(audits / 2, near)
    everywhere = min((audits - extra) / len(scores), 1.0)
    split = [(order[:near], min(everywhere + extra / max(near, 1), 1.0)), (order[near:], everywhere)]
    return [(indices, probability) for indices, probability in split if len(indices)]
