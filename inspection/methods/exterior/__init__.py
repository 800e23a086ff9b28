"""A car's roof, sides and underframe against its own clean passes: parts, comparison, then classification."""

from collections.abc import Iterator, Sequence
from itertools import islice
from typing import Any, Self

import numpy as np
import torch
from torch import nn

from inspection.findings import Finding, Prediction, Reason
from inspection.frames import Frame
from inspection.geometry import Box, area, overlap
from inspection.lesson import Lesson
from inspection.methods.base import Method
from inspection.methods.exterior import comparison, made_faults, passes, pieces
from inspection.methods.exterior.alignment import LONGEST, align
from inspection.methods.exterior.classifier import Classifier
from inspection.methods.exterior.parts import MOVING, Parts, names_at, part_labels
from inspection.networks.backbone import MOBILENET
from inspection.networks.spotter import STRIDE, peaks, spots
from inspection.networks.training import seeded
from inspection.samples import Dataset

MOVING_PART, UNNAMED = "moving part", "harmless change"
LEVELS = (0.5, 0.3, 0.2)  # probabilities at which a fault is outlined
RECENT_PASSES = 2
MOST_HARMLESS = 12  # findings for each square of the picture, the largest first

type Change = tuple[str, float, Box]  # label, probability of a fault, box in working pixels


class Exterior(Method):
    natural_threshold = 0.5

    def __init__(
        self, labels: dict[str, bool], settings: dict[str, Any], classifier: Classifier, parts: Parts | None
    ) -> None:
        self.labels, self.settings, self.classifier, self.parts = labels, settings, classifier, parts

    @classmethod
    def fit(cls, dataset: Dataset, lesson: Lesson) -> Self:
        names = part_labels(dataset)
        changes = change_labels(dataset, names)
        classifier = Classifier.fit(passes.pairs(dataset, list(changes), lesson, seeded(lesson)), changes, lesson)
        labels = dict.fromkeys([MOVING_PART, UNNAMED, *names], False) | changes
        settings = {
            "changes": list(changes),
            "prior": classifier.prior,
            "parts": names,
            "backbone": MOBILENET if names else None,
        }
        return cls(labels, settings, classifier, Parts.fit(dataset, names, lesson) if names else None)

    def weights(self) -> dict[str, torch.Tensor]:
        return self._networks().state_dict()

    @classmethod
    def restore(
        cls, weights: dict[str, torch.Tensor], labels: dict[str, bool], settings: dict[str, Any], device: str
    ) -> Self:
        classifier = Classifier({label: labels[label] for label in settings["changes"]}, settings["prior"], device)
        method = cls(labels, settings, classifier, Parts(settings["parts"], device) if settings["parts"] else None)
        method._networks().load_state_dict(weights)
        return method

    def least_size(self, size: tuple[int, int]) -> tuple[int, int]:
        return comparison.working_size(size)

    def predict(self, frames: Sequence[Frame]) -> list[Prediction]:
        return [self._predict(frame) for frame in frames]

    def _networks(self) -> nn.Module:
        return nn.ModuleDict(
            {"changes": self.classifier.network} | ({"parts": self.parts.network} if self.parts else {})
        )

    def _predict(self, frame: Frame) -> Prediction:
        if max(frame.size) > LONGEST * min(frame.size):
            return Prediction(reason=Reason.TOO_LARGE)
        pixels = comparison.working_pixels(frame.pixels, frame.size)
        usable = laid_references(frame, pixels)
        rank, baseline = next(usable, (None, None))
        if baseline is None:
            return Prediction(reason=Reason.NO_REFERENCE)
        logits = self.classifier.logits(pixels, baseline)
        recent = (other for _, other in islice(usable, RECENT_PASSES))
        odds = self.classifier.weighed(self.classifier.fault_odds(logits), pixels, baseline, recent)
        heat = 1 / (1 + np.exp(-odds))
        faults = self._faults(logits, heat)
        changed = comparison.difference(pixels, baseline) >= comparison.LEVEL
        changes = faults + self._harmless(logits, heat, changed, [box for _, score, box in faults if score >= 0.5])
        # A part that has gone missing is still to be seen on the baseline.
        parts = self.parts.find(baseline, frame.size) if self.parts else []
        findings = findings_of(changes, self.labels, parts, frame.size, pixels.shape)
        # Without the baseline a fault may have grown unseen, so the pass can alarm but is never clear.
        return Prediction(findings, Reason.NO_REFERENCE if rank else None, heat=heat)

    def _faults(self, logits: np.ndarray, heat: np.ndarray) -> list[Change]:
        found = peaks(heat, LEVELS)
        changes = []
        for group in pieces.touching([spot.box for spot in found]):
            top = max(found[member].score for member in group)
            members = [found[member] for member in group if found[member].score >= top / 2]
            votes = sum(logits[:, *spot.cells] @ heat[spot.cells] for spot in members)
            label = self.classifier.labels[np.where(self.classifier.faults, votes, -np.inf).argmax() - 1]
            changes.append((label, top, pieces.union([spot.box for spot in members])))
        return changes

    def _harmless(self, logits: np.ndarray, heat: np.ndarray, changed: np.ndarray, faults: list[Box]) -> list[Change]:
        """What the classifier can name, and then whatever else the comparison found."""
        best = logits.argmax(axis=0)
        changes: list[Change] = []
        for number, label in enumerate(self.classifier.labels, start=1):
            if not self.classifier.faults[number]:
                named = [spot for spot in spots(best == number, [1]) if len(spot.cells[0]) >= 6]
                changes += [(label, float(heat[spot.cells].mean()), spot.box) for spot in named]
        known = faults + [box for _, _, box in changes]
        most = round(MOST_HARMLESS * max(changed.shape) / min(changed.shape))
        for box in sorted(pieces.regions(changed), key=area, reverse=True)[:most]:
            if all(overlap(box, other) < 0.3 for other in known):
                x0, y0, x1, y1 = (int(edge) // STRIDE for edge in box)
                changes.append((UNNAMED, float(heat[y0 : y1 + 1, x0 : x1 + 1].mean()), box))
        return sorted(changes, key=lambda change: -area(change[2]))[:most]


def change_labels(dataset: Dataset, part_names: Sequence[str]) -> dict[str, bool]:
    """The faults that teaching draws, and every labelled class that is not a part."""
    drawn = {region.label for sample in dataset.samples for region in sample.regions} - set(part_names)
    return dict.fromkeys(made_faults.LABELS, True) | {label: dataset.labels[label] for label in sorted(drawn)}


def laid_references(frame: Frame, pixels: np.ndarray) -> Iterator[tuple[int, np.ndarray]]:
    """The references that fit, aligned only when asked for: the baseline as rank 0, then the newest first."""
    for rank, reference in enumerate([*frame.references[:1], *frame.references[:0:-1]]):
        aligned = align(pixels, reference.pixels)
        if aligned.usable:
            yield rank, aligned.pixels


def findings_of(
    changes: list[Change], labels: dict[str, bool], parts: list[Finding], size: tuple[int, int], shape: tuple[int, ...]
) -> list[Finding]:
    """Changes in a working picture of `shape`, named for their parts, and then the parts that have no fault."""
    scale = np.tile(np.divide(size, shape[1::-1]), 2)
    findings = []
    for label, score, working_box in changes:
        x0, y0, x1, y1 = np.minimum(working_box * scale, size * 2).tolist()
        box, fault = (x0, y0, x1, y1), labels[label]
        names = names_at(parts, box)
        label = MOVING_PART if label == UNNAMED and MOVING in names else label
        findings.append(Finding(label, score, box, fault, score if fault else 1 - score, part=(names or [""])[0]))
    faults = [finding.box for finding in findings if finding.fault and finding.score >= 0.5]
    return findings + [part for part in parts if not any(overlap(part.box, box) >= 0.5 for box in faults)]
