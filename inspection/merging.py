"""Joins findings from several frames into one event: an arc, a fastener seen twice, a bad stretch of covers."""

from collections.abc import Iterable
from dataclasses import dataclass

from inspection.findings import Finding, Threshold
from inspection.tasks import Task


@dataclass(frozen=True)
class Sighting:
    """A fault finding from one camera in one batch, with where and when it was seen."""

    key: int  # the caller's name for the finding
    capture: int  # the caller's name for the picture or video
    finding: Finding
    time: float | None = None  # seconds into the video
    frame_seconds: float = 0.0  # how long that frame lasts
    along: tuple[float, float] | None = None  # metres along the line, low to high
    across: tuple[float, float] | None = None  # metres across the picture, low to high
    metres_per_pixel: float | None = None


@dataclass(frozen=True)
class Event:
    """One thing for a person to judge."""

    peak: Sighting
    members: tuple[Sighting, ...]
    span: tuple[float, float] | None = None  # seconds into the video
    along: tuple[float, float] | None = None  # metres along the line
    area: float | None = None  # square metres
    run_count: int = 1  # faulty fasteners in the unbroken run that this one belongs to
    run_length: float = 0.0  # that run's metres


def merge(task: Task, sightings: Iterable[Sighting], threshold: Threshold) -> list[Event]:
    """The events at this threshold. The order of the sightings makes no difference."""
    alarming = sorted((s for s in sightings if threshold.alarms(s.finding)), key=lambda s: s.key)
    return [Event(peak=s, members=(s,), along=s.along) for s in alarming]
