"""Finds the pantograph's head."""

from collections.abc import Iterator, Sequence
from typing import Self

import cv2
import numpy as np
import torch
from torch import nn

from inspection.geometry import Box, bounds, corners
from inspection.lesson import Lesson
from inspection.methods.pantograph import lights
from inspection.methods.pantograph.stills import Still, brightness
from inspection.networks import views
from inspection.networks.bank import Bank
from inspection.networks.detection import Boxes, DetectionHead, decode
from inspection.networks.runner import Runner
from inspection.networks.training import seeded
from inspection.networks.trunk import Shape, Trunk, fitted

SIDE = 168  # the input has the area of a square of this side
STRIDES = (16, 32)
VIEWS, STEPS = 2400, 1200
FOUND = 0.4  # the least quality of a head


class _Network(nn.Module):
    def __init__(self, pretrained: bool) -> None:
        super().__init__()
        self.trunk = Trunk(STRIDES, (), pretrained)
        self.head = DetectionHead(self.trunk.channels(0), 1, STRIDES[0])

    def forward(self, pixels: torch.Tensor) -> torch.Tensor:
        """(n, h, w, 3) uint8 -> (n, h / 16, w / 16, 6)."""
        return self.head(self.trunk(pixels))


class Heads:
    def __init__(self, shape: Shape, device: str, pretrained: bool = False) -> None:
        self.shape = shape
        self.network = _Network(pretrained)
        self.runner = Runner(self.network, device)

    @classmethod
    def fit(cls, stills: Sequence[Still], shape: Shape, lesson: Lesson) -> Self:
        generator = seeded(lesson)
        heads = cls(shape, lesson.device, pretrained=True)
        count = min(VIEWS, max(16, 2 * (lesson.steps or VIEWS)))
        trunk = Runner(heads.network.trunk, lesson.device)

        def features(pixels: torch.Tensor) -> list[torch.Tensor]:
            return [torch.from_numpy(maps).to(lesson.device) for maps in trunk(pixels.cpu().numpy())]

        bank = Bank(features, _views(stills, shape, count, generator), count, lesson, "Looking at heads")
        bank.teach(heads.network.head, heads.network.head.loss, lesson, STEPS, "Learning the head", batch_size=16)
        heads.network.eval()
        return heads

    def find(self, pictures: Sequence[np.ndarray]) -> list[tuple[Box, float] | None]:
        """Each picture's head in its own pixels, with its quality."""
        (outputs,) = self.runner(np.stack([_levelled(fitted(picture, self.shape)) for picture in pictures]))
        found: list[tuple[Box, float] | None] = []
        for picture, output in zip(pictures, outputs, strict=True):
            best = decode(output, FOUND, 1, STRIDES[0])
            scale = np.tile(np.divide(picture.shape[1::-1], self.shape[::-1]), 2)
            found.append((tuple((best[0].box * scale).tolist()), best[0].quality) if best else None)
        return found


def _levelled(pixels: np.ndarray) -> np.ndarray:
    """Brings a tunnel and a bright sky to the same mean."""
    return cv2.convertScaleAbs(pixels, alpha=120 / (brightness(pixels) + 8))


def _views(
    stills: Sequence[Still], shape: Shape, count: int, rng: np.random.Generator
) -> Iterator[tuple[np.ndarray, Boxes]]:
    own, drawn = ([still for still in stills if still.labelled and still.drawn == kind] for kind in (False, True))
    for _ in range(count):
        pool = drawn if rng.random() < 0.3 else own
        still = pool[rng.integers(len(pool))]
        size = still.pixels.shape[1::-1]
        gone = rng.random() < 0.2
        matrix = views.placement(size, shape, rng, np.exp(rng.uniform(-0.45, 0.25)), rng.normal(0, 3))
        matrix[:, :2] *= (1, np.sign(matrix[1, 1]) * np.exp(rng.normal(0, 0.12)))
        box: Box = still.head or (0, 0, size[0], size[1])
        middle = rng.uniform((0.35, 0.22), (0.65, 0.92)) * shape[::-1]
        matrix[:, 2] = middle - matrix[:, :2] @ np.reshape(box, (2, 2)).mean(axis=0)
        pixels = _without_head(still) if gone else still.pixels
        backdrop = cv2.blur(fitted(pixels, shape), (61, 61))
        view = views.warped(pixels, size, matrix, shape, backdrop)
        if rng.random() < 0.5:
            view = _cluttered(view, own[rng.integers(len(own))], rng)
        x0, y0, x1, y1 = bounds(map(tuple, views.moved(np.array(corners(box)), matrix).tolist()))
        view = views.relit(view, rng)
        if rng.random() < 0.15:
            view = _at_night(view, rng)
        if rng.random() < 0.25:
            contact = x0 + (x1 - x0) * rng.uniform(0.25, 0.75), y0 + (y1 - y0) * rng.uniform(0, 0.5)
            lights.add_arc(view, contact, (x1 - x0) * rng.uniform(0.02, 0.11), rng)
        boxes = np.array([(x0, y0, x1, y1)] if still.head and not gone else [], np.float32).reshape(-1, 4)
        yield _levelled(view), Boxes(boxes.clip(0, shape[::-1] * 2), np.zeros(len(boxes), int))


def _without_head(still: Still) -> np.ndarray:
    """The wires and the arm stay, so that they alone do not pass for a head."""
    if not still.head:
        return still.pixels
    x0, y0, x1, y1 = (max(0, round(edge)) for edge in np.add(still.head, (-8, -4, 8, 4)))
    pixels = still.pixels.copy()
    rows = pixels[y0:y1, x0:x1].shape[0]
    if rows:
        pixels[y0:y1, x0:x1] = still.pixels[np.abs(y0 - 1 - np.arange(rows)) % max(y0, 1), x0:x1]
    return pixels


def _cluttered(view: np.ndarray, other: Still, rng: np.random.Generator) -> np.ndarray:
    """Lays gantries, and what another frame shows above its head, across the view."""
    height, width = view.shape[:2]
    shade = np.full_like(view, 255)
    if other.head and other.head[1] > 16 and rng.random() < 0.5:
        sky = fitted(other.pixels[: int(other.head[1])], (height, width))[:: rng.choice([-1, 1])]
        shade = cv2.convertScaleAbs(sky, alpha=255 / (np.quantile(sky[::4, ::4], 0.7) + 1))
        shade = np.maximum(shade, 255 if sky.mean() < 40 else 70)
    for _ in range(rng.integers(0, 3)):
        x = np.linspace(rng.uniform(-0.4, 1.4), rng.uniform(-0.4, 1.4), int(rng.integers(4, 24)))
        y = rng.uniform(0, 1) + rng.normal(0, 0.1) * x + rng.normal(0, 0.25) * (x - 0.5) ** 2
        depth = rng.uniform(0.03, 0.2)
        members = [np.stack([x * width, (y + depth * side) * height], 1) for side in (0, 1, np.arange(len(x)) % 2)]
        grey = (int(rng.integers(70, 200)),) * 3
        cv2.polylines(shade, list(np.array(members, np.int32)), False, grey, int(rng.integers(1, 4)), cv2.LINE_AA)
    return cv2.multiply(view, shade, scale=1 / 255)


def _at_night(view: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """In a tunnel the head is faintly lit against the dark, and unevenly."""
    lamp = cv2.resize(rng.uniform(0, 1, (2, 4)).astype(np.float32), view.shape[1::-1])
    light = rng.uniform(0, 12) + cv2.blur(lights.silhouette(view), (2, 2)) * lamp * rng.uniform(8, 70)
    grain = rng.standard_normal(lamp.shape, np.float32) * rng.uniform(0, 1)
    return ((light + grain)[..., None] * rng.uniform(0.6, 1, 3)).clip(0, 255).astype(np.uint8)
