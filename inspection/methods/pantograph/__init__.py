"""Finds the pantograph's head and calls it normal or arcing, having learnt from arcs drawn into arc-free frames."""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from typing import Any, Self

import numpy as np
import torch
from torch import nn

from inspection.arcing import ARCING, HEAD, HEAD_LOST
from inspection.findings import Finding, Prediction, Reason
from inspection.frames import Frame
from inspection.geometry import Box, corners
from inspection.lesson import Lesson, Progress
from inspection.methods.base import Method
from inspection.methods.pantograph import stills
from inspection.methods.pantograph.arcs import HEAD_WIDTH, Arcs, Flash
from inspection.methods.pantograph.head import SIDE, Heads
from inspection.networks.backbone import MOBILENET
from inspection.networks.training import seeded
from inspection.networks.trunk import input_shape
from inspection.samples import Dataset

DRAWN_STILLS = 150
LEAST_LIGHT = 0.3  # of the taught frames' usual brightness; in less, a head that is not seen may well be there


class Pantograph(Method):
    natural_threshold = 0.5

    def __init__(self, settings: dict[str, Any], heads: Heads, arcs: Arcs) -> None:
        self.labels = {settings["head"]: False, settings["arcing"]: True, HEAD_LOST: True}
        self.settings, self.heads, self.arcs = settings, heads, arcs

    @classmethod
    def fit(cls, dataset: Dataset, lesson: Lesson) -> Self:
        generator = seeded(lesson)
        own = stills.read_stills(dataset, lesson, generator)
        drawn = stills.drawn_stills(min(DRAWN_STILLS, 1 + (lesson.steps or 10**6) // 8), generator)
        heads = Heads.fit(own + drawn, input_shape(own[0].pixels.shape[1::-1], SIDE), lesson)
        headed = []
        for done, still in enumerate(own, start=1):
            if still.head:
                headed.append(still)
            elif not still.labelled and (found := heads.find([still.pixels])[0]):
                headed.append(still.with_head(found[0]))
            lesson.report(Progress("Finding heads", done, len(own)))
        faults = [region for sample in dataset.samples for region in sample.regions if dataset.labels[region.label]]
        usual_width, (head, arcing) = stills.head_width(dataset), class_names(dataset)
        settings = {
            "head": head,
            "arcing": arcing,
            "arcing_boxes_head": 2 * sum(stills.is_head(region.box, usual_width) for region in faults) > len(faults),
            "head_share": float(np.median([(s.head[2] - s.head[0]) / s.pixels.shape[1] for s in own if s.head])),
            "least_light": least_light(own),
            "shape": list(heads.shape),
            "backbone": MOBILENET,
        }
        return cls(settings, heads, Arcs.fit(headed + drawn, lesson))

    def weights(self) -> dict[str, torch.Tensor]:
        return self._networks().state_dict()

    @classmethod
    def restore(
        cls, weights: dict[str, torch.Tensor], labels: dict[str, bool], settings: dict[str, Any], device: str
    ) -> Self:
        method = cls(settings, Heads(tuple(settings["shape"]), device), Arcs(device))
        method._networks().load_state_dict(weights)
        return method

    def least_size(self, size: tuple[int, int]) -> tuple[int, int]:
        scale = min(1.0, 1.2 * HEAD_WIDTH / (self.settings["head_share"] * size[0]))
        return math.ceil(size[0] * scale), math.ceil(size[1] * scale)

    def predict(self, frames: Sequence[Frame]) -> list[Prediction]:
        heads = self.heads.find([frame.pixels for frame in frames])
        headed = [(frame.pixels, head[0]) for frame, head in zip(frames, heads, strict=True) if head]
        flashes = iter(self.arcs.on_heads(*zip(*headed, strict=True)) if headed else [])
        return [
            self._with_head(frame, *head, next(flashes)) if head else self._headless(frame)
            for frame, head in zip(frames, heads, strict=True)
        ]

    def _networks(self) -> nn.Module:
        return nn.ModuleDict({"head": self.heads.network, "arcs": self.arcs.network})

    def _with_head(self, frame: Frame, head: Box, quality: float, flashes: list[Flash]) -> Prediction:
        """An arc is boxed as the teaching labels box theirs: the flash alone, or the head with the flash outlined."""
        arcs = self._arcs(frame, flashes)
        normal = Finding(self.settings["head"], arcs[0].score, in_original(head, frame), False, quality)
        if not self.settings["arcing_boxes_head"]:
            return Prediction([*arcs, normal])
        arcing = replace(arcs[0], box=normal.box, outline=corners(arcs[0].box))
        return Prediction([arcing] if arcing.score >= 0.5 else [arcing, normal])

    def _arcs(self, frame: Frame, flashes: list[Flash]) -> list[Finding]:
        return [Finding(self.settings["arcing"], f.score, in_original(f.box, frame), True, f.score) for f in flashes]

    def _headless(self, frame: Frame) -> Prediction:
        head_width = self.settings["head_share"] * frame.pixels.shape[1]
        findings = self._arcs(frame, self.arcs.anywhere(frame.pixels, head_width))
        return without_head(frame, findings, self.settings["least_light"])


def without_head(frame: Frame, findings: list[Finding], least_light: float) -> Prediction:
    if stills.brightness(frame.pixels) < least_light:
        return Prediction(findings, Reason.TOO_DARK)
    lost = [] if frame.time is None else [Finding(HEAD_LOST, 1.0, (0, 0, *frame.size))]
    return Prediction(findings + lost, Reason.PART_NOT_FOUND)


def least_light(taught: Sequence[stills.Still]) -> float:
    return LEAST_LIGHT * float(np.median([stills.brightness(still.pixels) for still in taught]))


def class_names(dataset: Dataset) -> tuple[str, str]:
    """The user's own names for a normal head and for arcing."""
    names = [region.label for sample in dataset.samples for region in sample.regions]
    harmless, faults = ([name for name in names if dataset.labels[name] == fault] for fault in (False, True))
    return _commonest(harmless, HEAD), _commonest(faults, ARCING)


def _commonest(names: list[str], otherwise: str) -> str:
    return Counter(names).most_common(1)[0][0] if names else otherwise


def in_original(box: Box, frame: Frame) -> Box:
    scale = np.tile(np.divide(frame.size, frame.pixels.shape[1::-1]), 2)
    x0, y0, x1, y1 = (scale * box).clip(0, frame.size * 2).tolist()
    return x0, y0, x1, y1
