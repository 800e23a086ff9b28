"""What a model version's recent captures would have come to at another threshold. No model is run."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import numpy as np
from django.utils.timezone import localdate

from inspection.findings import Threshold
from webapp.rates.counting import NO_SCORE, WHILE_YOU_WAIT, catch_up, columns
from webapp.rates.estimators import Design, Estimate, Group, Truth, estimate
from webapp.rates.models import Tally
from webapp.rates.summaries import Period, designs_by, tallies_in
from webapp.scenarios.models import ModelVersion

DAYS = 90
MOST_BATCHES = 300


@dataclass(frozen=True)
class Counted:
    """One batch of the history."""

    batch: int
    stamp: int
    kilometres: float
    scores: np.ndarray  # (captures that reach the floor,)


class History:
    """Every array of tops is (rows, classes + 1): the highest score of each of `counting.columns`."""

    def __init__(self, version: ModelVersion, tallies: list[Tally], designs: Mapping[int, Design]) -> None:
        self.labels, self.designs = columns(version), designs
        width = len(self.labels) + 1
        tops = [np.frombuffer(tally.tops).reshape(-1, width) for tally in tallies]
        self.batches = [
            Counted(t.batch_id, t.stamp, t.kilometres, own.max(axis=1)) for t, own in zip(tallies, tops, strict=True)
        ]
        self.period = Period(localdate(tallies[-1].taken_at), localdate(tallies[0].taken_at)) if tallies else None
        self.captures = sum(tally.inspected for tally in tallies)
        self.tops = np.concatenate([np.empty((0, width)), *tops])

        # The captures that people saw, each of a kind: its basis, its truth (faulty as one), its threshold setting.
        cases = [(case, tally.threshold_id) for tally in tallies for case in tally.cases]
        numbers: dict[tuple[Any, ...], int] = {}
        kinds = ((case["basis"], None if case["faults"] else case["truth"], setting) for case, setting in cases)
        self.case_kinds = np.array([numbers.setdefault(kind, len(numbers)) for kind in kinds], int)
        self.kinds = list(numbers)
        self.case_tops = np.array([case["tops"] for case, _ in cases]).reshape(-1, width)
        self.weights = np.array([case["weight"] for case, _ in cases])
        self.normal = np.array([case["truth"] == Truth.NORMAL for case, _ in cases], bool)
        self.faulty = np.array([bool(case["faults"]) for case, _ in cases], bool)
        self.faults = [fault | {"capture": case["capture"]} for case, _ in cases for fault in case["faults"]]
        self.fault_cases = np.array([index for index, (case, _) in enumerate(cases) for _ in case["faults"]], int)
        self.fault_tops = np.array([fault["tops"] for fault in self.faults]).reshape(-1, width)


def history_of(version: ModelVersion) -> History:
    catch_up(WHILE_YOU_WAIT)
    recent = tallies_in(Period.recent(DAYS), version=version).filter(inspected__gt=0).order_by("-taken_at", "-pk")
    return _loaded(version, tuple(recent.values_list("pk", flat=True)[:MOST_BATCHES]))


@lru_cache(maxsize=4)
def _loaded(version: ModelVersion, tallies: tuple[int, ...]) -> History:
    """A tally never changes: counting a batch again makes a new one."""
    chosen = Tally.objects.filter(pk__in=tallies)
    designs = designs_by(chosen, "model")[version.pk]
    return History(version, [t for t in chosen.order_by("-taken_at", "-pk") if t.threshold_id in designs], designs)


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
            basis, truth, setting = history.kinds[code // 4]
            truth = truth or (Truth.MISSED if code & 1 else Truth.CAUGHT)
            sums = int(counts[code]), float(weights[code]), float(squares[code])
            groups.append(Group(basis, truth, bool(code & 2), setting, *sums))
        return estimate(history.captures, self.alarmed(value), groups, history.designs)

    def changed_faults(self, value: float, *, caught: bool) -> list[dict[str, Any]]:
        """Known faults that did alarm (`caught`) and would not have, or the reverse. Highest score first."""
        indices = np.flatnonzero((self.fault_reaches < value) == caught)
        faults = (self.history.faults[index] for index in indices if self.history.faults[index]["caught"] == caught)
        return sorted(faults, key=lambda fault: -max(fault["tops"]))


def lowest(rule: Threshold) -> float:
    return min([rule.value, *rule.per_label.values()])
