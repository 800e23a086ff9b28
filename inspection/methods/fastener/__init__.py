"""Rail fasteners: locate each one, read its state and outline, and notice one that is unusual or not there."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import asdict, replace
from functools import cached_property
from typing import Self

import numpy as np
from torch import nn

from inspection.errors import InputError
from inspection.findings import Finding, Prediction, Reason
from inspection.frames import Frame
from inspection.geometry import Box
from inspection.images import picture_size
from inspection.labels.classes import is_part
from inspection.lesson import Lesson
from inspection.methods.base import OneNetwork
from inspection.methods.fastener import states
from inspection.methods.fastener.candidates import candidates
from inspection.methods.fastener.layout import Layout, learn_layouts
from inspection.methods.fastener.locating import Locator, choose_side, size_shares
from inspection.metrics.detection import SURE
from inspection.networks.backbone import DINO, MOBILENET
from inspection.networks.detection import Detection
from inspection.networks.runner import Runner
from inspection.networks.training import seeded
from inspection.networks.trunk import Trunk, by_shape
from inspection.samples import Dataset, Region, Sample

UNUSUAL = "unusual"
NOT_FOUND = "expected, not found"
BLOCKS = (6, 12)
FIRM = 0.7  # the confidence from which a fastener says where its neighbours should be
GAP_SCORE = 0.9


class Fastener(OneNetwork):
    natural_threshold = 0.5

    def build(self, pretrained: bool) -> nn.Module:
        settings = self.settings
        self.names: list[str] = settings["classes"]
        self.faults = np.array([self.labels[name] for name in self.names])
        self.layouts = [Layout(**layout) for layout in settings["layouts"]]
        trunk = Trunk((4, 8, 16), BLOCKS, pretrained)
        self.locator = Locator(trunk, len(self.names), settings["side"])
        self.reader = states.StateReader(trunk, len(self.names), settings["outlines"], settings["tokens"]).eval()
        # Both stages stand on one trunk, which is stored once.
        parts = {f"reader_{name}": part for name, part in self.reader.named_children() if name != "trunk"}
        return nn.ModuleDict({"locator": self.locator, **parts})

    @classmethod
    def fit(cls, dataset: Dataset, lesson: Lesson) -> Self:
        samples = boxed_samples(dataset)
        regions = [region for sample in samples for region in sample.regions]
        taught = {name: dataset.labels[name] for name in sorted({region.label for region in regions})}
        pictures = [
            (_shares([r.box for r in s.regions], picture_size(s.path)), [r.label for r in s.regions]) for s in samples
        ]
        settings = {
            "backbones": [MOBILENET, DINO],
            "classes": list(taught),
            "side": choose_side(samples),
            "usual_share": float(np.median(size_shares(samples))),
            "tokens": states.choose_tokens(len(regions) / len(samples)),
            "outlines": any(region.outline for region in regions),
            "layouts": [asdict(layout) for layout in learn_layouts(pictures)],
            "always_present": always_present(samples, taught),
        }
        seeded(lesson)
        method = cls({UNUSUAL: True, NOT_FOUND: True, **dataset.labels}, settings, lesson.device, pretrained=True)
        method.locator.teach(samples, method.names, lesson)
        method.reader.teach(samples, taught, lesson)
        return method

    def least_size(self, size: tuple[int, int]) -> tuple[int, int]:
        """The second stage wants half as much detail again as the first."""
        scale = min(1.0, 1.5 * self.locator.side / math.sqrt(math.prod(size)))
        return math.ceil(size[0] * scale), math.ceil(size[1] * scale)

    @cached_property
    def _runners(self) -> tuple[Runner, Runner]:
        return Runner(self.locator, self.device), Runner(self.reader, self.device)

    def predict(self, frames: Sequence[Frame]) -> list[Prediction]:
        locate, read = self._runners
        found = candidates(locate, frames, self.locator.side, self.settings["usual_share"])
        crops = [states.cut(frame, box) for frame, each in zip(frames, found, strict=True) for box, _ in each]
        readings = iter(by_shape(read, crops))
        return [
            self._prediction(frame, [self._judge(*one, rank == 0, *next(readings)) for rank, one in enumerate(each)])
            for frame, each in zip(frames, found, strict=True)
        ]

    def _judge(
        self,
        box: Box,
        detection: Detection,
        best: bool,
        logits: np.ndarray,
        unusual: np.ndarray,
        inside: np.ndarray | None = None,
    ) -> tuple[str, list[Finding]]:
        """The taught class that an object is nearest to, and its findings, of which the first is the verdict.

        A sound fastener also gets a fault finding of low confidence, so that a lower threshold can be replayed.
        """
        there = _presence(detection.quality, float(np.logaddexp.reduce(logits[:-1]) - logits[-1]), best)
        evidence = logits[:-1] + 0.3 * np.log(detection.classes + 1e-3)
        chances = np.exp(evidence - np.logaddexp.reduce(evidence))
        outline = () if inside is None else states.outline(inside, box)
        # Doubt that anything is there weakens a fault, but a fastener that counts as found keeps its full score.
        weight = 1.0 if there >= SURE else there
        fault, sound = (self.names[int((chances * side).argmax())] for side in (self.faults, ~self.faults))
        faulty = float(chances[self.faults].sum())
        if faulty >= 0.5:
            return fault, [Finding(fault, weight * faulty, box, True, there, outline)]
        strange = float(unusual) if is_part(sound, False) else 0.0
        label, score = (UNUSUAL, strange) if strange >= faulty else (fault, faulty)
        if score >= 0.5:
            return sound, [Finding(label, weight * score, box, True, there, outline)]
        doubt = Finding(label, weight * score, box, True, there * score, outline)
        return sound, [Finding(sound, weight * score, box, False, there, outline), doubt]

    def _prediction(self, frame: Frame, objects: Sequence[tuple[str, list[Finding]]]) -> Prediction:
        findings = [finding for _, each in objects for finding in each if finding.fault or finding.confidence >= SURE]
        located = [(name, verdict) for name, (verdict, *_) in objects if verdict.confidence >= SURE]
        for layout in self.layouts:
            own = [verdict for name, verdict in located if name in layout.labels]
            firm = np.array([verdict.confidence >= FIRM for verdict in own], bool)
            gaps = layout.gaps(_shares([verdict.box for verdict in own], frame.size), firm)
            boxes = (gaps * np.tile(frame.size, 2)).tolist()
            findings += [Finding(NOT_FOUND, GAP_SCORE, tuple(box), confidence=0.0) for box in boxes]
        return Prediction(findings, Reason.PART_NOT_FOUND if self.settings["always_present"] and not located else None)


def _presence(quality: float, objectness: float, best: bool) -> float:
    """The chance that an object is there. The close look may sway the first stage's doubts but not its certainties,
    because a fastener in a state nobody taught can look like no fastener at all."""
    odds = math.log(quality / max(1 - quality, 1e-3)) + min(max(0.7 * (objectness - 1.5), -0.3), 3.0 if best else 1.0)
    return 1 / (1 + math.exp(-odds))


def _shares(boxes: Sequence[Box], size: tuple[int, int]) -> np.ndarray:
    return np.reshape(boxes, (-1, 4)) / np.tile(size, 2)


def always_present(samples: Sequence[Sample], labels: Mapping[str, bool]) -> bool:
    """Must a frame show something? Not where the classes are marks on a rail and clean pictures were taught too."""
    return any(is_part(name, fault) for name, fault in labels.items()) or all(sample.regions for sample in samples)


def boxed_samples(dataset: Dataset) -> list[Sample]:
    """The pictures in which every object is marked. Folders of close-ups, with no marks at all, are one object each."""
    if any(sample.regions for sample in dataset.samples):
        return [s for s in dataset.samples if s.regions or (s.labelled and not s.whole_label)]
    samples = [
        replace(sample, regions=(Region(sample.whole_label, (0, 0, *picture_size(sample.path))),))
        for sample in dataset.samples
        if sample.whole_label
    ]
    if not samples:
        raise InputError("No picture has a labelled fastener. Box or outline them in LabelMe, LabelImg or the like.")
    return samples
