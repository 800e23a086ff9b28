"""What a run's alarms add up to: its arcs, its runs of bad fasteners and its stretches of bad covers."""

from dataclasses import dataclass
from typing import Any

from django.db.models import QuerySet, Sum

from inspection import arcing
from webapp.captures.models import Batch
from webapp.scenarios.models import Task
from webapp.triage.models import AlarmState


@dataclass
class BadStretch:
    alarm: int  # its first
    task: str
    label: str
    start_m: float
    end_m: float
    fasteners: int | None
    area: float | None  # square metres

    @property
    def length(self) -> float:
        return self.end_m - self.start_m


def _standing(batch: Batch, task: Task) -> QuerySet[Any]:
    return batch.alarms.distinct_events().exclude(state=AlarmState.DISMISSED).filter(scenario__task=task)


def arcs_of(batch: Batch) -> arcing.Arcing | None:
    """None for a batch without pantograph video. Dismissed arcs do not count."""
    videos = batch.captures.filter(camera__scenario__task=Task.PANTOGRAPH, original__frame_rate__gt=0)
    seconds = videos.aggregate(seconds=Sum("inspection__seconds_inspected"))["seconds"]
    if seconds is None:
        return None
    arcs = _standing(batch, Task.PANTOGRAPH).exclude(label=arcing.HEAD_LOST).exclude(start_s=None)
    return arcing.summarise(arcs.values_list("start_s", "end_s"), seconds)


def bad_stretches(batch: Batch) -> list[BadStretch]:
    """The longest first."""
    covers = _standing(batch, Task.TROUGH).exclude(start_m=None).values_list("pk", "label", "start_m", "end_m", "area")
    found = [BadStretch(pk, Task.TROUGH, label, start, end, None, area) for pk, label, start, end, area in covers]
    # Each fastener of a run is an alarm of its own, and all of them carry the run's count and length.
    in_runs = _standing(batch, Task.FASTENER).filter(run_count__gt=1).exclude(start_m=None).order_by("start_m")
    runs: dict[tuple[int, int, float], tuple[BadStretch, list[int]]] = {}
    rows = in_runs.values_list("pk", "label", "start_m", "end_m", "capture__camera", "run_count", "run_length")
    for pk, label, start, end, camera, count, length in rows:
        run, members = runs.get((camera, count, length), (None, []))
        if run is None or len(members) == count or start > run.start_m + length + (end - start):
            run, members = BadStretch(pk, Task.FASTENER, label, start, end, 0, None), []
            found.append(run)
        members.append(pk)
        run.end_m, run.fasteners = max(run.end_m, end), len(members)
        runs[camera, count, length] = run, members
    return sorted(found, key=lambda stretch: -stretch.length)
