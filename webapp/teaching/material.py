"""What a scenario has to learn from: pictures passed as clean, confirmed faults and drawn labels."""

import zlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import cast

from django.db.models import Exists, OuterRef, Prefetch, Q, QuerySet

from inspection.geometry import Box, overlap
from inspection.labels.classes import is_fault
from inspection.samples import Region
from webapp.captures.models import Batch, Capture
from webapp.captures.reasons import Reason
from webapp.defects.models import Defect
from webapp.defects.places import turned
from webapp.inspections.models import Finding
from webapp.scenarios.models import Scenario, Task
from webapp.triage.clean import passed_clean
from webapp.triage.models import Alarm, Decision, Verdict

MOST_OF_A_KIND = 600  # the latest are taken, so that teaching stays a matter of minutes
HELD_OUT_ONE_IN = 5
FAULTS = (Decision.CONFIRMED, Decision.MISSED)
_CHANGES = {"water": "water", "dirt": "dirt", "moving": "moving part"}  # a dismissal's reason -> the class it teaches
# Taught as normal, these would teach the model that a bad picture is a good one.
_UNFIT = set(Reason) - {Reason.NO_MODEL, Reason.NO_REFERENCE, Reason.FOR_TEACHING, Reason.PART_NOT_FOUND}


@dataclass(frozen=True)
class Example:
    """A picture, or one frame of a video, that a person has judged."""

    capture: Capture
    time: float | None
    regions: tuple[Region, ...]
    faults: tuple[Verdict, ...]
    group: str
    held_out: bool  # never taught, so that any two versions can be compared on it

    @property
    def clean(self) -> bool:
        return not any(is_fault(region.label) for region in self.regions)


def faults_of(scenario: Scenario) -> QuerySet[Verdict]:
    confirmed = Verdict.objects.standing().filter(decision__in=FAULTS, box__isnull=False)
    return confirmed.filter(capture__camera__scenario=scenario).exclude(defect__state=Defect.State.NO_FAULT)


def kinds(scenario: Scenario) -> dict[str, QuerySet[Capture]]:
    """The scenario's judged captures, by what makes them useful. One capture may be of several kinds."""
    captures = Capture.objects.filter(camera__scenario=scenario, original__removed_at=None, original__width__gt=0)
    clean = passed_clean(captures.exclude(reason__in=_UNFIT))
    verdicts = Verdict.objects.standing().filter(capture=OuterRef("pk"))
    chosen = Q(Exists(verdicts.filter(source=Verdict.Source.TEACHING)))
    dismissed = Q(Exists(verdicts.filter(decision=Decision.DISMISSED)))
    return {
        "chosen": clean.filter(chosen),
        "passed": clean.filter(~chosen, ~dismissed),
        "dismissed": clean.filter(dismissed),
        "faulty": captures.filter(Exists(faults_of(scenario).filter(capture=OuterRef("pk")))),
        "labelled": captures.filter(labelling__isnull=False),
    }


def examples(scenario: Scenario) -> list[Example]:
    """In the order they were taken."""
    latest = (kind.order_by("-pk").values_list("pk", flat=True)[:MOST_OF_A_KIND] for kind in kinds(scenario).values())
    captures = Capture.objects.filter(pk__in=set().union(*latest)).order_by("taken_at", "pk")
    captures = captures.select_related("original", "batch", "camera", "car", "labelling").prefetch_related(
        Prefetch("verdicts", Verdict.objects.standing(), "standing"),
        Prefetch("verdicts", faults_of(scenario), "faults"),
        Prefetch("alarms", Alarm.objects.unsettled().select_related("finding"), "unsettled"),
        Prefetch("inspection__findings", Finding.objects.filter(fault=False)),
    )
    return [example for capture in captures for example in _examples(capture, scenario)]


def _examples(capture: Capture, scenario: Scenario) -> Iterator[Example]:
    standing: list[Verdict] = vars(capture)["standing"]
    drawn = hasattr(capture, "labelling")
    for_teaching = drawn or any(verdict.source == Verdict.Source.TEACHING for verdict in standing)
    group = _group(capture, scenario)
    held_out = not for_teaching and zlib.crc32(group.encode()) % HELD_OUT_ONE_IN == 0
    for time in _times(capture, standing):
        faults = tuple(verdict for verdict in vars(capture)["faults"] if verdict.time == time)
        if drawn:
            regions = capture.labelling.regions
            known = [region for region in regions if is_fault(region.label)]
            confirmed = _apart([_region(verdict, verdict.label) for verdict in faults], known)
            regions = [*confirmed, *_apart(regions, confirmed)]
        else:
            regions = _judged(capture, scenario, faults, [verdict for verdict in standing if verdict.time == time])
        yield Example(capture, time, tuple(regions), faults, group, held_out)


def _times(capture: Capture, standing: list[Verdict]) -> Sequence[float | None]:
    """Of a video: the frames that were judged singly, and a spread of frames if all of it was passed as clean."""
    if not (duration := capture.original.duration):
        return [None]
    settled = (v for v in standing if v.decision in (*FAULTS, Decision.DISMISSED) and v.source != Verdict.Source.BULK)
    times = {verdict.time for verdict in settled if verdict.time is not None}
    if not vars(capture)["faults"] and any(verdict.decision == Decision.CLEAN for verdict in standing):
        times |= {duration * step / 30 for step in range(30)}
    return sorted(times)


def _judged(capture: Capture, scenario: Scenario, faults: tuple[Verdict, ...], verdicts: list[Verdict]) -> list[Region]:
    regions = [_region(verdict, verdict.label) for verdict in faults]
    if scenario.task == Task.EXTERIOR:
        dismissed = [v for v in verdicts if v.decision == Decision.DISMISSED and v.source != Verdict.Source.BULK]
        return regions + [_region(v, _CHANGES[v.reason]) for v in dismissed if v.box and v.reason in _CHANGES]
    if scenario.task == Task.BOGIE or not capture.inspection:
        return regions
    # A detector takes whatever is not marked for background, so the parts that nobody faulted are marked as found.
    parts = [f.plain() for f in capture.inspection.findings.all() if f.time is None]
    disputed = [Region("", alarm.finding.plain().box) for alarm in vars(capture)["unsettled"]]
    return regions + _apart([Region(part.label, part.box, part.outline) for part in parts], regions + disputed)


def _region(verdict: Verdict, label: str) -> Region:
    return Region(label, cast(Box, tuple(verdict.box or ())), tuple((x, y) for x, y in verdict.outline))


def _apart(regions: list[Region], others: list[Region]) -> list[Region]:
    return [region for region in regions if all(overlap(region.box, other.box) < 0.5 for other in others)]


def _group(capture: Capture, scenario: Scenario) -> str:
    """Pictures that are near-copies of each other share a group."""
    if capture.car_id and scenario.task == Task.EXTERIOR:
        return f"car {capture.car_id} {capture.end} {capture.side} {capture.shot} {turned(capture)}"
    if capture.car_id and not scenario.on_track:
        return f"car {capture.car_id}"
    if capture.start_m is not None and capture.batch.kind == Batch.Kind.RUN:
        return f"track {capture.batch.track_id} {capture.start_m // 10:.0f}"
    if scenario.task == Task.EXTERIOR:
        return f"folder {capture.batch_id} {capture.name.rpartition('/')[0]}"
    return f"original {capture.original_id}"
