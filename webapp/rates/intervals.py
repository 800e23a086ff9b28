"""95% intervals for weighted counts and their ratios.

A count's is the gamma interval of Fay and Feuer, whose upper end allows for one more find of the heaviest weight, so
it holds when faults are rare or none was found. A rate's is that of the ratio of two such gammas; with all weights
equal to one it is Clopper and Pearson's.
"""

from dataclasses import dataclass

from scipy.special import betaincinv, gammaincinv

TAIL = 0.025


@dataclass(frozen=True, slots=True)
class Sum:
    """A weighted count, with the sum of its squared weights."""

    total: float = 0.0
    squares: float = 0.0

    def __add__(self, other: Sum) -> Sum:
        return Sum(self.total + other.total, self.squares + other.squares)

    @property
    def scale(self) -> float:
        return self.squares / self.total

    @property
    def shape(self) -> float:
        return self.total / self.scale

    def quantile(self, level: float) -> float:
        return float(gammaincinv(self.shape, level)) * self.scale if self.total > 0 else 0.0


def whole(count: float) -> Sum:
    return Sum(count, count)


@dataclass(frozen=True, slots=True)
class Count:
    """How many captures are of some kind."""

    estimate: float = 0.0
    least: int = 0  # known to be
    most: int = 0  # not known not to be
    sure: Sum = Sum()
    possible: Sum = Sum()  # with everything in doubt
    heaviest: float = 1.0  # the most that one more find could weigh

    @property
    def upper(self) -> Sum:
        return self.possible + Sum(self.heaviest, self.heaviest**2)

    @property
    def low(self) -> float:
        return min(max(self.sure.quantile(TAIL), self.least), self.most)

    @property
    def high(self) -> float:
        return min(max(self.upper.quantile(1 - TAIL), self.least), self.most)


@dataclass(frozen=True, slots=True)
class Rate:
    """`count` of `of` are the captures that people saw. Without a `value`, only the bounds can be stated."""

    count: int
    of: int
    value: float | None
    low: float
    high: float
    known: bool = True  # False: there is nothing to go by
    estimated_of: float | None = None  # what the `of` captures stand for; without a value, the most that it can be

    @property
    def estimated_count(self) -> float | None:
        return None if self.value is None or self.estimated_of is None else self.value * self.estimated_of


def upper_share(part: Sum, rest: Sum) -> float:
    """The upper limit of part / (part + rest)."""
    if rest.total <= 0:
        return 1.0
    share = float(betaincinv(part.shape, rest.shape, 1 - TAIL))
    return part.scale * share / (part.scale * share + rest.scale * (1 - share))


def upper_limit(part: Count, rest: Count) -> float:
    """Of part / (part + rest). What is certain caps what the sample alone would allow."""
    parts, rests = (part.upper, whole(part.most + 1)), (rest.sure, whole(rest.least))
    return min(upper_share(one, other) for one in parts for other in rests)


def proportion(count: int, of: int) -> Rate:
    """A plain count, with the same kind of interval."""
    low, high = between(count, count, of - count, of - count)
    return Rate(count, of, count / of if of else None, low, high, known=of > 0)


def between(least: float, most: float, least_rest: float, most_rest: float) -> tuple[float, float]:
    """The interval of part / (part + rest), where each is only known to lie in a range."""
    return 1 - upper_share(whole(most_rest + 1), whole(least)), upper_share(whole(most + 1), whole(least_rest))
