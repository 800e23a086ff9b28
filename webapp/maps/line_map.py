"""A window on a line: for each track a lane for each kind of inspection, with its states, marks and pictures."""

from collections import defaultdict
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from django.db.models import Case, Count, F, Max, Min, Q, QuerySet, Value, When
from django.db.models.functions import Floor, Greatest, Least
from django.urls import reverse
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from webapp.captures.models import Batch, Capture
from webapp.defects.models import Defect
from webapp.lines import notation
from webapp.lines.chainage import chains, in_miles, label, stretch_label
from webapp.lines.models import Line, Section, Track
from webapp.lines.posts import Post, break_posts, posts
from webapp.maps.bands import Band, Layer, Paint, Run, bands, lane_layers, read_runs
from webapp.maps.faults import Fault, fault
from webapp.scenarios.labels import label_name
from webapp.scenarios.models import Task
from webapp.signoff.cars import OF_CARS
from webapp.signoff.fates import unseen
from webapp.signoff.states import State
from webapp.triage.models import Alarm

LANES = {
    Task.FASTENER: gettext_lazy("Fasteners"),
    Task.TROUGH: gettext_lazy("Covers"),
    Task.PANTOGRAPH: gettext_lazy("Arcs"),
}
RUNS_READ = 1000  # the latest in the window; a stretch that only older ones covered shows as not inspected
MARKS_ACROSS = 40
LISTED = 12
PICTURES_WITHIN = 30.0  # metres: a wider window shows no pictures
LONGEST_PICTURE = 500.0
MOST_PICTURES = 200


@dataclass
class Mark:
    """One open defect or alarm, or several that lie too close to draw apart."""

    start_m: float
    end_m: float
    defects: int = 0
    alarms: int = 0
    url: str = ""  # if it is a single one
    title: str = ""

    @property
    def state(self) -> State:
        return State.FAULTY if self.defects else State.ALARM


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
        ids = [each.pk for each in self.tracks]
        self._open: dict[str, QuerySet[Any]] = {
            "defects": Defect.objects.open().annotate(track=F("capture__batch__track")).filter(track__in=ids),
            "alarms": Alarm.objects.unsettled().annotate(track=F("batch__track")).filter(track__in=ids),
        }
        self._within = Q(start_m__lte=end_m, end_m__gte=start_m)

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
        layers, marks = lane_layers(self._runs), self._marks()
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

    def _marks(self) -> dict[tuple[int, str], list[Mark]]:
        cell = Floor(Greatest("start_m", self.start_m) / ((self.end_m - self.start_m) / MARKS_ACROSS))
        found: dict[tuple[int, str], dict[float, Mark]] = defaultdict(dict)
        for kind, route in (("defects", "defects:defect"), ("alarms", "triage:alarm")):
            cells = self._open[kind].filter(self._within).values_list("track", "scenario__task", cell)
            rows = cells.annotate(Count("pk"), Min("start_m"), Max("end_m"), Min("pk"), Min("label"))
            for track, task, at, count, low, high, pk, name in rows:
                mark = found[track, task].setdefault(at, Mark(low, high))
                mark.start_m, mark.end_m = min(mark.start_m, low), max(mark.end_m, high)
                setattr(mark, kind, count)
                single = mark.defects + mark.alarms == 1
                what = label_name(name) if single else _("Defects: %(defects)d, alarms: %(alarms)d") % vars(mark)
                mark.url = reverse(route, args=[pk]) if single else ""
                mark.title = f"{mark.state.label} · {what} · {label(self.line, mark.start_m)}"
        return defaultdict(list, {lane: [cells[at] for at in sorted(cells)] for lane, cells in found.items()})

    @cached_property
    def kilometres(self) -> list[dict[str, Any]]:
        """Counts from post to post (of miles, on a line in miles), for those in the window that have any."""
        miles, table = in_miles(self.line), chains(self.line)
        whole = notation.MILE if miles else 1000
        later_first = list(enumerate(table))[::-1]
        chain = Case(*(When(start_m__gte=each.start_m, then=index) for index, each in later_first), default=0)
        shifts = (When(start_m__gte=each.start_m, then=each.chainage - each.start_m) for _index, each in later_first)
        post = Floor((F("start_m") + Case(*shifts, default=Value(0.0))) / whole)
        near = Q(start_m__range=(self.start_m - whole, self.end_m + whole))
        counts: dict[tuple[int, float], dict[str, int]] = defaultdict(lambda: {"defects": 0, "alarms": 0})
        for kind, faults in self._open.items():
            for index, at, count in faults.filter(near).values_list(chain, post).annotate(Count("pk")):
                counts[index, at][kind] = count
        rows = []
        for (index, at), count in sorted(counts.items()):
            each = table[index]
            start = at * whole - each.chainage + each.start_m
            low, high = max(start, each.start_m), min(start + whole, each.end_m)
            if low < self.end_m and high > self.start_m:
                name = notation.written(max(at * whole, each.chainage), in_miles=miles)
                rows.append({"start_m": low, "end_m": high, "name": name, **count})
        return rows

    @cached_property
    def faults(self) -> list[Fault]:
        """The worst few in the window."""
        found = []
        for faults in self._open.values():
            worst = faults.filter(self._within).order_by("-severity", "-run_count", "start_m")
            chosen = faults.model.objects.filter(pk__in=list(worst.values_list("pk", flat=True)[:LISTED]))
            found += [fault(row) for row in chosen.order_by("start_m").with_places()]
        return found

    @property
    def gaps(self) -> list[dict[str, Any]]:
        """The first few stretches in the window that a run should have inspected and did not."""
        found = [(lane, band) for lane in self.lanes for band in lane.seen if band.run and unseen(band.fate)]
        return [
            {"lane": lane, "band": band, "place": stretch_label(self.line, band.start_m, band.end_m)}
            for lane, band in found[:LISTED]
        ]


def unplaced_counts(line: Line) -> dict[str, int]:
    """Of the open faults on the line's tracks that no window shows."""
    lost = Q(~OF_CARS | Q(capture__car=None), capture__batch__track__line=line, start_m=None)
    return {
        "defects": Defect.objects.open().filter(lost).count(),
        "alarms": Alarm.objects.unsettled().filter(lost).count(),
    }


def _shows(capture: Capture, band: Band) -> bool:
    low, high = sorted((capture.start_m or 0, capture.end_m or 0))
    return band.run is not None and band.run.pk == capture.batch_id and low < band.end_m and high > band.start_m
