"""Feng Qingsheng and others' MobileNet-SSD, which boxes the pantograph's head as normal or as arcing."""

from collections.abc import Sequence
from typing import Self

import numpy as np
import torch
from torch import nn

from inspection.arcing import HEAD_LOST
from inspection.findings import Finding, Prediction
from inspection.frames import Frame
from inspection.geometry import Box
from inspection.lesson import Lesson
from inspection.methods.pantograph import class_names, least_light, without_head
from inspection.methods.pantograph.lights import add_arc
from inspection.methods.pantograph.stills import Still, read_stills
from inspection.methods.published.base import ON_OFF, Published, batch_of
from inspection.methods.published.pantograph.augmentation import View, augmented
from inspection.methods.published.pantograph.network import ARCING, NORMAL, Detector
from inspection.networks.backbone import MOBILENET
from inspection.networks.training import seeded, train, warm_cosine
from inspection.networks.trunk import fitted
from inspection.networks.views import backdrop
from inspection.samples import Dataset, Region

STEPS, RATE, DECAY, CLIP = 10_000, 2e-3, 6e-4, 10.0
FOUND = 0.3  # a head that is torn between the two classes is sure of neither
HEADLESS = 0.15  # of the views; shown none, it would see a head in its usual place whatever was there
ENOUGH_ARCS = 50  # arcing pictures; with fewer, arcs are drawn into arc-free ones to make up the share

type Batch = tuple[torch.Tensor, list[dict[str, torch.Tensor]]]


class PublishedPantograph(Published):
    natural_threshold = 0.5
    switches = {
        "batch_norm": ON_OFF,
        "receptive_field": ON_OFF,
        "augment": ON_OFF,
        "finetune": ON_OFF,
        "size": ("300", "224", "160", "128", "96"),
        "batch": ("16", "32", "8", "4"),
        "optimiser": ("sgd", "adam"),
    }
    network: Detector

    def build(self, pretrained: bool) -> nn.Module:
        expected = {self.settings["head"]: False, self.settings["arcing"]: True, HEAD_LOST: True}
        if self.labels != expected or not 0 <= self.settings["least_light"] <= 255:
            raise ValueError("its labels or its least light are out of range")
        batch_norm, receptive_field, finetune = map(self.is_on, ("batch_norm", "receptive_field", "finetune"))
        return Detector(self.number("size"), batch_norm, receptive_field, finetune, pretrained)

    @classmethod
    def fit(cls, dataset: Dataset, lesson: Lesson) -> Self:
        stills, (head, arcing) = read_stills(dataset, lesson, seeded(lesson)), class_names(dataset)
        settings = {"backbone": MOBILENET, "head": head, "arcing": arcing, "least_light": least_light(stills)}
        method = cls.untaught({head: False, arcing: True, HEAD_LOST: True}, settings, lesson)
        network, labelled = method.network, [still for still in stills if still.labelled]
        objective = method.descent(
            network,
            lambda batch: torch.stack([*network(*batch).values()]).sum(),
            RATE,
            DECAY,
            warm_cosine,
            CLIP,
            network.backbone.mobilenet,
        )
        train(network, lambda rng: method._draw(labelled, rng), [objective], lesson, STEPS, "Learning heads and arcs")
        return method

    def _draw(self, stills: Sequence[Still], rng: np.random.Generator) -> Batch:
        """Half of a batch is arcing."""
        arcing, calm = ([still for still in stills if bool(still.arcing) == wanted] for wanted in (True, False))
        real = max(0.5, len(arcing) / ENOUGH_ARCS) if arcing else 0
        pictures, targets = [], []
        for row in range(self.number("batch")):
            wanted = row % 2 == 1
            choices = arcing if not calm or (wanted and rng.random() < real) else calm
            still = choices[rng.integers(len(choices))]
            pixels, box = self._view(still, wanted and not still.arcing, rng)
            boxes = torch.tensor([box] if box else [], dtype=torch.float32, device=self.device).reshape(-1, 4)
            label = ARCING if still.arcing or wanted else NORMAL
            pictures.append(pixels)
            targets.append({"boxes": boxes, "labels": torch.full((len(boxes),), label, device=self.device)})
        return self._inputs(pictures), targets

    def _view(self, still: Still, drawn_arc: bool, rng: np.random.Generator) -> View:
        side, (height, width) = self.number("size"), still.pixels.shape[:2]
        pixels, box = (
            fitted(still.pixels, (side, side)),
            still.head and _scaled(still.head, side / width, side / height),
        )
        if box and rng.random() < HEADLESS:
            pixels, box = _without(pixels, box, rng), None
        if box and drawn_arc:
            length = box[2] - box[0]
            contact = box[0] + length * rng.uniform(0.2, 0.8), box[1] + length * rng.uniform(0, 0.05)
            add_arc(pixels, contact, max(1.0, length * rng.uniform(0.012, 0.06)), rng)
        return augmented(pixels, box, rng) if self.is_on("augment") else (pixels, box)

    def _inputs(self, pictures: Sequence[np.ndarray]) -> torch.Tensor:
        """Each (side, side, 3) uint8 -> (n, 3, side, side) from 0 to 1."""
        return batch_of(pictures, self.device).permute(0, 3, 1, 2) / 255

    def least_size(self, size: tuple[int, int]) -> tuple[int, int]:
        return self.number("size"), self.number("size")

    @torch.inference_mode()
    def predict(self, frames: Sequence[Frame]) -> list[Prediction]:
        found = self.network(self._inputs([fitted(frame.pixels, self.least_size(frame.size)) for frame in frames]))
        return [self._prediction(frame, own) for frame, own in zip(frames, found, strict=True)]

    def _prediction(self, frame: Frame, found: dict[str, torch.Tensor]) -> Prediction:
        across, down = (length / self.number("size") for length in frame.size)
        findings = [
            Finding(self.settings["arcing"], score, _scaled(box, across, down), True, score)
            if label == ARCING
            else Finding(self.settings["head"], 0.0, _scaled(box, across, down), False, score)
            for box, score, label in zip(*(found[key].tolist() for key in ("boxes", "scores", "labels")), strict=True)
            if label == ARCING or score >= FOUND
        ]
        if any(finding.confidence >= FOUND for finding in findings):
            return Prediction(findings)
        return without_head(frame, findings, self.settings["least_light"])


def _scaled(box: Box, across: float, down: float) -> Box:
    return box[0] * across, box[1] * down, box[2] * across, box[3] * down


def _without(pixels: np.ndarray, head: Box, rng: np.random.Generator) -> np.ndarray:
    """(side, side, 3) with other scenery over the head, and over a little or all of what surrounds it."""
    side = len(pixels)
    x0, y0, x1, y1 = (head + side * rng.random() ** 3 * np.array([-1, -1, 1, 1])).clip(0).round().astype(int)
    pixels[y0:y1, x0:x1] = backdrop(pixels, (side, side), [Region("", head)], (side, side), rng)[y0:y1, x0:x1]
    return pixels
