"""What is known to be true of each capture in a batch, and how its model scored it."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from webapp.captures.models import Batch, Status
from webapp.inspections.models import Finding
from webapp.rates.estimators import Basis, Truth
from webapp.rates.models import Audit, Pool
from webapp.rates.sampling import cell
from webapp.triage.models import REAL, UNSETTLED, Alarm, Decision, Verdict
from webapp.triage.verdicts import same_spot

SAME_MOMENT = 0.5  # seconds between a fault drawn on a video and a finding of it


class Seen(NamedTuple):
    """A finding, and the alarm that it is part of."""

    capture: int
    inspection: int
    label: str
    score: float
    box: Any
    time: float | None
    alarm: int | None


class Fault(NamedTuple):
    label: str
    box: Any
    time: float | None
    defect: int | None
    caught: bool
    tops: dict[str, float]  # of the findings that are on it


@dataclass(slots=True)
class Case:
    """One capture."""

    capture: int
    scenario: int
    status: str
    inspection: int | None
    model: int | None
    threshold: int | None
    score: float | None
    start_m: float | None
    end_m: float | None
    findings: list[Seen] = field(default_factory=list)
    alarms: list[Alarm] = field(default_factory=list)  # under any model, ever
    faults: list[Fault] = field(default_factory=list)
    reported: bool = False  # somebody found a miss on it, outside an audit
    pool: Pool | None = None
    drawn: bool = False
    answers: set[str] = field(default_factory=set)  # the audit's decisions

    @property
    def inspected(self) -> bool:
        return self.status == Status.INSPECTED

    @property
    def tops(self) -> dict[str, float]:
        """The highest score of each class."""
        return _tops(self.findings)

    @property
    def basis(self) -> Basis | None:
        if self.alarms:
            return Basis.ALARM
        if self.reported:
            return Basis.BOTH if self.drawn else Basis.REPORT
        return Basis.AUDIT if self.answers and self.drawn else None

    @property
    def weight(self) -> float:
        return 1 / self.pool.probability if self.pool and self.drawn and not self.alarms else 1.0

    @property
    def cell(self) -> str:
        return cell(self.threshold, self.pool.near, self.pool.second_draws) if self.pool and not self.alarms else ""

    @property
    def labels(self) -> set[str]:
        return {class_of(alarm) for alarm in self.alarms} | {fault.label for fault in self.faults}

    def outcome(self, label: str = "") -> tuple[Truth, bool]:
        """The truth and whether it alarmed: for one class, as if there were no other, or for all."""
        alarms = [alarm for alarm in self.alarms if label in ("", class_of(alarm))]
        faults = [fault for fault in self.faults if label in ("", fault.label)]
        alarmed = bool({seen.alarm for seen in self.findings} & {alarm.pk for alarm in alarms})
        if faults:
            return Truth.CAUGHT if all(fault.caught for fault in faults) else Truth.MISSED, alarmed
        doubt = any(alarm.state in UNSETTLED for alarm in alarms) if self.alarms else Decision.UNSURE in self.answers
        return Truth.DOUBTFUL if doubt else Truth.NORMAL, alarmed


def class_of(alarm: Alarm) -> str:
    """As a person left it."""
    return alarm.defect.label if alarm.defect and alarm.state in REAL else alarm.label


def _tops(findings: Iterable[Seen]) -> dict[str, float]:
    return {seen.label: seen.score for seen in sorted(findings, key=lambda seen: seen.score)}


def read_cases(batch: Batch, alarms: Iterable[Alarm]) -> list[Case]:
    """Of the batch's captures that have a camera. `alarms` are its own."""
    captures = batch.captures.filter(camera__isnull=False).order_by("pk")
    of_inspection = "inspection", "inspection__model", "inspection__threshold"
    rows = captures.values_list("pk", "camera__scenario", "status", *of_inspection, "score", "start_m", "end_m")
    cases = {row[0]: Case(*row) for row in rows}

    columns = "inspection__capture", "inspection", "label", "score", "box", "time", "membership__alarm"
    findings = Finding.objects.filter(inspection__capture__batch=batch, fault=True).order_by("score")
    members: dict[int | None, list[Seen]] = defaultdict(list)
    for seen in map(Seen._make, findings.values_list(*columns)):
        if case := cases.get(seen.capture):
            members[seen.alarm].append(seen)
            if seen.inspection == case.inspection:
                case.findings.append(seen)

    for alarm in alarms:
        current = [seen for seen in members[alarm.pk] if seen.inspection == cases[seen.capture].inspection]
        for capture, peak in {seen.capture: seen for seen in members[alarm.pk]}.items():
            case = cases[capture]
            case.alarms.append(alarm)
            if alarm.state in REAL:
                alike = [seen for seen in current if cases[seen.capture].model == case.model]
                case.faults.append(_fault(case, class_of(alarm), peak.box, peak.time, alarm.defect_id, alike))

    drawn = set(Audit.objects.filter(pool__batch=batch).values_list("capture", flat=True))
    for pool in Pool.objects.filter(batch=batch):
        for capture in cases.keys() & pool.captures:
            cases[capture].pool, cases[capture].drawn = pool, capture in drawn
    for verdict in Verdict.objects.standing().filter(capture__in=captures.order_by(), alarm=None):
        if case := cases.get(verdict.capture_id):
            if verdict.source == Verdict.Source.AUDIT:
                case.answers.add(verdict.decision)
            if verdict.decision == Decision.MISSED:
                case.reported |= verdict.source != Verdict.Source.AUDIT
                case.faults.append(_fault(case, verdict.label, verdict.box, verdict.time, verdict.defect_id, []))
    return list(cases.values())


def _fault(case: Case, label: str, box: Any, time: float | None, defect: int | None, members: list[Seen]) -> Fault:
    now = (seen for seen in case.findings if abs((seen.time or 0) - (time or 0)) <= SAME_MOMENT)
    on_it = members + [seen for seen in now if same_spot(seen.box, box)]
    return Fault(label, box, time, defect, any(seen.alarm for seen in on_it), _tops(on_it))
