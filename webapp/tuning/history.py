"""What a model version's recent captures would have come to at another threshold. No model is run."""

from collections.abc import Mapping
from functools import lru_cache
from typing import Any

import numpy as np
from django.utils.timezone import localdate

from inspection.findings import Threshold
from webapp.rates.counting import NO_SCORE, WHILE_YOU_WAIT, catch_up, columns
from webapp.rates.days import DESIGN
from webapp.rates.estimators import Design, Estimate, Group, Truth, estimate
from webapp.rates.models import Stratum, Tally
from webapp.rates.periods import Period
from webapp.rates.summaries import tallies_in
from webapp.scenarios.models import ModelVersion

DAYS = 90
MOST_BATCHES = 300


class Counted:
    """One batch's tally as arrays. Tops are (rows, classes + 1): the highest score of each of `counting.columns`."""

    def __init__(self, tally: Tally, width: int) -> None:
        self.batch, self.stamp, self.day = tally.batch_id, tally.stamp, localdate(tally.taken_at)
        self.captures, self.kilometres = tally.inspected, tally.kilometres
        self.tops = np.frombuffer(tally.tops).reshape(-1, width)
        self.kinds, self.faults = list(map(tuple, tally.kinds)), tally.faults
        seen = np.frombuffer(tally.seen).reshape(-1, 3 + width)
        self.case_kinds, self.fault_counts = seen[:, 0].astype(int), seen[:, 2].astype(int)
        self.weights, self.case_tops = seen[:, 1], seen[:, 3:]
        self.fault_tops = np.array([fault["tops"] for fault in self.faults]).reshape(-1, width)


class History:
    """Its batches' arrays end to end, newest first."""

    def __init__(self, labels: list[str], batches: list[Counted], designs: Mapping[str, Design]) -> None:
        def joined(name: str, *shape: int) -> np.ndarray:
            return np.concatenate([np.empty((0, *shape), int), *(getattr(batch, name) for batch in batches)])

        self.labels, self.batches, self.designs = labels, batches, designs
        self.period = Period(batches[-1].day, batches[0].day) if batches else None
        self.captures = sum(batch.captures for batch in batches)
        self.tops, self.case_tops = joined("tops", len(labels) + 1), joined("case_tops", len(labels) + 1)
        self.weights, self.fault_tops = joined("weights"), joined("fault_tops", len(labels) + 1)
        self.faults = [fault for batch in batches for fault in batch.faults]
        self.fault_cases = np.repeat(np.arange(len(self.weights)), joined("fault_counts"))
        self.faulty = joined("fault_counts") > 0

        self.kinds = list(dict.fromkeys(kind for batch in batches for kind in batch.kinds))
        numbers = {kind: number for number, kind in enumerate(self.kinds)}
        renumbered = (np.array([numbers[kind] for kind in batch.kinds], int)[batch.case_kinds] for batch in batches)
        self.case_kinds = np.concatenate([np.empty(0, int), *renumbered])
        self.normal = np.array([truth == Truth.NORMAL for _, truth, _ in self.kinds], bool)[self.case_kinds]


@lru_cache(maxsize=4)
def _kept(version: int) -> list[dict[int, Counted]]:
    """Holds the version's last history, by tally. A tally never changes: counting a batch again makes a new one."""
    return [{}]


def history_of(version: ModelVersion) -> History:
    catch_up(WHILE_YOU_WAIT)
    recent = tallies_in(Period.recent(DAYS), version=version).filter(inspected__gt=0).order_by("-taken_at", "-pk")
    wanted, labels = list(recent.values_list("pk", flat=True)[:MOST_BATCHES]), columns(version)
    kept = _kept(version.pk)
    known = kept[0]
    new = Tally.objects.filter(pk__in=[pk for pk in wanted if pk not in known])
    known = known | {tally.pk: Counted(tally, len(labels) + 1) for tally in new}
    kept[0] = batches = {pk: known[pk] for pk in wanted if pk in known}
    designs = Stratum.objects.filter(tally__in=wanted).values_list("cell").annotate(*DESIGN)
    return History(labels, list(batches.values()), {cell: Design(*sums) for cell, *sums in designs})


class Dial:
    """A history with some classes' thresholds fixed, and the threshold of all the others free to turn.

    Each capture and fault is reduced to its reach: the highest setting of the dial at which it alarms.
    """

    def __init__(self, history: History, per_label: Mapping[str, float]) -> None:
        self.history = history
        self._fixed = np.array([*(per_label.get(label, np.nan) for label in history.labels), np.nan])
        self.reaches = np.sort(self._reach(history.tops))
        self.case_reaches = self._reach(history.case_tops)
        self.fault_reaches = self._reach(history.fault_tops)
        # A capture is missed as soon as one of its faults is.
        self.catches = np.full(len(history.weights), np.inf)
        np.minimum.at(self.catches, history.fault_cases, self.fault_reaches)

    def _reach(self, tops: np.ndarray) -> np.ndarray:
        """(rows, classes + 1) -> (rows,)"""
        free = np.where(np.isnan(self._fixed), tops, NO_SCORE).max(axis=1)
        return np.where((tops >= self._fixed).any(axis=1), np.inf, free)

    def alarmed(self, value: float) -> int:
        """Captures."""
        return len(self.reaches) - int(np.searchsorted(self.reaches, value))

    def estimate(self, value: float) -> Estimate:
        history = self.history
        codes = 4 * history.case_kinds + 2 * (self.case_reaches >= value) + (self.catches < value)
        counts, weights, squares = (np.bincount(codes, each) for each in (None, history.weights, history.weights**2))
        groups = []
        for code in np.flatnonzero(counts).tolist():
            basis, truth, cell = history.kinds[code // 4]
            truth = truth or (Truth.MISSED if code & 1 else Truth.CAUGHT)
            sums = int(counts[code]), float(weights[code]), float(squares[code])
            groups.append(Group(basis, truth, bool(code & 2), cell, *sums))
        return estimate(history.captures, self.alarmed(value), groups, history.designs)

    def changed_faults(self, value: float, *, caught: bool) -> list[dict[str, Any]]:
        """Known faults that did alarm (`caught`) and would not have, or the reverse. Highest score first."""
        indices = np.flatnonzero((self.fault_reaches < value) == caught)
        faults = (self.history.faults[index] for index in indices if self.history.faults[index]["caught"] == caught)
        return sorted(faults, key=lambda fault: -max(fault["tops"]))


def lowest(rule: Threshold) -> float:
    return min([rule.value, *rule.per_label.values()])
