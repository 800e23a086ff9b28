"""The open defects and alarms in a window on a line: as marks, as counts from post to post, and the worst few."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from operator import attrgetter
from typing import Any, NamedTuple

from django.db.models import Q
from django.urls import reverse
from django.utils.translation import gettext as _

from webapp.defects.models import Defect
from webapp.lines import notation
from webapp.lines.chainage import chains, in_miles, label
from webapp.lines.models import Line, Track
from webapp.maps.faults import Fault, fault
from webapp.scenarios.labels import label_name
from webapp.signoff.cars import OF_CARS
from webapp.signoff.states import State
from webapp.triage.models import Alarm

MARKS_ACROSS = 40
LISTED = 12
_ROUTES = {"defects": "defects:defect", "alarms": "triage:alarm"}


class _Placed(NamedTuple):
    kind: str  # a key of `_ROUTES`
    track: int
    task: str
    pk: int
    label: str
    start_m: float
    end_m: float
    severity: int
    run_count: int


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


class OpenFaults:
    def __init__(self, line: Line, tracks: Sequence[Track], start_m: float, end_m: float) -> None:
        """They are read once: finding a fault's track costs PostgreSQL more than all three summaries cost here."""
        self.line, self.start_m, self.end_m = line, start_m, end_m
        self._step = notation.MILE if in_miles(line) else 1000  # from post to post
        near = Q(start_m__lte=end_m + self._step, end_m__gte=start_m - self._step)
        sources: list[tuple[str, Any, str]] = [
            ("defects", Defect.objects.open(), "capture__batch__track"),
            ("alarms", Alarm.objects.unsettled(), "batch__track"),
        ]
        self._near: list[_Placed] = []
        for kind, faults, track in sources:
            rows = faults.filter(near, (f"{track}__in", tracks)).values_list(
                track, "scenario__task", *_Placed._fields[3:]
            )
            self._near += (_Placed(kind, *row) for row in rows)
        self._within = [each for each in self._near if each.start_m <= end_m and each.end_m >= start_m]

    def marks(self) -> dict[tuple[int, str], list[Mark]]:
        """By track and task, in order along the line."""
        width = (self.end_m - self.start_m) / MARKS_ACROSS
        cells = defaultdict(list)
        for each in self._within:
            cells[each.track, each.task, max(each.start_m, self.start_m) // width].append(each)
        lanes = defaultdict(list)
        for cell in sorted(cells):
            lanes[cell[:2]].append(self._mark(cells[cell]))
        return lanes

    def _mark(self, faults: list[_Placed]) -> Mark:
        defects = sum(each.kind == "defects" for each in faults)
        mark = Mark(min(f.start_m for f in faults), max(f.end_m for f in faults), defects, len(faults) - defects)
        if len(faults) == 1:
            what, mark.url = label_name(faults[0].label), reverse(_ROUTES[faults[0].kind], args=[faults[0].pk])
        else:
            what = _("Defects: %(defects)d, alarms: %(alarms)d") % vars(mark)
        mark.title = f"{mark.state.label} · {what} · {label(self.line, mark.start_m)}"
        return mark

    @property
    def kilometres(self) -> list[dict[str, Any]]:
        """Counts from post to post (of miles, on a line in miles), for those in the window that have any."""
        miles, table = in_miles(self.line), chains(self.line)
        starts = [chain.start_m for chain in table]
        counts: dict[tuple[int, float], dict[str, int]] = defaultdict(lambda: {"defects": 0, "alarms": 0})
        for each in self._near:
            index = max(bisect_right(starts, each.start_m) - 1, 0)
            counts[index, (each.start_m + table[index].chainage - starts[index]) // self._step][each.kind] += 1
        rows = []
        for index, post in sorted(counts):
            chain = table[index]
            start = post * self._step - chain.chainage + chain.start_m
            low, high = max(start, chain.start_m), min(start + self._step, chain.end_m)
            if low < self.end_m and high > self.start_m:
                name = notation.written(max(post * self._step, chain.chainage), in_miles=miles)
                rows.append({"start_m": low, "end_m": high, "name": name, **counts[index, post]})
        return rows

    @property
    def worst(self) -> list[Fault]:
        """A few defects and a few alarms, each in order along the line."""
        ranked = sorted(self._within, key=lambda each: (-each.severity, -each.run_count, each.start_m))
        found = []
        rows: Any
        for kind, rows in (("defects", Defect.objects), ("alarms", Alarm.objects)):
            chosen = [each.pk for each in ranked if each.kind == kind][:LISTED]
            found += [fault(row) for row in sorted(rows.filter(pk__in=chosen).with_places(), key=attrgetter("start_m"))]
        return found


def unplaced_counts(line: Line) -> dict[str, int]:
    """Of the open faults on the line's tracks that no window shows."""
    lost = Q(~OF_CARS | Q(capture__car=None), capture__batch__track__line=line, start_m=None)
    return {
        "defects": Defect.objects.open().filter(lost).count(),
        "alarms": Alarm.objects.unsettled().filter(lost).count(),
    }
