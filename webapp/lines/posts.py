"""The posts to draw along a stretch of line."""

import math
from dataclasses import dataclass
from itertools import pairwise

from webapp.lines import notation
from webapp.lines.chainage import chains, in_miles
from webapp.lines.models import Line

MOST = 12
_METRE_STEPS = [factor * 10.0**power for power in range(-1, 8) for factor in (1, 2, 5)]
_CHAIN_STEPS = [0.01, 0.02, 0.05, 0.1, 0.2, 0.5, 1, 2, 5, 10, 20, 40, *(80 * step for step in _METRE_STEPS[3:])]


@dataclass(frozen=True)
class Post:
    at_m: float
    text: str


def posts(line: Line, start_m: float, end_m: float) -> list[Post]:
    """At round chainages, which after a break are not round metres."""
    steps = [step * notation.CHAIN for step in _CHAIN_STEPS] if in_miles(line) else _METRE_STEPS
    step = next((step for step in steps if step * MOST >= end_m - start_m), steps[-1])
    found = []
    for chain in chains(line):
        offset = chain.chainage - chain.start_m
        low, high = max(start_m, chain.start_m) + offset, min(end_m, chain.end_m) + offset
        for count in range(math.ceil(low / step), math.floor(high / step) + 1):
            found.append(Post(count * step - offset, notation.written(count * step, in_miles=in_miles(line))))
    return found


def break_posts(line: Line) -> list[Post]:
    """Such as "K10+000 = K9+900"."""
    return [
        Post(
            ahead.start_m,
            " = ".join(notation.written(c, in_miles=in_miles(line)) for c in (back.end_chainage, ahead.chainage)),
        )
        for back, ahead in pairwise(chains(line))
    ]
