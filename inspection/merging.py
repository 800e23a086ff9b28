"""Joins findings from several frames into one event: an arc, a fastener seen twice, a bad stretch of covers."""

import math
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

from inspection.arcing import HEAD_LOST, HEAD_LOST_SECONDS
from inspection.findings import Finding, Prediction, Threshold
from inspection.geometry import area
from inspection.tasks import Task

type Interval = tuple[float, float]

ARC_GAP = 0.1  # seconds; an arc flickers
HEAD_LOST_GAP = 0.2  # seconds
ODOMETRY = 0.1  # metres by which two frames may disagree about a place
NEXT_SLEEPER = 0.9  # metres: more than any sleeper spacing, and less than twice the closest
SAME_RAIL = 0.5  # metres across
_ROUNDING = 1e-6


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
    # A lost head is a fact about the video, which no threshold may hide.
    alarming = [s for s in sightings if s.finding.label == HEAD_LOST or threshold.alarms(s.finding)]
    alarming.sort(key=lambda sighting: (-sighting.finding.score, sighting.key))
    if task == "pantograph":
        events = list(_spells(alarming))
    elif task == "fastener":
        events = list(_runs(_fasteners(alarming)))
    elif task == "trough":
        events = [replace(event, area=_area(event.members)) for event in _stretches(alarming)]
    else:
        events = [_event([sighting]) for sighting in alarming]
    return sorted(events, key=lambda event: event.members[0].key)


def video_events(task: Task, frames: Iterable[Prediction], threshold: Threshold) -> list[Event]:
    """`merge`, for the frames of one video."""
    faults = [(f, frame.time, frame.seconds) for frame in frames for f in frame.findings if f.fault]
    return merge(task, [Sighting(key, 0, *each) for key, each in enumerate(faults)], threshold)


def _event(members: Sequence[Sighting]) -> Event:
    peak = min(members, key=lambda sighting: (-sighting.finding.score, sighting.time or 0.0, sighting.key))
    return Event(
        peak,
        tuple(sorted(members, key=lambda sighting: sighting.key)),
        span=_covering(map(_span, members)),
        along=_covering(sighting.along for sighting in members),
    )


def _span(sighting: Sighting) -> Interval | None:
    return None if sighting.time is None else (sighting.time, sighting.time + sighting.frame_seconds)


def _frame(sighting: Sighting) -> tuple[int, float | None]:
    return sighting.capture, sighting.time


def _covering(intervals: Iterable[Interval | None]) -> Interval | None:
    ends = [end for interval in intervals if interval for end in interval]
    return (min(ends), max(ends)) if ends else None


def _length(interval: Interval | None) -> float:
    return interval[1] - interval[0] if interval else 0.0


def _middle(interval: Interval | None) -> Interval | None:
    return interval and (sum(interval) / 2, sum(interval) / 2)


def _gap(first: Interval | None, second: Interval | None) -> float:
    """Negative where they overlap, and 0 where either is unknown."""
    return max(first[0], second[0]) - min(first[1], second[1]) if first and second else 0.0


def _chains(
    intervals: Sequence[Interval | None], gap: float, linked: Callable[[int, int], bool] = lambda a, b: True
) -> list[list[int]]:
    """Indices, grouped so that linked intervals within `gap` of each other are together. An unknown one is alone."""
    roots = list(range(len(intervals)))

    def root(index: int) -> int:
        while roots[index] != index:
            roots[index] = roots[roots[index]]
            index = roots[index]
        return index

    reaching: list[tuple[float, int]] = []
    for (start, end), index in sorted((interval, index) for index, interval in enumerate(intervals) if interval):
        reaching = [(reach, other) for reach, other in reaching if start - reach <= gap + _ROUNDING]
        for _, other in reaching:
            if linked(index, other):
                roots[root(index)] = root(other)
        reaching.append((end, index))
    chains = defaultdict(list)
    for index in range(len(intervals)):
        chains[root(index)].append(index)
    return list(chains.values())


def _spells(sightings: Sequence[Sighting]) -> Iterator[Event]:
    """One frame of arcing is an event; the head must be lost for a while."""
    alike = defaultdict(list)
    for sighting in sightings:
        alike[sighting.capture, sighting.finding.label].append(sighting)
    for (_, label), members in alike.items():
        for chain in _chains([*map(_span, members)], HEAD_LOST_GAP if label == HEAD_LOST else ARC_GAP):
            event = _event([members[index] for index in chain])
            if label != HEAD_LOST or _length(event.span) >= HEAD_LOST_SECONDS - _ROUNDING:
                yield event


def _fasteners(sightings: Sequence[Sighting]) -> list[Event]:
    """From the highest score down, each sighting joins the nearest fastener that other frames saw at its place."""
    events = []
    for chain in _chains([sighting.along for sighting in sightings], ODOMETRY):
        fasteners: list[list[Sighting]] = []
        for sighting in (sightings[index] for index in chain):
            distances = [_distance(sighting, members) for members in fasteners]
            if min(distances, default=math.inf) < math.inf:
                fasteners[distances.index(min(distances))].append(sighting)
            else:
                fasteners.append([sighting])
        events += [replace(_event(members), along=members[0].along) for members in fasteners]
    return events


def _distance(sighting: Sighting, members: Sequence[Sighting]) -> float:
    """Metres from the fastener that these members show; infinite if it is another."""
    peak = members[0]
    if _gap(sighting.along, peak.along) > ODOMETRY or _gap(sighting.across, peak.across) > 0:
        return math.inf
    narrow, wide = sorted((_length(sighting.across), _length(peak.across)))
    # A finding about a whole frame must not swallow the fasteners in it.
    if wide > 3 * narrow or _frame(sighting) in map(_frame, members):
        return math.inf
    return math.hypot(
        _gap(_middle(sighting.along), _middle(peak.along)), _gap(_middle(sighting.across), _middle(peak.across))
    )


def _runs(events: Sequence[Event]) -> Iterator[Event]:
    """Faulty fasteners of one rail on the same or neighbouring sleepers."""

    def same_rail(first: int, second: int) -> bool:
        return _gap(_middle(events[first].peak.across), _middle(events[second].peak.across)) <= SAME_RAIL

    for chain in _chains([_middle(event.along) for event in events], NEXT_SLEEPER, same_rail):
        length = _length(_covering(events[index].along for index in chain)) if len(chain) > 1 else 0.0
        yield from (replace(events[index], run_count=len(chain), run_length=length) for index in chain)


def _stretches(sightings: Sequence[Sighting]) -> Iterator[Event]:
    def same_trough(first: int, second: int) -> bool:
        return _gap(sightings[first].across, sightings[second].across) <= ODOMETRY

    for chain in _chains([sighting.along for sighting in sightings], ODOMETRY, same_trough):
        yield _event([sightings[index] for index in chain])


def _area(members: Sequence[Sighting]) -> float | None:
    """Square metres. Where frames overlap, each piece of the line counts once, from the frame that saw most of it."""
    if any(sighting.metres_per_pixel is None for sighting in members):
        return None
    areas = [_pixels(sighting.finding) * (sighting.metres_per_pixel or 0.0) ** 2 for sighting in members]
    placed = sorted(
        (s.along, size, index) for index, (s, size) in enumerate(zip(members, areas, strict=True)) if s.along
    )
    if len(members) == 1:
        return areas[0]
    total, waiting = 0.0, placed[::-1]
    present: list[tuple[Interval, float, int]] = []
    for start, end in pairwise(sorted({edge for along, _, _ in placed for edge in along})):
        while waiting and waiting[-1][0][0] <= start:
            present.append(waiting.pop())
        present = [entry for entry in present if entry[0][1] >= end]
        widths: dict[tuple[int, float | None], float] = defaultdict(float)
        for along, size, index in present:
            widths[_frame(members[index])] += size / _length(along)
        total += (end - start) * max(widths.values(), default=0.0)
    return total


def _pixels(finding: Finding) -> float:
    if not finding.outline:
        return area(finding.box)
    return abs(sum(x0 * y1 - x1 * y0 for (x0, y0), (x1, y1) in pairwise([*finding.outline, finding.outline[0]]))) / 2
