"""Everything that is shown for a threshold that is being tried."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from django.utils.translation import gettext as _

from inspection.findings import Threshold
from webapp.captures.models import Capture
from webapp.maps.places import with_places
from webapp.rates.estimators import Estimate
from webapp.rates.evidence import Tile, tile
from webapp.scenarios.models import ModelVersion
from webapp.tuning.changes import check_replayable
from webapp.tuning.history import Dial, history_of
from webapp.tuning.replay import Load, loads

BINS = 48


@dataclass(frozen=True)
class Histogram:
    """Captures by score. Each list has one count for those under the floor, then one for each pair of edges."""

    edges: list[float]
    normal: list[int]
    faulty: list[int]  # by the score on the fault
    unverified: list[int]
    held_out: bool  # from the pictures held out in teaching, as nothing has been inspected yet


class Preview:
    def __init__(self, version: ModelVersion, rule: Threshold) -> None:
        check_replayable(version, rule)
        self.version, self.rule = version, rule
        self.history = history_of(version)
        self.dial = Dial(self.history, rule.per_label)

    @cached_property
    def estimate(self) -> Estimate:
        return self.dial.estimate(self.rule.value)

    @property
    def alarmed_captures(self) -> int:
        return self.dial.alarmed(self.rule.value)

    @cached_property
    def _loads(self) -> list[Load]:
        return loads(self.version, self.history, self.rule, self.version.rule)

    @property
    def load(self) -> Load:
        return self._loads[0]

    @property
    def load_now(self) -> Load:
        return self._loads[1]

    @cached_property
    def lost(self) -> list[dict[str, Any]]:
        """Confirmed faults that would have had no alarm."""
        return self.dial.changed_faults(self.rule.value, caught=True)

    @cached_property
    def gained(self) -> list[dict[str, Any]]:
        """Known misses that would have had one."""
        return self.dial.changed_faults(self.rule.value, caught=False)

    @cached_property
    def stops(self) -> list[float]:
        """From the floor to just above nearly all scores. They do not depend on the threshold that is being tried."""
        calibration = self.version.card.calibration
        faults = [*self.history.fault_tops.max(axis=1), *calibration.fault_scores]
        highest = max(calibration.threshold, self.version.rule.value)
        top = max(min(max(1.25 * highest, float(np.quantile(faults or [0], 0.95))), 2 * calibration.threshold), highest)
        if max(self.history.tops.max(initial=0), highest, *faults) <= 1:  # scores that are probabilities end at 1
            top = min(top, 1)
        return np.linspace(calibration.floor, top, BINS + 1).tolist()

    @cached_property
    def curve(self) -> list[Estimate]:
        """At each of the stops."""
        return [self.dial.estimate(value) for value in self.stops]

    @cached_property
    def histogram(self) -> Histogram:
        def counted(scores: Any) -> np.ndarray:
            return np.bincount(np.searchsorted(self.stops[:-1], scores, "right"), minlength=BINS + 1)

        history, calibration = self.history, self.version.card.calibration
        if history.captures:
            dial = Dial(history, {})
            normal, faulty = counted(dial.case_reaches[history.normal]), counted(dial.catches[history.faulty])
            unverified = counted(dial.reaches) - normal - counted(dial.case_reaches[history.faulty])
            unverified[0] += history.captures - len(dial.reaches)
        else:
            normal, faulty, unverified = map(counted, (calibration.normal_scores, calibration.fault_scores, []))
        return Histogram(self.stops, normal.tolist(), faulty.tolist(), unverified.tolist(), not history.captures)


def fault_tiles(faults: list[dict[str, Any]]) -> list[Tile]:
    captures = with_places(Capture.objects.all()).in_bulk([fault["capture"] for fault in faults])
    return [
        tile(
            captures[fault["capture"]],
            "fault",
            _("Score %(score).3g") % {"score": max(*fault["tops"], 0)},
            fault["label"],
            box=fault["box"],
            time=fault["time"],
        )
        for fault in faults
    ]
