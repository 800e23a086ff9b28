"""Does one round of verdicts, and teaching again, cut false alarms at other places?

python -m benchmarks.feedback DATA [--validation]

The first model knows only each place's first passes. It inspects the later ones, and the labels stand in for an
inspector: an alarm on a pit is confirmed with the alarm's own box, and a clean pass that alarmed is dismissed. Passes
that did not alarm teach nothing. Both models are then judged on the test places at equal recall.
"""

from dataclasses import replace

import numpy as np

from benchmarks.exterior import splits
from benchmarks.track import arguments, timed_teaching
from inspection.evaluation import hits, predictions
from inspection.findings import Threshold
from inspection.model import Model
from inspection.rates import describe, rate
from inspection.references import places
from inspection.samples import Dataset, Region, Sample

FIRST_PASSES = 8
RECALLS = (0.5, 0.7, 0.8, 0.9)


def verdicts(model: Model, dataset: Dataset, taught: set[Sample]) -> dict[Sample, Sample]:
    """Each pass that got a verdict, with what that verdict says of it."""
    threshold, judged = Threshold(model.card.calibration.threshold), {}
    for sample, prediction in predictions(model, dataset):
        alarms = [finding for finding in prediction.findings if threshold.alarms(finding)]
        confirmed = [Region(r.label, alarm.box) for alarm in alarms for r in sample.regions if hits([alarm], [r.box])]
        if sample not in taught and alarms and (confirmed or not dataset.faulty(sample)):
            judged[sample] = replace(sample, regions=tuple(confirmed))
    return judged


def report(title: str, model: Model, test: Dataset) -> None:
    clean, on_fault = [], []
    for sample, prediction in predictions(model, test):
        if test.faulty(sample):
            boxes = [region.box for region in sample.regions]
            on_fault.append(max((f.score for f in prediction.findings if f.fault and hits([f], boxes)), default=0.0))
        else:
            clean.append(prediction.score or 0.0)
    print(f"== {title}")
    for recall in RECALLS:
        found = int(np.ceil(recall * len(on_fault)))
        level = sorted(on_fault, reverse=True)[found - 1]
        false_alarms = describe(rate(sum(score >= level for score in clean), len(clean))) if level else "not reached"
        print(f"  false alarms with {found} of {len(on_fault)} pitted passes found: {false_alarms}", flush=True)


def main() -> None:
    options = arguments(__doc__, ["ballscrew"])
    train, test = splits(options.data / "ballscrew", options.validation)
    first = {sample for passes in places(train.samples) for sample in passes[:FIRST_PASSES] if not train.faulty(sample)}
    before = timed_teaching(
        "exterior", "before", replace(train, samples=tuple(s for s in train.samples if s in first)), options
    )
    judged = verdicts(before, train, first)
    confirmed = sum(bool(sample.regions) for sample in judged.values())
    print(f"{confirmed} passes confirmed, {len(judged) - confirmed} dismissed")
    samples = tuple(judged.get(sample, sample) for sample in train.samples if sample in first or sample in judged)
    report("before", before, test)
    report("after", timed_teaching("exterior", "after", replace(train, samples=samples), options), test)


if __name__ == "__main__":
    main()
