"""Draws each finished batch's audits and sums it up, so that rates over a million captures read only the sums."""

import zlib
from collections import defaultdict
from collections.abc import Iterator, Sequence
from datetime import datetime, timedelta

import numpy as np
from django.db import connection, transaction
from django.db.models import Exists, Min, OuterRef, Q, QuerySet
from django.utils import timezone

from webapp.captures.models import Batch
from webapp.jobs.models import Job
from webapp.rates.days import forget_days
from webapp.rates.drawing import draw
from webapp.rates.estimators import Basis, Truth
from webapp.rates.models import Change, Outcome, Stratum, Tally, Workload
from webapp.rates.truths import Case, class_of, read_cases
from webapp.scenarios.models import ModelVersion
from webapp.signoff.coverage import Coverage, coverage_of
from webapp.signoff.fates import MISSING, unseen
from webapp.signoff.stretches import topmost
from webapp.triage.models import REAL, UNSETTLED, Alarm, AlarmState, Decision, Verdict

ABANDONED = timedelta(hours=1)  # an upload that was never completed is counted after this, for what it holds
WHILE_YOU_WAIT = 10  # batches that a page counts before it answers; the sweep does the rest
NO_SCORE = -1.0
_LOCK = 0x72617465


def uncounted() -> QuerySet[Batch]:
    return Batch.objects.filter(pk__in=Change.objects.values("batch"))


def catch_up(most: int | None = None) -> None:
    """Counts the batches that have changed, newest first, except those that are still being inspected."""
    busy = Job.objects.filter(batch=OuterRef("pk"), state__in=Job.UNFINISHED)
    sent = Q(completed_at__isnull=False) | Q(created_at__lt=timezone.now() - ABANDONED)
    for batch in uncounted().filter(sent, ~Exists(busy)).order_by("-pk")[:most]:
        count(batch)


def columns(version: ModelVersion) -> list[str]:
    """The classes of a row of tops. One more column at the end takes any other class."""
    return sorted(label for label, fault in version.card.labels.items() if fault)


def _row(tops: dict[str, float], labels: list[str]) -> list[float]:
    others = (score for label, score in tops.items() if label not in labels)
    return [*(tops.get(label, NO_SCORE) for label in labels), max(others, default=NO_SCORE)]


def count(batch: Batch) -> None:
    # Outside the transaction, since it may lock rows that sign-off needs.
    coverage = coverage_of(batch)
    with transaction.atomic(), connection.cursor() as cursor:
        cursor.execute("SELECT pg_advisory_xact_lock(%s, %s)", [_LOCK, batch.pk % 2**31])
        # Before reading: a change that commits later leaves its note behind, and one that is deleted here is counted.
        if not Change.objects.filter(batch=batch.pk).delete()[0]:
            return
        times = {batch.taken_at, *Tally.objects.filter(batch=batch).values_list("taken_at", flat=True)}
        Tally.objects.filter(batch=batch).only("pk").delete()
        if batch.kind != Batch.Kind.TEACHING:
            _write_tallies(batch, coverage)
        forget_days(times)


def _write_tallies(batch: Batch, coverage: Coverage) -> None:
    alarms = list(batch.alarms.distinct_events().select_related("defect"))
    cases = read_cases(batch, alarms)
    draw(batch, cases)
    grouped: dict[tuple[int, int | None], list[Case]] = {(c.scenario_id, None): [] for c in coverage.cameras}
    for case in cases:
        grouped.setdefault((case.scenario, case.model), []).append(case)
    versions = ModelVersion.objects.in_bulk({case.model for case in cases})
    judged = dict(Verdict.objects.filter(alarm__batch=batch).values_list("alarm").annotate(Min("at")))
    reports = Verdict.objects.standing().filter(capture__batch=batch, decision=Decision.MISSED)
    reports = reports.exclude(source=Verdict.Source.AUDIT)

    tallies: list[Tally] = []
    strata: list[Stratum] = []
    outcomes: list[Outcome] = []
    workloads: list[Workload] = []
    for (scenario, model), own in grouped.items():
        tally = _tally(own, versions.get(model))
        tally.batch, tally.taken_at, tally.scenario_id = batch, batch.taken_at, scenario
        _measure(tally, coverage, sum(case.inspected and case.scenario == scenario for case in cases))
        if tally.captures or tally.missing or tally.missing_kilometres:
            ids = {case.capture for case in own}
            tallies.append(tally)
            strata += _strata(tally, own)
            outcomes += _outcomes(tally, own)
            its_alarms = [alarm for alarm in alarms if alarm.capture_id in ids]
            workloads += _workloads(tally, its_alarms, [v for v in reports if v.capture_id in ids], judged)
    Tally.objects.bulk_create(tallies)
    Stratum.objects.bulk_create(strata)
    Outcome.objects.bulk_create(outcomes)
    Workload.objects.bulk_create(workloads)


def _tally(cases: Sequence[Case], version: ModelVersion | None) -> Tally:
    inspected = [case for case in cases if case.inspected]
    stamp = zlib.crc32(repr([(case.inspection, case.status, case.start_m, case.end_m) for case in cases]).encode())
    tally = Tally(model=version, captures=len(cases), inspected=len(inspected), stamp=stamp)
    if version:
        labels, floor = columns(version), version.card.calibration.floor
        tops = np.array([_row(case.tops, labels) for case in inspected]).reshape(-1, len(labels) + 1)
        tally.tops = tops[tops.max(axis=1) >= floor].tobytes()
        seen = [case for case in inspected if case.basis]
        kinds = [(case.basis, None if case.faults else case.outcome()[0], case.cell) for case in seen]
        tally.kinds = list(dict.fromkeys(kinds))
        rows = [
            [tally.kinds.index(kind), case.weight, len(case.faults), *_row(case.tops, labels)]
            for kind, case in zip(kinds, seen, strict=True)
        ]
        tally.seen = np.array(rows, float).tobytes()
        tally.faults = [
            fault._asdict() | {"capture": case.capture, "tops": _row(fault.tops, labels)}
            for case in seen
            for fault in case.faults
        ]
    return tally


def _measure(tally: Tally, coverage: Coverage, inspected_in_scenario: int) -> None:
    """What never arrived belongs to no model; models that shared a run share its length."""
    stretches = [stretch for stretch in coverage.stretches if stretch.camera.scenario_id == tally.scenario_id]

    def kilometres(wanted: list[bool]) -> float:
        layers = [(each.start_m, each.end_m, True) for each, keep in zip(stretches, wanted, strict=True) if keep]
        return sum(high - low for low, high, _ in topmost(layers, -np.inf, np.inf)) / 1000

    if tally.model is None:
        views = (view for car in coverage.cars for view in car.views)
        tally.missing = sum(view.missing for view in views if view.camera.scenario_id == tally.scenario_id)
        if not stretches:  # without a consist, a silent camera is known to owe only one picture
            tally.missing = max(tally.missing, sum(c.scenario_id == tally.scenario_id for c in coverage.silent_cameras))
        tally.missing_kilometres = kilometres([stretch.fate == MISSING for stretch in stretches])
    elif tally.inspected:
        share = tally.inspected / inspected_in_scenario
        tally.kilometres = share * kilometres([not unseen(stretch.fate) for stretch in stretches])


def _strata(tally: Tally, cases: Sequence[Case]) -> Iterator[Stratum]:
    cells = defaultdict(list)
    for case in cases:
        if case.inspected and not case.alarms:
            cells[case.cell].append(case)
    for cell, members in cells.items():
        answered = [case for case in members if case.basis == Basis.AUDIT]
        yield Stratum(
            tally=tally,
            cell=cell,
            unalarmed=len(members),
            drawn=sum(case.drawn and not case.reported for case in members),
            answered=len(answered),
            told=sum(case.outcome()[0] != Truth.DOUBTFUL for case in answered),
            least_probability=min(case.pool.probability for case in members if case.pool),
        )


def _outcomes(tally: Tally, cases: Sequence[Case]) -> Iterator[Outcome]:
    alike = defaultdict(list)
    for case in cases:
        if case.inspected and case.basis:
            for label in ("", *case.labels):
                alike[label, case.basis, case.cell, *case.outcome(label)].append(case)
    for kind, members in alike.items():
        weights = np.array([case.weight for case in members])
        sums = {"count": len(members), "weight": weights.sum(), "squares": (weights**2).sum()}
        captures = [case.capture for case in members]
        fields = dict(zip(("label", "basis", "cell", "truth", "alarmed"), kind, strict=True))
        yield Outcome(tally=tally, captures=captures, **fields, **sums)


def _workloads(
    tally: Tally, alarms: Sequence[Alarm], reports: Sequence[Verdict], judged: dict[int, datetime]
) -> Iterator[Workload]:
    for label in {"", *map(class_of, alarms), *(verdict.label for verdict in reports)}:
        own = [alarm for alarm in alarms if label in ("", class_of(alarm))]
        sources = [verdict.source for verdict in reports if label in ("", verdict.label)]
        waits = [max((judged[a.pk] - a.raised_at).total_seconds(), 0) for a in own if a.pk in judged]
        yield Workload(
            tally=tally,
            label=label,
            alarms=len(own),
            confirmed=sum(alarm.state in REAL for alarm in own),
            dismissed=sum(alarm.state == AlarmState.DISMISSED for alarm in own),
            unsettled=sum(alarm.state in UNSETTLED for alarm in own),
            field_finds=sources.count(Verdict.Source.FIELD),
            drawn_faults=len(sources) - sources.count(Verdict.Source.FIELD),
            waits=np.array(waits, np.float32).tobytes(),
        )
