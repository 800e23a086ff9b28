"""Each task's own measures, as its paper reports them."""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from inspection.findings import Prediction, Threshold
from inspection.geometry import iou, overlap
from inspection.images import picture_size
from inspection.labels.classes import PART, class_key
from inspection.labels.masks import class_map
from inspection.metrics.detection import NOT_FOUND, confusion_table, detection_metrics
from inspection.metrics.segmentation import pixel_confusion, segmentation_metrics
from inspection.rates import rate
from inspection.samples import Dataset, Sample
from inspection.tasks import Task

type Results = Sequence[tuple[Sample, Prediction]]
_ON_THE_CHANGE = 0.25  # of the smaller box


def paper_metrics(
    task: Task, dataset: Dataset, results: Results, labels: Mapping[str, bool], threshold: Threshold
) -> dict[str, Any]:
    """`labels` are the model's. Bogies have none beyond the alarm rates that every task reports."""
    # A folder's name says what a picture holds, but not where.
    marked = [(sample, prediction) for sample, prediction in results if sample.regions or not sample.whole_label]
    if task in ("fastener", "pantograph"):
        return detection_metrics((sample.regions, prediction.findings) for sample, prediction in marked)
    if task == "trough":
        return _pixels(marked, labels, dataset)
    return _changes(marked) if task == "exterior" else {}


def _pixels(results: Results, labels: Mapping[str, bool], dataset: Dataset) -> dict[str, Any]:
    """A class that the model was never taught, and a picture it could not read, count as missed."""
    taught = set(map(class_key, labels))
    names = [*labels, *(name for name in dataset.labels if class_key(name) not in taught)]
    total = np.zeros((len(names) + 1, len(names) + 1), np.int64)
    for sample, prediction in results:
        size = prediction.size if all(prediction.size) else picture_size(sample.path)
        found = np.zeros((1, 1), np.uint8) if prediction.classes is None else prediction.classes
        total += pixel_confusion(class_map(sample, names, size), found, len(total))
    return segmentation_metrics(total, names)


def _is_change(label: str) -> bool:
    return class_key(label) != "moving" and not class_key(label).startswith(PART)


def _changes(results: Results) -> dict[str, Any]:
    """Each labelled change against the finding that fits it best."""
    pairs: Counter[tuple[str, str]] = Counter()
    for sample, prediction in results:
        for region in sample.regions:
            if _is_change(region.label):
                near = [
                    f
                    for f in prediction.findings
                    if _is_change(f.label) and overlap(f.box, region.box) >= _ON_THE_CHANGE
                ]
                fits = [iou(finding.box, region.box) for finding in near]
                pairs[region.label, near[int(np.argmax(fits))].label if near else NOT_FOUND] += 1
    found = sum(count for (_, label), count in pairs.items() if label != NOT_FOUND)
    right = sum(count for (truth, label), count in pairs.items() if class_key(truth) == class_key(label))
    return {
        "changes_found": rate(found, pairs.total()),
        "classification_accuracy": rate(right, found),
        "confusion": confusion_table(pairs),
    }
