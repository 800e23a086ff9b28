"""Miss and false-alarm rates from reviewed alarms and a weighted sample of everything else. No database here.

Totals are Horvitz-Thompson sums. Whatever is in doubt counts against the model at an interval's upper end, and for it
at the lower.
"""

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from enum import StrEnum

from webapp.rates.intervals import TAIL, Count, Rate, Sum, between, upper_limit, upper_share, whole

MOST_UNREVIEWED = 0.2  # of alarmed captures; the easy ones are judged first, so beyond this only bounds are given


class Basis(StrEnum):
    """How a capture came before a person."""

    ALARM = "alarm"  # every such capture does, so it stands for itself
    AUDIT = "audit"  # by chance, so it stands for 1 / probability captures
    REPORT = "report"  # somebody came upon a fault; that proves a miss, and says nothing of the rest
    BOTH = "both"  # reported, and drawn for audit too: it is weighted, but needed no auditor


class Truth(StrEnum):
    NORMAL = "normal"
    CAUGHT = "caught"  # an alarm on each of its faults
    MISSED = "missed"  # a fault with no alarm on it
    DOUBTFUL = "doubtful"  # unreviewed, or "cannot tell"


@dataclass(frozen=True, slots=True)
class Group:
    """Captures that came out alike. `weight` and `squares` sum 1 / probability and its square."""

    basis: str
    truth: str
    alarmed: bool
    cell: str  # of an audited capture: the key of its design
    count: int
    weight: float
    squares: float


@dataclass(frozen=True, slots=True)
class Design:
    """The audit of one cell of unalarmed captures, within which it is a matter of chance which audits get answered."""

    unalarmed: int
    drawn: int
    answered: int
    told: int  # answered, and not with "cannot tell"
    least_probability: float

    def stretch(self, responses: int) -> float:
        """Those who responded stand in for those who did not."""
        return self.drawn / responses if responses else 1.0


@dataclass(frozen=True, slots=True)
class Estimate:
    miss: Rate
    false_alarm: Rate
    misses: Count
    caught: Count
    unverified: int  # captures that nobody has looked at, alarms aside
    unsampled: int  # of those, the ones in a cell in which no audit was answered


class _Evidence:
    def __init__(self, captures: int, alarmed: int, groups: list[Group], designs: Mapping[str, Design]) -> None:
        self.groups, self.designs = groups, designs
        self.unseen = {
            side: max(0, size - sum(group.count for group in groups if group.alarmed == side))
            for side, size in ((True, alarmed), (False, captures - alarmed))
        }
        sampled = [design for design in designs.values() if design.answered or not design.drawn]
        self.audited = any(design.answered for design in designs.values())
        self.unsampled = sum(d.unalarmed for d in designs.values() if not self.audited or d not in sampled)
        weights = (min(d.stretch(d.answered) / d.least_probability, d.unalarmed) for d in sampled)
        self.heaviest = max(weights, default=1.0) if self.audited else 1.0
        reviewed = [group for group in groups if group.basis == Basis.ALARM]
        judged = sum(group.count for group in reviewed if group.truth != Truth.DOUBTFUL)
        self.unreviewed = sum(group.count for group in reviewed) - judged
        self.well_reviewed = self.unreviewed <= MOST_UNREVIEWED * (judged + self.unreviewed)
        faulty = sum(group.count for group in reviewed if group.truth in (Truth.CAUGHT, Truth.MISSED))
        self.real_share = faulty / judged if judged else 0.0

    def seen(self, truth: Truth, alarmed: bool | None = None) -> int:
        return sum(g.count for g in self.groups if g.truth == truth and alarmed in (None, g.alarmed))

    def count(self, faults: Iterable[Group], alarmed: bool) -> Count:
        """These faults, and those that may hide among the doubtful and unseen captures on one side of the threshold."""
        estimate, least, sure, possible = 0.0, 0, Sum(), Sum()
        for group in faults:
            least += group.count
            possible += self._weighed(group)
            if group.basis != Basis.REPORT:
                sure += self._weighed(group)
                design = self._design(group)
                estimate += group.weight * (design.stretch(design.told) if design else 1)
        doubts = [group for group in self.groups if group.truth == Truth.DOUBTFUL and group.alarmed == alarmed]
        for group in doubts:
            possible += self._weighed(group)
            estimate += group.count * self.real_share if group.basis == Basis.ALARM else 0
        unseen = self.unseen[alarmed]
        possible += whole(min(self.unsampled, unseen))
        most = least + sum(group.count for group in doubts) + unseen
        return Count(estimate, least, most, sure, possible, max(1.0, min(self.heaviest, unseen)))

    def _design(self, group: Group) -> Design | None:
        return self.designs.get(group.cell) if group.basis == Basis.AUDIT else None

    def _weighed(self, group: Group) -> Sum:
        design = self._design(group)
        stretch = design.stretch(design.answered) if design else 1
        return Sum(group.weight * stretch, group.squares * stretch**2)


def estimate(captures: int, alarmed: int, groups: Iterable[Group], designs: Mapping[str, Design]) -> Estimate:
    """For `captures` inspected captures, of which `alarmed` have an alarm: as they did, or as they would have."""
    evidence = _Evidence(captures, alarmed, list(groups), designs)
    faults = [group for group in evidence.groups if group.truth in (Truth.CAUGHT, Truth.MISSED)]
    misses = evidence.count((group for group in faults if group.truth == Truth.MISSED), alarmed=False)
    caught = evidence.count((group for group in faults if group.truth == Truth.CAUGHT), alarmed=True)
    unverified = sum(evidence.unseen.values())
    unsampled = min(evidence.unsampled, unverified)
    pinned = evidence.well_reviewed and not unsampled

    # A sample that found no miss, or fewer than are known, gives no figure to stand on: only the bounds.
    found = pinned and misses.estimate >= max(misses.least, 1)
    miss = Rate(
        misses.least,
        misses.least + caught.least,
        misses.estimate / (misses.estimate + caught.estimate) if found else None,
        1 - upper_limit(caught, misses),
        upper_limit(misses, caught),
        known=captures > 0 and (evidence.audited or not evidence.unseen[False]),
        estimated_of=misses.estimate + caught.estimate if found else None,
    )

    # How many alarm is known exactly, so only the faults among them, and among the rest, need estimating.
    loud = evidence.count((group for group in faults if group.alarmed), alarmed=True)
    silent = evidence.count((group for group in faults if not group.alarmed), alarmed=False)
    quiet = captures - alarmed
    false = max(alarmed - loud.estimate, evidence.seen(Truth.NORMAL, True))
    normal = false + max(quiet - silent.estimate, evidence.seen(Truth.NORMAL, False))
    false_alarm = Rate(
        evidence.seen(Truth.NORMAL, True),
        evidence.seen(Truth.NORMAL),
        false / normal if pinned and normal else None,
        *between(alarmed - loud.high, alarmed - loud.low, quiet - silent.high, quiet - silent.low),
        known=evidence.seen(Truth.NORMAL) > 0,
        estimated_of=normal if pinned and normal else captures - miss.of,
    )
    return Estimate(_contained(miss), _contained(false_alarm), misses, caught, unverified, unsampled)


def _contained(rate: Rate) -> Rate:
    return rate if rate.value is None else replace(rate, value=min(max(rate.value, rate.low), rate.high))


def faults_needed(target: float) -> int:
    """The fewest faults, none of them missed, that show the miss rate to be at most `target`."""
    return math.ceil(math.log(TAIL) / math.log1p(-target))


def audits_needed(found: Estimate, target: float) -> int | None:
    """How many audits, spread evenly, would bound the miss rate by `target` if they bear the present estimate out.

    None if even auditing everything would not.
    """
    caught = max(found.caught.estimate, found.caught.least)
    hidden = max(found.misses.estimate - found.misses.least, 0)

    def enough(audits: int) -> bool:
        weight = max(found.unverified, 1) / audits
        misses = whole(found.misses.least) + Sum(hidden + weight, (hidden + weight) * weight)
        return upper_share(misses, whole(caught)) <= target

    too_few, plenty = 0, max(found.unverified, 1)
    if not enough(plenty):
        return None
    while plenty - too_few > 1:
        middle = (too_few + plenty) // 2
        too_few, plenty = (too_few, middle) if enough(middle) else (middle, plenty)
    return plenty
