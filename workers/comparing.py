"""Runs a candidate and the active model on the same reviewed captures."""

from collections import defaultdict
from collections.abc import Sequence
from typing import cast

from inspection.devices import best_device
from inspection.evaluation import hits
from inspection.findings import Finding
from inspection.geometry import Box
from inspection.lesson import Progress
from inspection.rates import Rate, rate
from webapp.inspections.references import references_for
from webapp.jobs.leases import finishing
from webapp.jobs.models import Job
from webapp.teaching.material import Example, examples
from webapp.teaching.models import Comparison
from workers.heartbeat import Heartbeat
from workers.inspecting import predictions
from workers.reporting import Reporter
from workers.sources import Fetcher, loaded

CHUNK = 16
_AROUND = 0.01  # seconds; takes in the judged frame of a video and no other


def compare_job(job: Job, heartbeat: Heartbeat) -> None:
    comparison = Comparison.objects.select_related("job", "candidate__threshold", "active__threshold").get(job=job)
    report = Reporter(comparison, heartbeat, best_device())
    versions = {"candidate": comparison.candidate, "active": comparison.active}
    loaded(comparison.candidate.file_name)  # a file that cannot run must fail here, even with nothing to run it on
    # Rates come from held-out captures alone, but no confirmed fault may be lost unnoticed.
    checked = [example for example in examples(comparison.candidate.scenario) if example.held_out or example.faults]
    alarms: dict[str, list[list[Finding]]] = defaultdict(list)
    for start in range(0, len(checked), CHUNK):
        report(Progress("Comparing", start, len(checked)))
        with Fetcher(heartbeat) as files:
            sources = [
                files.source(e.capture, references_for(e.capture), _span(e)) for e in checked[start : start + CHUNK]
            ]
            for name, version in versions.items():
                for frames in predictions(version, sources, heartbeat):
                    alarms[name].append([f for frame in frames for f in frame.findings if version.rule.alarms(f)])

    found = {name: _faults_found(checked, alarms[name]) for name in versions}
    with finishing(job):
        comparison.rates = {name: _rates(checked, alarms[name], found[name]) for name in versions}
        comparison.faults_checked = sum(len(example.faults) for example in checked)
        comparison.save(update_fields=["rates", "faults_checked"])
        comparison.lost.set(found["active"] - found["candidate"])
        comparison.gained.set(found["candidate"] - found["active"])


def _span(example: Example) -> tuple[float, float] | None:
    return None if example.time is None else (example.time - _AROUND, example.time + _AROUND)


def _faults_found(checked: Sequence[Example], alarms: Sequence[list[Finding]]) -> set[int]:
    pairs = zip(checked, alarms, strict=True)
    return {f.pk for example, raised in pairs for f in example.faults if hits(raised, [cast(Box, f.box)])}


def _rates(checked: Sequence[Example], alarms: Sequence[list[Finding]], found: set[int]) -> dict[str, Rate]:
    normal = [raised for example, raised in zip(checked, alarms, strict=True) if example.held_out and example.clean]
    faults = [fault.pk for example in checked if example.held_out for fault in example.faults]
    return {
        "false_alarms": rate(sum(map(bool, normal)), len(normal)),
        "misses": rate(sum(fault not in found for fault in faults), len(faults)),
    }
