"""How well a model does on labelled pictures."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from typing import Any

from inspection import scoring
from inspection.errors import InputError
from inspection.findings import Finding, Prediction, Threshold
from inspection.frames import Source
from inspection.geometry import Box, area, overlap
from inspection.lesson import Progress
from inspection.metrics.summary import paper_metrics
from inspection.model import Model
from inspection.rates import auroc, rate
from inspection.samples import Dataset, Sample

_LEAST_OVERLAP = 0.25
_LOOSEST_BOX = 50  # times the fault's area; a box round half the picture points at nothing


def sources(model: Model, dataset: Dataset) -> list[tuple[Sample, Source]]:
    """The labelled samples as they are inspected. A place's first pass is its baseline, and is not itself judged."""
    if model.card.task == "exterior":
        from inspection import references

        return references.sources(dataset.samples)
    return [(sample, Source(sample.path, ignored=sample.ignored)) for sample in dataset.samples if sample.labelled]


def predictions(model: Model, dataset: Dataset) -> Iterator[tuple[Sample, Prediction]]:
    """With every finding, however low its score."""
    pairs = sources(model, dataset)
    results = scoring.inspect(model, (source for _, source in pairs), floor=0.0)
    for (sample, source), (inspected, prediction) in zip(pairs, results, strict=False):
        if inspected is not source or prediction.time is not None:
            raise InputError(f"{sample.path.name} is a video; labelled data must be still pictures.")
        yield sample, prediction


def evaluate(
    model: Model, dataset: Dataset, report: Callable[[Progress], None] = lambda progress: None
) -> dict[str, Any]:
    """The task's metrics as JSON. Every rate is a `rates.Rate`."""
    total = len(sources(model, dataset))
    if not total:
        raise InputError("There is no labelled picture to evaluate on.")
    results = []
    for sample, prediction in predictions(model, dataset):
        results.append((sample, replace(prediction, heat=None, reconstruction=None)))
        report(Progress("Inspecting", len(results), total))
    threshold = Threshold(model.card.calibration.threshold)
    return {
        "task": model.card.task,
        "method": model.card.method,
        "pictures": total,
        "not_judged": len(dataset.samples) - total,
        **alarm_metrics(dataset, results, threshold),
        **paper_metrics(model.card.task, dataset, results, model.card.labels, threshold),
    }


def alarm_metrics(
    dataset: Dataset, results: Sequence[tuple[Sample, Prediction]], threshold: Threshold
) -> dict[str, Any]:
    """A faulty picture that does not alarm is a miss, whatever the reason."""

    def alarms(prediction: Prediction) -> list[Finding]:
        return [finding for finding in prediction.findings if threshold.alarms(finding)]

    def top(prediction: Prediction) -> list[Finding]:
        return [finding for finding in prediction.findings if finding.fault][:1]

    normal = [prediction for sample, prediction in results if not dataset.faulty(sample)]
    faulty = [prediction for sample, prediction in results if dataset.faulty(sample)]
    boxes = [([r.box for r in sample.regions if dataset.labels.get(r.label)], p) for sample, p in results]
    located = [(faults, prediction) for faults, prediction in boxes if faults]
    # A normal picture that could not be looked at would flatter the false-alarm rate.
    judged = [prediction for prediction in normal if prediction.reason is None or prediction.findings]
    reasons = Counter(prediction.reason.value for _, prediction in results if prediction.reason)
    return {
        "normal": len(normal),
        "faulty": len(faulty),
        "threshold": threshold.value,
        "auroc": auroc([p.score or 0.0 for p in judged], [p.score or 0.0 for p in faulty]),
        "false_alarms": rate(sum(bool(alarms(p)) for p in judged), len(judged)),
        "misses": rate(sum(not alarms(p) for p in faulty), len(faulty)),
        "top_finding_on_fault": rate(sum(hits(top(p), faults) for faults, p in located), len(located)),
        "alarm_on_fault": rate(sum(hits(alarms(p), faults) for faults, p in located), len(located)),
        "not_inspected": rate(reasons.total(), len(results)),
        "not_inspected_reasons": dict(reasons),
    }


def hits(findings: Sequence[Finding], faults: Sequence[Box]) -> bool:
    """Does one of the findings point at one of the faults?"""
    return any(
        overlap(finding.box, fault) >= _LEAST_OVERLAP and area(finding.box) <= _LOOSEST_BOX * max(area(fault), 400)
        for finding in findings
        for fault in faults
    )
