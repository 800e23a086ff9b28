"""The second stage: looks at each fastener closely, at one size, for its state and its outline."""

import math
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

import cv2
import numpy as np
import torch
from torch import nn
from torch.nn import functional

from inspection.frames import Frame
from inspection.geometry import Box, Outline, area, iou
from inspection.images import read_image
from inspection.labels.masks import filled, trace
from inspection.lesson import Lesson
from inspection.methods.fastener.novelty import Novelty
from inspection.networks.bank import Bank
from inspection.networks.segmentation import UNKNOWN, SegmentationHead
from inspection.networks.training import seeded
from inspection.networks.trunk import Trunk
from inspection.networks.views import moved, placement, relit, spread, warped
from inspection.samples import Region, Sample

STEPS = 500
CROP = 128  # pixels a side
CONTEXT = 1.36  # the crop's side as a multiple of the box's, which leaves a margin of about one token
MOST_CROPS = 1200
_MASK = CROP // 2
_HIDDEN = 128


@dataclass(frozen=True)
class Crop:
    state: int  # a class's number; one past the last for a crop of no object
    group: str
    mask: np.ndarray  # (_MASK, _MASK) uint8


def choose_tokens(objects_a_frame: float) -> int:
    """Where there are many, each is small, and a coarser look loses nothing."""
    return 64 if objects_a_frame <= 5 else 36


class StateReader(nn.Module):
    def __init__(self, trunk: Trunk, classes: int, outlines: bool, tokens: int) -> None:
        super().__init__()
        self.trunk, self.tokens = trunk, tokens
        fine, coarse, _, meaning = trunk.channels(tokens)
        self.head = _StateHead(meaning, classes + 1)
        self.outliner = SegmentationHead([fine, coarse, meaning], 2) if outlines else None
        self.novelty = Novelty(meaning)

    def features(self, crops: torch.Tensor) -> list[torch.Tensor]:
        """(n, CROP, CROP, 3) uint8 -> the maps that the heads need; the last is DINOv2's."""
        fine, coarse, _, meaning = self.trunk(crops, self.tokens)
        return [fine, coarse, meaning] if self.outliner else [meaning]

    def forward(self, crops: torch.Tensor) -> list[torch.Tensor]:
        """-> (n, classes + 1) logits, (n,) evidence of being unusual and, with outlines, (n, h, w) logits of inside."""
        maps = self.features(crops)
        outputs = [self.head(maps[-1]), self.novelty(maps[-1])]
        if self.outliner:
            logits = self.outliner(maps)
            outputs.append(logits[:, 1] - logits[:, 0])
        return outputs

    def teach(self, samples: Sequence[Sample], labels: Mapping[str, bool], lesson: Lesson) -> None:
        """`labels` are the taught classes, in the order of their numbers."""
        generator = seeded(lesson)
        count = min(2 * max(lesson.steps or MOST_CROPS, 16), MOST_CROPS)
        bank = Bank(
            self.features, _crops(samples, list(labels), count, generator), count, lesson, "Studying the states"
        )

        def naming(maps: list[torch.Tensor], crops: list[Crop]) -> torch.Tensor:
            states = torch.tensor([crop.state for crop in crops], device=lesson.device)
            return functional.cross_entropy(self.head(maps[-1]), states, label_smoothing=0.02)

        bank.teach(self.head, naming, lesson, STEPS, "Learning the states", batch_size=24)
        if outliner := self.outliner:
            rows = [row for row, crop in enumerate(bank.targets) if crop.mask[0, 0] != UNKNOWN] or None

            def outlining(maps: list[torch.Tensor], crops: list[Crop]) -> torch.Tensor:
                return outliner.loss(maps, [crop.mask for crop in crops])

            bank.teach(outliner, outlining, lesson, STEPS, "Learning the outlines", rows=rows)
        faults = [*labels.values(), True]
        sound = [row for row, crop in enumerate(bank.targets) if not faults[crop.state]]
        groups = [bank.targets[row].group for row in sound]
        self.novelty.learn(bank.maps[-1][sound].permute(0, 3, 1, 2), groups, any(labels.values()))


class _StateHead(nn.Module):
    """Pools over the crop by the mean, for what it is, and by the maximum, for a small flaw anywhere in it."""

    def __init__(self, channels: int, classes: int) -> None:
        super().__init__()
        self.tokens = nn.Sequential(
            nn.Dropout2d(0.25), nn.Conv2d(channels, _HIDDEN, 1), nn.BatchNorm2d(_HIDDEN), nn.GELU()
        )
        self.output = nn.Sequential(nn.Dropout(0.2), nn.Linear(2 * _HIDDEN, classes))

    def forward(self, meaning: torch.Tensor) -> torch.Tensor:
        """(n, channels, h, w) -> (n, classes) logits."""
        hidden = self.tokens(meaning)
        return self.output(torch.cat([hidden[:, :, 1:-1, 1:-1].mean((2, 3)), hidden.amax((2, 3))], 1))


def surroundings(box: Box) -> tuple[np.ndarray, np.ndarray]:
    """The top left corner and the size of a box's crop."""
    size = np.maximum(np.subtract(box[2:], box[:2]), 1) * CONTEXT
    return np.add(box[:2], box[2:]) / 2 - size / 2, size


def cut(frame: Frame, box: Box) -> np.ndarray:
    """(CROP, CROP, 3) uint8."""
    corner, size = surroundings(box)
    return _sampled(frame, np.column_stack([np.diag(CROP / size), -corner * CROP / size]), box)


def _sampled(frame: Frame, matrix: np.ndarray, box: Box) -> np.ndarray:
    """Warps only the box's neighbourhood, so that shrinking it smoothly does not cost a whole frame."""
    corner, size = surroundings(box)
    scale = np.divide(frame.pixels.shape[1::-1], frame.size)
    limit = np.array(frame.pixels.shape[1::-1])
    low = np.clip((corner - size / 3) * scale, 0, limit - 1).astype(int)
    high = np.clip(np.ceil((corner + size * 4 / 3) * scale), low + 1, limit).astype(int)
    local = np.column_stack([matrix[:, :2], moved(low / scale, matrix)])
    return warped(frame.pixels[low[1] : high[1], low[0] : high[0]], tuple((high - low) / scale), local, (CROP, CROP))


def outline(inside: np.ndarray, box: Box) -> Outline:
    """(h, w) logits over the box's crop -> the largest piece's outline in the picture's pixels."""
    corner, size = surroundings(box)
    pieces = [np.array(piece, np.float32) for piece in trace(cv2.resize(inside, (CROP, CROP)) > 0)]
    if not pieces:
        return ()
    points = cv2.approxPolyDP(max(pieces, key=cv2.contourArea), 1.0, True)[:, 0] * size / CROP + corner
    return tuple(map(tuple, points.clip(box[:2], box[2:]).round(1).tolist())) if len(points) >= 3 else ()


def _crops(
    samples: Sequence[Sample], names: Sequence[str], count: int, generator: np.random.Generator
) -> Iterator[tuple[np.ndarray, Crop]]:
    """Rare states get more than their share, and a fifth of the crops show no object."""
    objects = [(sample, region) for sample in samples for region in sample.regions]
    totals = Counter(region.label for _, region in objects)
    shares = spread(np.array([totals[region.label] ** -0.6 for _, region in objects]), count, generator)
    frame, path = None, None
    for (sample, region), share in zip(objects, shares, strict=True):
        for _ in range(share):
            if frame is None or path != sample.path:
                frame, path = read_image(sample.path), sample.path
            empty = _empty_box(region.box, sample.regions, frame.size, generator) if generator.random() < 0.2 else None
            box = empty or region.box
            corner, size = surroundings(box)
            zoom, degrees = math.exp(generator.uniform(-0.15, 0.12)), generator.normal(0, 6)
            matrix = placement(tuple(size), (CROP, CROP), generator, zoom, degrees, 0.05, generator.random() < 0.12)
            matrix[:, 2] -= matrix[:, :2] @ corner
            mask = np.full((_MASK, _MASK), UNKNOWN, np.uint8)
            if region.outline and not empty:
                mask[:] = filled(moved(np.array(region.outline), matrix) * _MASK / CROP, (_MASK, _MASK))
            state = len(names) if empty else names.index(region.label)
            yield relit(_sampled(frame, matrix, box), generator), Crop(state, sample.group, mask)


def _empty_box(
    like: Box, regions: Sequence[Region], size: tuple[int, int], generator: np.random.Generator
) -> Box | None:
    """A box of about this one's size that shows little of any object of that size."""
    for _ in range(20):
        extent = np.minimum(
            np.subtract(like[2:], like[:2]) * generator.uniform(0.35, 1.3) * generator.uniform(0.8, 1.2, 2), size
        )
        near = np.add(like[:2], generator.normal(0, 1.5, 2) * extent)
        x, y = np.clip(near if generator.random() < 0.5 else generator.random(2) * size, 0, size - extent)
        box = (x, y, x + extent[0], y + extent[1])
        if area(box) and all(iou(box, region.box) < 0.15 for region in regions):
            return box
    return None
