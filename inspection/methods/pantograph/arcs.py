"""Finds flashes on the head, in a window that is always the same number of head widths across."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import cv2
import numpy as np
import torch
from torch import nn

from inspection.geometry import Box, Point
from inspection.lesson import Lesson
from inspection.methods.pantograph import lights
from inspection.methods.pantograph.stills import Still
from inspection.networks import views
from inspection.networks.runner import Runner
from inspection.networks.segmentation import UNKNOWN
from inspection.networks.spotter import CROP, STRIDE, Crop, Spotter, cell_classes, padded, peaks, spots
from inspection.networks.training import seeded

HEAD_WIDTH = 240  # pixels, as the network sees it
WINDOW = (112, 256)  # rows and columns
ABOVE = 48  # of those rows lie above the head
REACH = 24  # how far above the head an arc may begin
LEVELS = (0.5, 0.2)  # probabilities at which a flash is outlined
STEPS, BATCH = 1200, 24


@dataclass(frozen=True)
class Flash:
    box: Box
    score: float


class _Levels(nn.Module):
    def forward(self, pixels: torch.Tensor) -> torch.Tensor:
        """(n, 3, h, w) grey levels -> (n, 4, h, w): the colours, and how near to burnt out each pixel is."""
        return torch.cat([pixels / 64 - 2, torch.relu(pixels[:, 1:2] - 200) / 20], 1)


class Arcs:
    def __init__(self, device: str) -> None:
        self.network = Spotter(_Levels(), 4, [False, True])
        self.runner = Runner(self.network, device, any_size=True)

    @classmethod
    def fit(cls, stills: Sequence[Still], lesson: Lesson) -> Self:
        """Every still has its head."""
        seeded(lesson)
        arcs = cls(lesson.device)
        kinds = [[s for s in stills if s.arcs], [s for s in stills if not s.drawn], [s for s in stills if s.drawn]]
        shares = np.array([0.12, 0.63, 0.25]) * [bool(kind) for kind in kinds]

        def draw(rng: np.random.Generator) -> list[Crop]:
            chosen = [kinds[kind] for kind in rng.choice(3, BATCH, p=shares / shares.sum())]
            return [_crop(kind[rng.integers(len(kind))], rng) for kind in chosen]

        arcs.network.teach(draw, lesson, STEPS, "Learning arcs")
        return arcs

    def on_heads(self, pictures: Sequence[np.ndarray], heads: Sequence[Box]) -> list[list[Flash]]:
        """The flashes on each head. Boxes are in the pictures' pixels."""
        scales = [HEAD_WIDTH / (head[2] - head[0]) for head in heads]
        origins = [
            np.array([(head[0] + head[2]) / 2 - WINDOW[1] / 2 / scale, head[1] - ABOVE / scale])
            for head, scale in zip(heads, scales, strict=True)
        ]
        windows = [
            views.warped(
                picture, picture.shape[1::-1], np.column_stack([scale * np.eye(2), -scale * origin]), WINDOW, _BLACK
            )
            for picture, scale, origin in zip(pictures, scales, origins, strict=True)
        ]
        flashes = []
        for logits, scale, origin in zip(self.runner(np.stack(windows))[0], scales, origins, strict=True):
            flashes.append(_flashes(logits, scale, origin, first_row=(ABOVE - REACH) // STRIDE))
        return flashes

    def anywhere(self, picture: np.ndarray, head_width: float) -> list[Flash]:
        """For a frame whose head was not found: a great arc can hide it."""
        scale = HEAD_WIDTH / head_width
        small = cv2.resize(picture, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
        return _flashes(self.runner(padded(small)[None])[0][0], scale, np.zeros(2), first_row=0)


_BLACK = np.zeros((*WINDOW, 3), np.uint8)


def _flashes(logits: np.ndarray, scale: float, origin: np.ndarray, first_row: int) -> list[Flash]:
    """(2, h, w) -> the flashes that reach down to `first_row`, the likeliest first. There is always one."""
    probability = 1 / (1 + np.exp((logits[0] - logits[1]).clip(-40, 40)))
    for spot in spots(probability, LEVELS[-1:]):
        if spot.cells[0].max() < first_row:
            probability[spot.cells] = 0
    boxes = [(np.array(spot.box) / scale + np.tile(origin, 2), spot.score) for spot in peaks(probability, LEVELS)]
    return [Flash(tuple(box.tolist()), score) for box, score in boxes]


def _crop(still: Still, rng: np.random.Generator) -> Crop:
    assert still.head
    x0, y0, x1, y1 = still.head
    width, size = x1 - x0, still.pixels.shape[1::-1]
    task = (
        "real"
        if still.arcs
        else rng.choice(["arc", "lamp", "behind", "glint", "plain"], p=[0.48, 0.16, 0.15, 0.06, 0.15])
    )
    # The wire meets the strip near the top of the box, and a second strip may lie lower down.
    contact = x0 + width * rng.uniform(0.12, 0.88), y0 + max(rng.normal(0.01, 0.025), -0.04) * width
    if rng.random() < 0.25:
        contact = contact[0], rng.uniform(y0, y0 + 0.55 * (y1 - y0))
    focus = _focus(still, task, contact, rng)
    linear = cv2.getRotationMatrix2D((0, 0), rng.normal(0, 3), HEAD_WIDTH / width * np.exp(rng.uniform(-0.3, 0.2)))
    linear = linear[:, :2] * (int(rng.choice([-1, 1])), 1)
    matrix = np.column_stack([linear, CROP * rng.uniform(0.25, 0.75, 2) - linear @ focus])
    pixels = views.warped(still.pixels, size, matrix, (CROP, CROP), _BLACK[:CROP, :CROP])
    classes = np.zeros((CROP, CROP), np.uint8)
    for boxes, value in ((still.doubts, UNKNOWN), (still.arcs, 1)):
        for box in boxes:
            corner, opposite = views.moved(np.reshape(box, (2, 2)), matrix).astype(int).tolist()
            cv2.rectangle(classes, corner, opposite, (value,), -1)
    if task != "real":
        pixels = _other_day(pixels, rng)
    centre: Point = tuple(views.moved(np.array([focus]), matrix)[0].tolist())
    if task == "arc":
        core = lights.add_arc(pixels, centre, np.exp(rng.uniform(np.log(0.9), np.log(30))), rng)
        classes[cv2.dilate(core.astype(np.uint8), np.ones((5, 5), np.uint8)) > 0] = 1
    elif task == "glint":
        lights.add_glint(pixels, centre, rng)
    elif task in ("lamp", "behind"):
        hidden = lights.silhouette(pixels)[
            int(centre[1]) - 5 : int(centre[1]) + 5, int(centre[0]) - 5 : int(centre[0]) + 5
        ]
        # Where nothing of the head shows against it, a light on the strip cannot be told from an arc.
        if task == "lamp" or hidden.mean() > 0.35:
            radius = np.exp(rng.uniform(np.log(2 if task == "lamp" else 4), np.log(14)))
            lights.add_lamp(pixels, centre, radius, task == "behind" or rng.random() < 0.5, rng)
    return pixels, cell_classes(classes)


def _focus(still: Still, task: str, contact: Point, rng: np.random.Generator) -> Point:
    """Where in the still a crop's light goes."""
    assert still.head
    x0, y0, x1, y1 = still.head
    height, width = still.pixels.shape[:2]
    if task == "real":
        box = still.arcs[rng.integers(len(still.arcs))]
        return (box[0] + box[2]) / 2, (box[1] + box[3]) / 2
    if task == "lamp":
        above = y0 - (x1 - x0) * (0.11 + rng.exponential(0.08))
        return rng.uniform(x0, x1), above if rng.random() < 0.7 else y1 + (x1 - x0) * rng.uniform(0, 0.1)
    if task == "plain" and rng.random() < 0.6:
        return still.brightest if rng.random() < 0.5 else (rng.uniform(0, width), rng.uniform(0, height))
    return contact


def _other_day(pixels: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Another camera's exposure and colour, or the night."""
    colour = rng.uniform(0, 1.6)
    gain: float = np.exp(rng.uniform(-0.3, 0.7) if rng.random() < 0.85 else rng.uniform(-2.5, -0.7))
    gain = min(gain, max(1.0, 235 / (np.median(pixels[::4, ::4]) + 1)))
    contrast = rng.uniform(0.9, 1.8)
    mix = (colour * np.eye(3) + (1 - colour) / 3) * gain * np.exp(rng.normal(0, 0.07, (3, 1)))
    offset = (1 - contrast) * mix @ cv2.mean(pixels)[:3]
    return cv2.transform(pixels, np.column_stack([contrast * mix, offset]))
