"""The first stage: finds the fasteners in a whole frame."""

import math
from collections.abc import Iterator, Sequence

import numpy as np
import torch
from torch import nn

from inspection.geometry import area, corners
from inspection.images import picture_size, read_image
from inspection.lesson import Lesson
from inspection.networks.bank import Bank
from inspection.networks.detection import Boxes, DetectionHead
from inspection.networks.training import seeded
from inspection.networks.trunk import GRID, Shape, Trunk, input_shape, resized
from inspection.networks.views import allot, backdrop, moved, placement, relit, usual_size, warped
from inspection.samples import Region, Sample

STEPS = 1100
MOST_VIEWS = 700
SMALL_OBJECT = 36  # pixels a side that the smaller objects are given
LEAST_SIDE, MOST_SIDE = 224, 640
WINDOW = 256  # pixels a side of a view that one training step sees
TOKENS = 196
_VIEW_PIXELS = 200_000_000  # in all views together


def size_shares(samples: Sequence[Sample]) -> np.ndarray:
    """Each object's side as a share of its picture's, taking both as squares."""
    boxed = [sample for sample in samples if sample.regions][:500]
    return np.sqrt([area(r.box) / math.prod(picture_size(sample.path)) for sample in boxed for r in sample.regions])


def choose_side(samples: Sequence[Sample]) -> int:
    """The input's size, as the side of a square of its area."""
    return round(min(max(SMALL_OBJECT / np.percentile(size_shares(samples), 20), LEAST_SIDE), MOST_SIDE))


class Locator(nn.Module):
    def __init__(self, trunk: Trunk, classes: int, side: int) -> None:
        super().__init__()
        self.trunk, self.side = trunk, side
        self.windowed = side > 1.25 * WINDOW
        self.head = DetectionHead(trunk.channels(TOKENS)[1:], classes)

    def features(self, pixels: torch.Tensor) -> list[torch.Tensor]:
        """(n, h, w, 3) uint8 -> maps from stride 8 down."""
        if not self.windowed:
            return self.trunk(pixels, TOKENS)[1:]
        # A window must cut every map at the same place, so DINOv2's is put on the grid too.
        grid = [int(side) // GRID for side in pixels.shape[1:3]]
        _, *maps, meaning = self.trunk(pixels, min(TOKENS, math.prod(grid)))
        return [*maps, resized(meaning, grid)]

    def forward(self, pixels: torch.Tensor) -> torch.Tensor:
        return self.head(self.features(pixels))

    def teach(self, samples: Sequence[Sample], names: Sequence[str], lesson: Lesson) -> None:
        generator = seeded(lesson)
        shape = input_shape(usual_size(samples), self.side)
        count = min(max(round(0.7 * (lesson.steps or STEPS)), 16), MOST_VIEWS, _VIEW_PIXELS // math.prod(shape))
        views = _views(allot(samples, count, generator), names, shape, 0.12 if self.windowed else 0.2, generator)
        bank = Bank(self.features, views, count, lesson, "Studying the frames")

        def loss(maps: list[torch.Tensor], targets: list[Boxes]) -> torch.Tensor:
            if self.windowed:
                maps, targets = _windows(maps, targets, shape)
            return self.head.loss(maps, targets, crowded=self.windowed)

        bank.teach(self.head, loss, lesson, STEPS, "Learning to find them")


def _windows(maps: list[torch.Tensor], targets: list[Boxes], shape: Shape) -> tuple[list[torch.Tensor], list[Boxes]]:
    """A window of each large view, most often around an object, so that a step's cost does not grow with the frame."""
    view = np.array(shape[::-1])
    window = np.minimum(view, WINDOW)
    pieces, placed = [], []
    for row, boxes in enumerate(targets):
        chance, pick, *offset = torch.rand(4).tolist()
        middle = view * offset
        if len(boxes.corners) and chance < 0.8:
            middle = (
                boxes.corners[int(pick * len(boxes.corners))].reshape(2, 2).mean(0)
                + window * (np.array(offset) - 0.5) / 2
            )
        start = (np.clip(middle - window / 2, 0, view - window) / GRID).round().astype(int) * GRID
        cuts = [np.concatenate([start, start + window]) * each.shape[3] // view[0] for each in maps]
        pieces.append(
            [each[row, :, y0:y1, x0:x1].permute(1, 2, 0) for each, (x0, y0, x1, y1) in zip(maps, cuts, strict=True)]
        )
        placed.append(Boxes(boxes.corners - np.tile(start, 2), boxes.classes))
    return [torch.stack(level).permute(0, 3, 1, 2) for level in zip(*pieces, strict=True)], placed


def _views(
    shares: Sequence[tuple[Sample, int]],
    names: Sequence[str],
    shape: Shape,
    least_visible: float,
    generator: np.random.Generator,
) -> Iterator[tuple[np.ndarray, Boxes]]:
    """An object of which less than the share `least_visible` is in view is neither taught nor background."""
    for sample, count in shares:
        frame = read_image(sample.path, lambda size: shape[::-1])
        for _ in range(count):
            empty = backdrop(frame.pixels, frame.size, sample.regions, shape, generator)
            if generator.random() < 0.04:
                yield relit(empty, generator), Boxes(np.zeros((0, 4)), np.zeros(0, int))
                continue
            matrix = _pose(frame.size, sample.regions, shape, generator)
            boxes = _boxes(sample.regions, names, matrix, shape, least_visible)
            yield relit(warped(frame.pixels, frame.size, matrix, shape, empty), generator), boxes


def _pose(size: tuple[int, int], regions: Sequence[Region], shape: Shape, generator: np.random.Generator) -> np.ndarray:
    """Close-ups vary far more in framing than frames of many small objects, and can bear it."""
    largest = max((math.sqrt(area(region.box) / math.prod(size)) for region in regions), default=0)
    wide = min(max(largest * 1.5, 0.35), 1.0)
    zoom = math.exp(generator.uniform(-wide, 0.45)) if generator.random() < 0.7 else generator.uniform(0.9, 1.1)
    # Nobody knows the box of a turned object from its upright box alone, least of all of a long one.
    sides = [np.subtract(region.box[2:], region.box[:2]) for region in regions if not region.outline]
    length = max((side.max() / side.min() for side in sides), default=1)
    degrees = generator.uniform(-1, 1) * 25 / max(1, length / 2) ** 2 if generator.random() < 0.5 else 0
    shift = max(0.12, abs(1 - zoom) / 2)
    return placement(size, shape, generator, zoom, degrees, shift, quarter_turn=generator.random() < 0.12)


def _boxes(
    regions: Sequence[Region], names: Sequence[str], matrix: np.ndarray, shape: Shape, least_visible: float
) -> Boxes:
    boxes, classes = np.zeros((len(regions), 4)), np.zeros(len(regions), int)
    for index, region in enumerate(regions):
        points = moved(np.array(region.outline or corners(region.box)), matrix)
        low, high = points.min(0), points.max(0)
        if not region.outline:  # the box of the ellipse inside it, which does not swell as it turns
            half = np.linalg.norm(matrix[:, :2] * np.subtract(region.box[2:], region.box[:2]) / 2, axis=1)
            low, high = points.mean(0) - half, points.mean(0) + half
        boxes[index] = np.clip([low, high], 0, shape[::-1]).ravel()
        x0, y0, x1, y1 = boxes[index]
        visible = area((x0, y0, x1, y1)) / np.prod(high - low)
        classes[index] = names.index(region.label) if visible > least_visible else -1
    return Boxes(boxes, classes)
