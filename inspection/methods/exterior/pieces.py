"""Cuts changed regions into pieces that a classifier can see, and joins its answers again."""

import math
from collections.abc import Sequence
from itertools import pairwise

import cv2
import numpy as np

from inspection.geometry import Box, bounds, overlap

LONGEST_PIECE = 128
LEAST_PIXELS = 12


def regions(changed: np.ndarray) -> list[Box]:
    """(h, w) bool -> the boxes of its patches, counting those a few pixels apart as one."""
    joined = cv2.morphologyEx(changed.astype(np.uint8), cv2.MORPH_CLOSE, np.ones((9, 9), np.uint8))
    patches = cv2.connectedComponentsWithStats(joined)[2][1:].tolist()
    return [(x, y, x + width, y + height) for x, y, width, height, pixels in patches if pixels >= LEAST_PIXELS]


def cut(box: Box, longest: float = LONGEST_PIECE) -> list[Box]:
    """Equal pieces that tile the box, none longer than `longest`."""
    xs, ys = (
        np.linspace(low, high, max(1, math.ceil((high - low) / longest)) + 1).tolist()
        for low, high in (box[::2], box[1::2])
    )
    return [(x0, y0, x1, y1) for y0, y1 in pairwise(ys) for x0, x1 in pairwise(xs)]


def touching(boxes: Sequence[Box], gap: float = 2.0) -> list[list[int]]:
    """The boxes' indices, in groups that touch directly or through one another."""
    groups: list[list[int]] = []
    for index, (x0, y0, x1, y1) in enumerate(boxes):
        grown = x0 - gap, y0 - gap, x1 + gap, y1 + gap
        near = [group for group in groups if any(overlap(grown, boxes[member]) for member in group)]
        groups = [group for group in groups if group not in near]
        groups.append([*(member for group in near for member in group), index])
    return groups


def union(boxes: Sequence[Box]) -> Box:
    return bounds(corner for box in boxes for corner in (box[:2], box[2:]))
