"""How many alarms a threshold would have raised: stored findings go through the same merging as live ones."""

import math
from dataclasses import dataclass
from functools import lru_cache
from itertools import accumulate
from typing import cast

from inspection.arcing import HEAD_LOST
from inspection.findings import Threshold
from inspection.merging import Sighting, merge
from inspection.tasks import Task
from webapp.captures.models import Capture
from webapp.inspections.models import Finding
from webapp.scenarios.models import ModelVersion
from webapp.triage.raising import sightings_by_camera
from webapp.tuning.history import History, lowest

MOST_BATCHES = 20
MOST_CAPTURES = 1000  # that alarm; fewer batches are replayed at a threshold so low that there would be more
LEVELS = 8  # between the floor and the calibrated threshold; findings are loaded down to one, and kept while dragging


@dataclass(frozen=True)
class Load:
    alarms: int
    batches: int
    kilometres: float
    on_track: bool

    @property
    def each(self) -> float | None:
        """Alarms a kilometre on the track, and otherwise a train."""
        units = self.kilometres if self.on_track else self.batches
        return self.alarms / units if units else None


def loads(version: ModelVersion, history: History, *rules: Threshold) -> list[Load]:
    """For each rule, on the same latest batches."""
    calibration, least = version.card.calibration, min(map(lowest, rules))
    step = (calibration.threshold - calibration.floor) / LEVELS or 1
    level = min(least, calibration.floor + step * min(math.floor((least - calibration.floor) / step), LEVELS))
    latest = history.batches[:MOST_BATCHES]
    sizes = accumulate(int((batch.tops.max(axis=1) >= level).sum()) for batch in latest)
    latest = latest[: max(1, sum(size <= MOST_CAPTURES for size in sizes))]
    cameras = _sightings(version, tuple((batch.batch, batch.stamp) for batch in latest), level)
    task, extent = cast(Task, version.scenario.task), (len(latest), sum(batch.kilometres for batch in latest))
    alarms = (sum(len(merge(task, sightings, rule)) for sightings in cameras) for rule in rules)
    return [Load(count, *extent, version.scenario.on_track) for count in alarms]


@lru_cache(maxsize=12)
def _sightings(version: ModelVersion, stamped: tuple[tuple[int, int], ...], level: float) -> list[list[Sighting]]:
    """From the captures to their findings. Joined in one query, PostgreSQL reads all that the model ever inspected."""
    cameras = version.scenario.cameras.in_bulk()
    batches = [batch for batch, _stamp in stamped]
    captures = Capture.objects.filter(batch__in=batches, camera__scenario=version.scenario)
    if version.scenario.task != "pantograph":  # a lost head alarms at any score
        captures = captures.filter(score__gte=level)
    by_inspection = {capture.inspection_id: capture for capture in captures.select_related("original")}
    for capture in by_inspection.values():
        capture.camera = cameras.get(capture.camera_id)
    findings = Finding.objects.filter(inspection__in=by_inspection, inspection__model=version)
    crossing = findings.crossing(Threshold(level, {HEAD_LOST: 0}))
    return sightings_by_camera((finding, by_inspection[finding.inspection_id]) for finding in crossing)
