"""How well boxes were found and named."""

from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from inspection.findings import Finding
from inspection.geometry import iou
from inspection.labels.classes import class_key
from inspection.rates import rate
from inspection.samples import Region

type Picture = tuple[Sequence[Region], Sequence[Finding]]  # what was labelled, and what was found

LOCATED_IOU = 0.5
SURE = 0.5  # the confidence from which a finding claims that something is there
NOT_FOUND = "(not found)"
NOTHING = "(nothing)"


def match(regions: Sequence[Region], findings: Sequence[Finding]) -> list[int | None]:
    """For each finding, its region's index. The surest chooses first, and a region is chosen only once."""
    free = set(range(len(regions)))
    matches: list[int | None] = [None] * len(findings)
    for index in sorted(range(len(findings)), key=lambda index: -findings[index].confidence):
        overlaps = {candidate: iou(regions[candidate].box, findings[index].box) for candidate in sorted(free)}
        best = max(overlaps, key=overlaps.__getitem__, default=None)
        if best is not None and overlaps[best] >= LOCATED_IOU:
            matches[index] = best
            free.remove(best)
    return matches


def average_precision(pictures: Sequence[Picture], label: str) -> float:
    """The area under the precision-recall curve's envelope, over all points (Pascal VOC from 2010)."""
    ranked, total = [], 0
    for all_regions, all_findings in pictures:
        regions = [region for region in all_regions if class_key(region.label) == class_key(label)]
        findings = [finding for finding in all_findings if class_key(finding.label) == class_key(label)]
        total += len(regions)
        ranked += [(-f.confidence, m is not None) for f, m in zip(findings, match(regions, findings), strict=True)]
    hits = np.array([hit for _, hit in sorted(ranked)], bool)  # among equals the false ones come first
    precision = hits.cumsum() / np.arange(1, len(hits) + 1)
    return float(np.maximum.accumulate(precision[::-1])[::-1][hits].sum() / total)


def detection_metrics(labelled: Iterable[Picture]) -> dict[str, Any]:
    """Localisation is located / all, whatever the class; classification is rightly named / located.

    `confusion[labelled class][found class]` counts objects.
    """
    pictures = list(labelled)
    names = {class_key(region.label): region.label for regions, _ in pictures for region in regions}
    pairs: Counter[tuple[str, str]] = Counter()
    for regions, findings in pictures:
        sure = [finding for finding in findings if finding.confidence >= SURE]
        matches = match(regions, sure)
        for finding, index in zip(sure, matches, strict=True):
            truth = NOTHING if index is None else names[class_key(regions[index].label)]
            pairs[truth, names.get(class_key(finding.label), finding.label)] += 1
        pairs.update((names[class_key(r.label)], NOT_FOUND) for index, r in enumerate(regions) if index not in matches)
    objects = sum(len(regions) for regions, _ in pictures)
    located = objects - sum(count for (_, found), count in pairs.items() if found == NOT_FOUND)
    right = sum(count for (truth, found), count in pairs.items() if truth == found)
    precisions = {label: average_precision(pictures, label) for label in sorted(names.values())}
    confusion = confusion_table(pairs)
    return {
        "localisation_accuracy": rate(located, objects),
        "classification_accuracy": rate(right, located),
        "spurious": sum(confusion.get(NOTHING, {}).values()),
        "map50": sum(precisions.values()) / len(precisions) if precisions else None,
        "ap50": precisions,
        "confusion": confusion,
    }


def confusion_table(pairs: Counter[tuple[str, str]]) -> dict[str, dict[str, int]]:
    """Counts of (labelled, found) -> `table[labelled][found]`."""
    table: dict[str, dict[str, int]] = {}
    for (truth, found), count in sorted(pairs.items()):
        table.setdefault(truth, {})[found] = count
    return table
