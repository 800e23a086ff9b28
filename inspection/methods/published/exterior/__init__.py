"""Wu Gengcai's three stages for a metro car's exterior: parts, a learnt comparison, and a classifier of pieces."""

from collections.abc import Iterator, Sequence
from typing import Self

import numpy as np
from torch import nn

from inspection.findings import Prediction, Reason
from inspection.frames import Frame
from inspection.geometry import Box
from inspection.lesson import Lesson
from inspection.methods import exterior
from inspection.methods.exterior import MOVING_PART, UNNAMED, Change, comparison, passes, pieces
from inspection.methods.exterior.alignment import LONGEST
from inspection.methods.exterior.crops import Crops
from inspection.methods.exterior.parts import part_labels
from inspection.methods.published.base import ON_OFF, Published
from inspection.methods.published.exterior.changes import Changes, cells, changed_pieces
from inspection.methods.published.exterior.classifier import Classifier
from inspection.methods.published.exterior.parts import PublishedParts
from inspection.networks.training import seeded
from inspection.samples import Dataset

UNCLASSIFIED = "other"  # every change, when stage three is off
FAINT = 0.2  # the chance of a fault from which a harmless piece is also kept as one, for a lower threshold


class PublishedExterior(Published):
    natural_threshold = 0.5
    switches = {"transformer": ON_OFF, "classifier": ON_OFF, "triplet": ON_OFF, "width": ("64", "32", "16", "8")}

    def build(self, pretrained: bool) -> nn.Module:
        self.names: list[str] = [UNNAMED, *self.settings["changes"]]
        parts, width = self.settings["parts"], self.number("width")
        if not {*self.names, *parts, MOVING_PART} <= set(self.labels) or not self.labels.get(UNCLASSIFIED):
            raise ValueError("its classes and its labels disagree")
        self.parts = PublishedParts(parts, width // 2, self.device) if parts else None
        self.changes = Changes(width // 2, self.is_on("transformer"), self.device)
        faults = [self.labels[name] for name in self.names[1:]]
        self.classifier = Classifier(faults, width, self.device) if self.is_on("classifier") else None
        stages = {
            "parts": self.parts and self.parts.segmenter,
            "changes": self.changes.network,
            "classifier": self.classifier and self.classifier.network,
        }
        return nn.ModuleDict({name: network for name, network in stages.items() if network})

    @classmethod
    def fit(cls, dataset: Dataset, lesson: Lesson) -> Self:
        names = part_labels(dataset)
        changes = exterior.change_labels(dataset, names)
        labels = dict.fromkeys([MOVING_PART, UNNAMED, *names], False) | changes
        method = cls.untaught(labels, {"changes": list(changes), "parts": names}, lesson)
        generator = seeded(lesson)
        crops = Crops(passes.pairs(dataset, list(changes), lesson, generator), changes, generator)
        if method.parts:
            method.parts.teach(dataset, lesson)
        method.changes.teach(crops, lesson)
        if method.classifier:
            method.classifier.teach(crops, method.changes, method.is_on("triplet"), lesson)
        return method

    def least_size(self, size: tuple[int, int]) -> tuple[int, int]:
        return comparison.working_size(size)

    def predict(self, frames: Sequence[Frame]) -> list[Prediction]:
        return [self._predict(frame) for frame in frames]

    def _predict(self, frame: Frame) -> Prediction:
        if max(frame.size) > LONGEST * min(frame.size):
            return Prediction(reason=Reason.TOO_LARGE)
        pixels = comparison.working_pixels(frame.pixels, frame.size)
        rank, reference = next(exterior.laid_references(frame, pixels), (None, None))
        if reference is None:
            return Prediction(reason=Reason.NO_REFERENCE)
        pair = np.concatenate([pixels, reference], axis=2)
        change = self.changes.find(pair)
        if not np.isfinite(change).all():
            raise FloatingPointError("The pair network gave a value that is not a number.")
        judged = list(self._judged(pair, change))
        heat = np.zeros_like(change)
        for _, score, box in sorted(judged, key=lambda piece: piece[1]):
            heat[cells(box)] = score * (change[cells(box)] > 0.5)
        changes = [
            whole for fault in (True, False) for whole in merged([p for p in judged if self.labels[p[0]] == fault])
        ]
        parts = self.parts.find(reference, frame.size) if self.parts else []
        findings = exterior.findings_of(changes, self.labels, parts, frame.size, reference.shape)
        return Prediction(findings, Reason.NO_REFERENCE if rank else None, heat=heat)

    def _judged(self, pair: np.ndarray, change: np.ndarray) -> Iterator[Change]:
        boxes = changed_pieces(change > 0.5)
        if not self.classifier:
            yield from ((UNCLASSIFIED, float(change[cells(box)].max()), box) for box in boxes)
            return
        faults = self.classifier.faults
        for box, chances in zip(boxes, self.classifier.chances(pair, boxes), strict=True):
            score = float(chances[faults].sum())
            if not score < FAINT:  # a score that is not a number must reach the scorer, which refuses it
                yield self.names[int(np.where(faults, chances, -1).argmax())], score, box
            if score < 0.5:
                yield self.names[int(np.where(faults, -1, chances).argmax())], score, box


def merged(judged: Sequence[Change]) -> list[Change]:
    """Pieces that touch become one change, with the label and score of the likeliest fault among them.

    Its box leaves out those that score less than half as much.
    """
    changes = []
    for group in pieces.touching([box for _, _, box in judged]):
        label, top, _ = max((judged[member] for member in group), key=lambda piece: piece[1])
        boxes: list[Box] = [judged[member][2] for member in group if top < 0.5 or not judged[member][1] < top / 2]
        changes.append((label, top, pieces.union(boxes)))
    return changes
