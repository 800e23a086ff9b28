"""A window on a line: for each track a lane for each kind of inspection, with its states, marks and pictures."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

from django.db.models import Q, QuerySet
from django.db.models.functions import Greatest, Least
from django.utils.translation import gettext_lazy

from webapp.captures.models import Batch, Capture
from webapp.lines.chainage import stretch_label
from webapp.lines.models import Line, Section, Track
from webapp.lines.posts import Post, break_posts, posts
from webapp.maps.bands import Band, Layer, Paint, Run, bands, lane_layers, read_runs
from webapp.maps.line_faults import LISTED, Mark, OpenFaults
from webapp.scenarios.models import Task
from webapp.signoff.fates import unseen
from webapp.signoff.states import State

LANES = {
    Task.FASTENER: gettext_lazy("Fasteners"),
    Task.TROUGH: gettext_lazy("Covers"),
    Task.PANTOGRAPH: gettext_lazy("Arcs"),
}
RUNS_READ = 1000  # the latest in the window; a stretch that only older ones covered shows as not inspected
PICTURES_WITHIN = 30.0  # metres: a wider window shows no pictures
LONGEST_PICTURE = 500.0
MOST_PICTURES = 200


@dataclass(frozen=True)
class Lane:
    track: Track
    task: str
    name: str
    seen: list[Band]  # by the pictures alone
    bands: list[Band]  # with the open faults on top
    marks: list[Mark]
    pictures: list[Capture]


def runs_of(line: Line) -> QuerySet[Batch]:
    return Batch.objects.filter(track__line=line).exclude(kind=Batch.Kind.TEACHING).order_by("-taken_at", "-pk")


class LineMap:
    def __init__(self, line: Line, start_m: float, end_m: float, track: Track | None, run: Batch | None) -> None:
        """With `run`, only what that run inspected counts as inspected. Prefetch the line's breaks."""
        self.line, self.start_m, self.end_m, self.run = line, start_m, end_m, run
        self.tracks = [track] if track else list(line.tracks.all())
        self.open = OpenFaults(line, self.tracks, start_m, end_m)

    @property
    def title(self) -> str:
        return stretch_label(self.line, self.start_m, self.end_m)

    @property
    def posts(self) -> list[Post]:
        return posts(self.line, self.start_m, self.end_m)

    @property
    def breaks(self) -> list[Post]:
        return break_posts(self.line)

    @property
    def sections(self) -> QuerySet[Section]:
        return self.line.sections.filter(start_m__lte=self.end_m, end_m__gte=self.start_m)

    @cached_property
    def lanes(self) -> list[Lane]:
        layers, marks = lane_layers(self._runs), self.open.marks()
        return [
            self._lane(track, task, layers[track.pk, task], marks[track.pk, task])
            for track in self.tracks
            for task in LANES
        ]

    def _lane(self, track: Track, task: Task, layers: list[Layer], marks: list[Mark]) -> Lane:
        seen = bands(layers, self.start_m, self.end_m)
        faults: list[Layer] = [(m.start_m, max(m.end_m, m.start_m + 0.1), Paint(m.state)) for m in marks]
        faults.sort(key=lambda layer: layer[2].state != State.FAULTY)
        pictures = [each for each in self._pictures if each.camera and each.camera.scenario.task == task]
        pictures = [each for each in pictures if any(_shows(each, band) for band in seen)]
        beneath = [(band.start_m, band.end_m, Paint(band.state, band.fate, band.run)) for band in seen]
        painted = bands([*faults, *beneath], self.start_m, self.end_m) if faults else seen
        return Lane(track, task, str(LANES[task]), seen, painted, marks, pictures)

    @cached_property
    def _runs(self) -> list[Run]:
        """Newest first."""
        runs = runs_of(self.line).filter(track__in=self.tracks)
        runs = runs.alias(low=Least("start_m", "end_m"), high=Greatest("start_m", "end_m"))
        near = runs.filter(Q(low__lte=self.end_m, high__gte=self.start_m) | Q(start_m=None) | Q(end_m=None))
        return read_runs(runs.filter(pk=self.run.pk) if self.run else near[:RUNS_READ])

    @cached_property
    def _pictures(self) -> list[Capture]:
        if self.end_m - self.start_m > PICTURES_WITHIN:
            return []
        runs = [run.pk for run in self._runs]
        near = Capture.objects.filter(start_m__range=(self.start_m - LONGEST_PICTURE, self.end_m + LONGEST_PICTURE))
        near = near.alias(low=Least("start_m", "end_m"), high=Greatest("start_m", "end_m"))
        stills = near.filter(batch__in=runs, low__lt=self.end_m, high__gt=self.start_m, original__duration=None)
        shown = stills.filter(end_m__isnull=False).select_related("camera__scenario", "original", "inspection")
        return list(shown.order_by("-batch__taken_at", "camera", "start_m")[:MOST_PICTURES])

    @property
    def gaps(self) -> list[dict[str, Any]]:
        """The first few stretches in the window that a run should have inspected and did not."""
        found = [(lane, band) for lane in self.lanes for band in lane.seen if band.run and unseen(band.fate)]
        return [
            {"lane": lane, "band": band, "place": stretch_label(self.line, band.start_m, band.end_m)}
            for lane, band in found[:LISTED]
        ]


def _shows(capture: Capture, band: Band) -> bool:
    low, high = sorted((capture.start_m or 0, capture.end_m or 0))
    return band.run is not None and band.run.pk == capture.batch_id and low < band.end_m and high > band.start_m
