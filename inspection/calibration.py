"""The first threshold, from the scores of pictures that the model was not fitted on."""

import math
from collections.abc import Sequence
from decimal import ROUND_CEILING, Context
from statistics import NormalDist

import numpy as np

from inspection.card import Calibration

FLOOR_SHARE = 0.5  # of the threshold
_SUREST = 0.95  # or one mislabelled "normal" picture could put a probability's threshold out of reach
_HANDFUL = 10
_LEAST_SPREAD = 0.05  # of the median score; a handful of pictures can agree by chance


def pictures_needed(rate: float) -> int:
    """A new normal picture outscores all of n others once in n + 1 times."""
    return math.ceil(round(1 / rate, 6)) - 1


def calibrate(
    normal: Sequence[float], faulty: Sequence[float], rate: float, natural: float | None = None
) -> Calibration:
    """The threshold for a target false-alarm rate. `natural` is where scores that are probabilities put it."""
    supported = len(normal) >= pictures_needed(rate)
    if natural is None:
        threshold = _rank_bound(normal, rate) if supported else _extrapolated(normal, rate)
    else:
        threshold = max(_between(normal, faulty, rate, natural), _plausible(normal, rate))
        if supported:
            # The proof rests on the few highest normal pictures, which often show a fault before it was marked.
            proven = max(threshold, _rank_bound(normal, rate))
            supported = not any(threshold <= score < proven for score in faulty)
            threshold = proven if supported else threshold
        if threshold > _SUREST:
            threshold, supported = _SUREST, False
    threshold = float(Context(4, ROUND_CEILING).create_decimal(repr(float(threshold))))  # people read and type it
    return Calibration(threshold, FLOOR_SHARE * threshold, rate, sorted(normal), supported, sorted(faulty))


def shortfall(calibration: Calibration) -> str:
    """What to tell the user when the target rate is not supported; otherwise empty."""
    if calibration.supported:
        return ""
    rate = calibration.target_false_alarm_rate
    if len(calibration.normal_scores) >= pictures_needed(rate):
        return (
            f"A false-alarm rate of {100 * rate:g}% cannot be met: the model is sure of a fault in some held-out "
            "pictures that are labelled normal. Check their labels."
        )
    return (
        f"Too few held-out normal pictures to support a false-alarm rate of {100 * rate:g}%: there were "
        f"{len(calibration.normal_scores)} and it takes {pictures_needed(rate)}. The threshold is an estimate."
    )


def _just_above(score: float) -> float:
    return score + 1e-4 * max(abs(score), 1e-2)


def _rank_bound(normal: Sequence[float], rate: float) -> float:
    """Split conformal prediction: a new normal picture reaches this with probability `rate` at most."""
    rank = math.ceil(round((len(normal) + 1) * (1 - rate), 6))
    return _just_above(sorted(normal)[min(rank, len(normal)) - 1])


def _extrapolated(normal: Sequence[float], rate: float) -> float:
    """The tail of a normal distribution through the scores' median and their median deviation.

    It is at least their highest, unless they are a handful: one odd car in three would hide nearly every fault.
    """
    middle = float(np.median(normal))
    spread = max(1.4826 * float(np.median(np.abs(np.subtract(normal, middle)))), _LEAST_SPREAD * middle)
    tail = middle + NormalDist().inv_cdf(1 - rate) * spread
    return _just_above(tail if len(normal) < _HANDFUL else max(tail, *normal))


def _by_chance(count: int, rate: float) -> int:
    """How many of this many normal pictures may alarm at the target rate, 19 times in 20."""
    chance = total = (1 - rate) ** count
    alarms = 0
    while chance and total < 0.95:
        chance *= (count - alarms) / (alarms + 1) * rate / (1 - rate)
        alarms, total = alarms + 1, total + chance
    return alarms


def _plausible(normal: Sequence[float], rate: float) -> float:
    """Too few pictures cannot prove a rate, but they can disprove it: the lowest threshold at which they do not."""
    allowed = max(1, _by_chance(len(normal), rate))
    return _just_above(sorted(normal)[-allowed - 1]) if len(normal) > allowed else 0.0


def _between(normal: Sequence[float], faulty: Sequence[float], rate: float, natural: float) -> float:
    """Of the thresholds with the lowest false-alarm rate plus miss rate, the one nearest to `natural`.

    False alarms that the target rate explains do not count: clearing them would lose faint faults at other places.
    Nor does a lone one, unless there are faults enough to show that clearing it is safe.
    """
    scores = np.unique([0.0, *normal, *faulty])
    candidates = np.array([natural, *(scores[1:] + scores[:-1]) / 2, _just_above(scores[-1])])
    # A fault that the model did not see at all must not drag the threshold down into the noise.
    # Nor is it lowered into the normal pictures' scores: other places are dirtier than the few that were held out.
    candidates = candidates[candidates >= min(natural, max([natural / 4, *normal]))]
    excused = max(_by_chance(len(normal), rate), len(faulty) < _HANDFUL)
    false_alarms = (len(normal) - np.searchsorted(np.sort(normal), candidates) - excused).clip(0)
    misses = np.searchsorted(np.sort(faulty), candidates)
    if not faulty:  # nothing shows what a higher threshold would miss, so one odd picture may not raise it far
        false_alarms = np.where(candidates <= 1.5 * natural, false_alarms, len(normal) + 1)
    errors = false_alarms / max(len(normal), 1) + misses / max(len(faulty), 1)
    best = candidates[np.isclose(errors, errors.min())]
    return float(best[np.abs(best - natural).argmin()])
