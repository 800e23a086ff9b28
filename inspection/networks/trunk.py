"""The frozen features that the detection and segmentation heads stand on, and the neck that joins them."""

import math
from collections.abc import Callable, Sequence

import cv2
import numpy as np
import torch
from torch import nn
from torch.nn import functional

from inspection.networks.backbone import DINO, MOBILENET, Backbone

type Shape = tuple[int, int]  # height and width
PATCH = 14  # pixels a side of one DINOv2 token
GRID = 32  # both sides of a network's input are multiples of this


class Trunk(nn.Module):
    """MobileNet for edges and, where `blocks` are asked for, DINOv2 for meaning, on a smaller copy of the picture."""

    def __init__(self, strides: Sequence[int], blocks: Sequence[int], pretrained: bool) -> None:
        super().__init__()
        self.edges = Backbone(MOBILENET, strides, pretrained)
        self.meaning = Backbone(DINO, blocks, pretrained) if blocks else None

    def channels(self, tokens: int) -> list[int]:
        return self.edges.channels + ([sum(self.meaning.channels)] if self.meaning and tokens else [])

    def forward(self, pixels: torch.Tensor, tokens: int = 0) -> list[torch.Tensor]:
        """(n, h, w, 3) uint8 -> a map (n, c, h / stride, w / stride) a stride, then one of about `tokens` cells."""
        pixels = pixels.permute(0, 3, 1, 2).float()
        maps = self.edges(pixels)
        if self.meaning and tokens:
            height, width = int(pixels.shape[2]), int(pixels.shape[3])
            scale = math.sqrt(tokens / (height * width))
            size = [PATCH * max(1, round(side * scale)) for side in (height, width)]
            maps.append(torch.cat(self.meaning(resized(pixels, size)), 1))
        return maps


class Neck(nn.Module):
    """Adds the maps together from the last to the first, which is the finest."""

    def __init__(self, channels: Sequence[int], widths: Sequence[int]) -> None:
        super().__init__()
        self.laterals = nn.ModuleList(
            nn.Sequential(nn.Dropout2d(0.1), nn.Conv2d(count, width, 1, bias=False), nn.BatchNorm2d(width))
            for count, width in zip(channels, widths, strict=True)
        )
        finer = [widths[0], *widths[:-1]]
        self.mixers = nn.ModuleList(convolution(width, out) for width, out in zip(widths, finer, strict=True))

    def forward(self, maps: Sequence[torch.Tensor]) -> torch.Tensor:
        """A (n, c, h, w) map for each of `channels` -> (n, widths[0], h, w) at the first one's size."""
        joined = self.mixers[-1](functional.relu(self.laterals[-1](maps[-1])))
        for level in reversed(range(len(maps) - 1)):
            lateral = self.laterals[level](maps[level])
            joined = self.mixers[level](functional.relu(lateral + resized(joined, lateral.shape[2:])))
        return joined


def convolution(channels: int, out: int, dilation: int = 1) -> nn.Sequential:
    return nn.Sequential(
        nn.Conv2d(channels, out, 3, padding=dilation, dilation=dilation, bias=False), nn.BatchNorm2d(out), nn.ReLU()
    )


def halving(channels: int, out: int) -> nn.Sequential:
    # An even kernel keeps each cell centred on its own pixels.
    return nn.Sequential(nn.Conv2d(channels, out, 4, 2, 1, bias=False), nn.BatchNorm2d(out), nn.ReLU(inplace=True))


def resized(maps: torch.Tensor, size: Sequence[int]) -> torch.Tensor:
    """(n, c, h, w) -> (n, c, *size)."""
    return functional.interpolate(maps, tuple(size), mode="bilinear", align_corners=False)


def input_shape(size: tuple[int, int], side: float) -> Shape:
    """For a picture of this width and height: about its proportions, and the area of a square of this side."""
    width, height = size
    stretch = math.sqrt(min(max(width / height, (GRID / side) ** 2), (side / GRID) ** 2))
    return GRID * max(1, round(side / stretch / GRID)), GRID * max(1, round(side * stretch / GRID))


def fitted(pixels: np.ndarray, shape: Shape) -> np.ndarray:
    """(h, w, 3) -> (*shape, 3)."""
    while pixels.shape[0] >= 2 * shape[0] and pixels.shape[1] >= 2 * shape[1]:  # halving is OpenCV's fast case
        pixels = cv2.resize(pixels, (pixels.shape[1] // 2, pixels.shape[0] // 2), interpolation=cv2.INTER_AREA)
    steep = pixels.shape[0] >= 2 * shape[0] or pixels.shape[1] >= 2 * shape[1]
    return cv2.resize(pixels, shape[::-1], interpolation=cv2.INTER_AREA if steep else cv2.INTER_LINEAR)


def by_shape(run: Callable[[np.ndarray], list[np.ndarray]], pictures: Sequence[np.ndarray]) -> list[tuple]:
    """Each picture's outputs, running those of one shape together."""
    outputs: dict[int, tuple] = {}
    for shape in {picture.shape for picture in pictures}:
        rows = [row for row, picture in enumerate(pictures) if picture.shape == shape]
        outputs |= zip(rows, zip(*run(np.stack([pictures[row] for row in rows])), strict=True), strict=True)
    return [outputs[row] for row in range(len(pictures))]
