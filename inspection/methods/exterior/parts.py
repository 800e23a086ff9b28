"""Stage one: the car's parts, one map each, so that a pixel can be both a wheelset and moving."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Self

import cv2
import numpy as np
import torch
from torch import nn
from torch.nn import functional

from inspection.findings import Finding
from inspection.geometry import Box, area, bounds, centre
from inspection.images import read_image
from inspection.labels.classes import HARMLESS, PART, class_key
from inspection.labels.masks import class_map
from inspection.lesson import Lesson
from inspection.networks import views
from inspection.networks.bank import Bank
from inspection.networks.runner import Runner
from inspection.networks.segmentation import SegmentationHead
from inspection.networks.training import seeded
from inspection.networks.trunk import Trunk, fitted
from inspection.references import places
from inspection.samples import Dataset, Sample

MOVING = "moving"
SIDE = 224  # of a tile, which spans the picture's shorter side
STRIDES = (8, 16)
VIEWS, STEPS = 400, 500
_SPECK = np.ones((3, 3), np.uint8)


def part_labels(dataset: Dataset) -> list[str]:
    """`moving`, every `part:` class, and the user's harmless classes that are drawn on a baseline, where nothing can
    have changed yet."""
    drawn = {region.label for sample in dataset.samples for region in sample.regions}
    on_baselines = {region.label for passes in places(dataset.samples) for region in passes[0].regions}
    return sorted(
        label
        for label in drawn
        if class_key(label) == MOVING
        or class_key(label).startswith(PART)
        or (label in on_baselines and not dataset.labels[label] and class_key(label) not in HARMLESS)
    )


class _Network(nn.Module):
    def __init__(self, parts: int, pretrained: bool) -> None:
        super().__init__()
        self.trunk = Trunk(STRIDES, (), pretrained)
        self.head = SegmentationHead(self.trunk.channels(0), parts)

    def forward(self, pixels: torch.Tensor) -> torch.Tensor:
        """(n, SIDE, SIDE, 3) uint8 -> (n, parts, SIDE / 8, SIDE / 8) logits."""
        return self.head(self.trunk(pixels))

    def loss(self, maps: list[torch.Tensor], targets: list[np.ndarray]) -> torch.Tensor:
        """Binary cross-entropy and soft IoU against (parts, SIDE / 8, SIDE / 8) shares of each cell."""
        logits, truth = self.head(maps).float(), torch.from_numpy(np.stack(targets)).to(maps[0].device)
        found = logits.sigmoid()
        shared = (found * truth).sum((0, 2, 3))
        overlap = (shared + 1) / ((found + truth).sum((0, 2, 3)) - shared + 1)
        return 3 * functional.binary_cross_entropy_with_logits(logits, truth) + 1 - overlap.mean()


class Parts:
    def __init__(self, labels: Sequence[str], device: str, pretrained: bool = False) -> None:
        self.labels = list(labels)
        self.network = _Network(len(labels), pretrained)
        self.runner = Runner(self.network, device)

    @classmethod
    def fit(cls, dataset: Dataset, labels: Sequence[str], lesson: Lesson) -> Self:
        generator = seeded(lesson)
        parts = cls(labels, lesson.device, pretrained=True)
        count = min(VIEWS, max(16, (lesson.steps or 2 * VIEWS) // 2))
        tiles = part_tiles(dataset, labels, count, generator)
        bank = Bank(parts.network.trunk, tiles, count, lesson, "Looking at parts")
        bank.teach(parts.network.head, parts.network.loss, lesson, STEPS, "Learning parts")
        parts.network.eval()
        return parts

    def find(self, pixels: np.ndarray, size: tuple[int, int]) -> list[Finding]:
        """The parts of a picture of this width and height, which `pixels` show at any resolution."""
        across, down = (max(1, round(side / min(size))) for side in size)
        small = fitted(pixels, (down * SIDE, across * SIDE))
        (logits,) = self.runner(np.stack([tile for row in np.vsplit(small, down) for tile in np.hsplit(row, across)]))
        layers = np.concatenate(list(logits), axis=1 if down > 1 else 2)
        return [part for label, layer in zip(self.labels, layers, strict=True) for part in outlined(label, layer, size)]


def outlined(label: str, logits: np.ndarray, size: tuple[int, int]) -> list[Finding]:
    """One part's (h, w) logits, covering a picture of this width and height -> each piece of it."""
    inside = cv2.morphologyEx((cv2.resize(logits, None, fx=4, fy=4) > 0).astype(np.uint8), cv2.MORPH_OPEN, _SPECK)
    scale = np.divide(size, inside.shape[::-1])
    contours = cv2.findContours(inside, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]
    outlines = [tuple(map(tuple, ((cv2.approxPolyDP(c, 1, True)[:, 0] + 0.5) * scale).tolist())) for c in contours]
    return [Finding(label, 0.0, bounds(points), False, outline=points) for points in outlines if len(points) >= 3]


def names_at(parts: Sequence[Finding], box: Box) -> list[str]:
    """The names of the parts at or beside this box's middle: the smallest first, and `moving` last."""
    holding = [
        part
        for part in parts
        if cv2.pointPolygonTest(np.array(part.outline, np.float32), centre(box), True) > -0.2 * area(box) ** 0.5
    ]
    holding.sort(key=lambda part: (part.label == MOVING, area(part.box)))
    return [
        part.label[len(PART) :].strip() if class_key(part.label).startswith(PART) else part.label for part in holding
    ]


def part_tiles(
    dataset: Dataset, labels: Sequence[str], count: int, generator: np.random.Generator
) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """`count` views (SIDE, SIDE, 3), each with its parts' shares (parts, SIDE / 8, SIDE / 8) of every cell."""
    # A picture with no part drawn on it is no evidence that it shows none.
    samples = [sample for sample in dataset.samples if any(region.label in labels for region in sample.regions)]
    for sample, share in views.allot(samples, count, generator):
        yield from _views(sample, labels, share, generator)


def _views(
    sample: Sample, labels: Sequence[str], count: int, generator: np.random.Generator
) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    def reduced(size: tuple[int, int]) -> tuple[int, int]:
        return round(size[0] * SIDE / min(size)), round(size[1] * SIDE / min(size))

    frame = read_image(sample.path, reduced)
    width, height = reduced(frame.size)
    pixels = fitted(frame.pixels, (height, width))
    layers = [class_map(replace(sample, mask=None), [label], frame.size, (height, width)) for label in labels]
    for _ in range(count):
        linear = np.diag(np.exp(generator.uniform(-0.15, 0.15, 2)) * (int(generator.choice([-1, 1])), 1))
        middle = [generator.uniform(0.4 * SIDE, side - 0.4 * SIDE) for side in (width, height)]
        matrix = np.column_stack([linear, SIDE / 2 - linear @ middle])
        view, *masks = (views.warped(array, (width, height), matrix, (SIDE, SIDE)) for array in (pixels, *layers))
        cells = [cv2.resize(mask.astype(np.float32), (SIDE // 8,) * 2, interpolation=cv2.INTER_AREA) for mask in masks]
        yield views.relit(view, generator), np.stack(cells)
