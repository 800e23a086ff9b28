"""The size at which frames are seen. An ordinary frame is one tile; a long line-scan picture is several."""

import math
from collections.abc import Sequence
from functools import lru_cache

import cv2
import numpy as np

from inspection.images import Size

GRID = 32  # a tile's sides are multiples of this
SMALLEST, LARGEST = 192, 2048
_LONGEST_ASPECT = 2.6
_STRETCH = 1.25  # a frame is squeezed this much before it is cut up
_OVERLAP = 96


def tile_size(size: Size, shorter: int) -> Size:
    """For frames of this size, whose shorter side is to be reduced to `shorter` pixels."""
    short = max(SMALLEST, min(shorter, *size))
    width, height = (min(short * side / min(size), short * _LONGEST_ASPECT) for side in size)
    return GRID * round(width / GRID), GRID * round(height / GRID)


def seen_size(size: Size, tile: Size) -> Size:
    scale = max(tile[0] / size[0], tile[1] / size[1])
    width, height = (
        side if scale * length <= _STRETCH * side else GRID * round(scale * length / GRID)
        for length, side in zip(size, tile, strict=True)
    )
    return width, height


def least_size(size: Size, tile: Size) -> Size:
    """A little under the seen size, so that 1400 x 1024 is decoded at half size for a tile of 704 x 512."""
    width, height = seen_size(size, tile)
    return width - GRID // 2, height - GRID // 2


@lru_cache
def corners(seen: Size, tile: Size) -> tuple[tuple[int, int], ...]:
    """The x and y of each tile's top left corner."""
    xs, ys = (
        np.linspace(0, (length - side) // GRID, 1 + math.ceil((length - side) / (side - _OVERLAP))).round() * GRID
        for length, side in zip(seen, tile, strict=True)
    )
    return tuple((int(x), int(y)) for y in ys for x in xs)


def cut(picture: np.ndarray, tile: Size) -> list[np.ndarray]:
    """(h, w, ...) at its seen size -> its tiles."""
    return [picture[y : y + tile[1], x : x + tile[0]] for x, y in corners((picture.shape[1], picture.shape[0]), tile)]


def join(maps: Sequence[np.ndarray], seen: Size, tile: Size) -> np.ndarray:
    """The tiles' maps, at any one stride -> one map, with the higher value where they overlap."""
    rows, columns = maps[0].shape
    stride = tile[0] // columns
    whole = np.full((seen[1] // stride, seen[0] // stride), -np.inf, np.float32)
    for (x, y), part in zip(corners(seen, tile), maps, strict=True):
        window = whole[y // stride : y // stride + rows, x // stride : x // stride + columns]
        np.maximum(window, part, out=window)
    return whole


def resized(pixels: np.ndarray, seen: Size) -> np.ndarray:
    # Averaging is ten times slower, and is only needed where sampling would skip pixels.
    skips = pixels.shape[1] > 1.5 * seen[0] or pixels.shape[0] > 1.5 * seen[1]
    return cv2.resize(pixels, seen, interpolation=cv2.INTER_AREA if skips else cv2.INTER_LINEAR)


def levelled(pixels: np.ndarray, brightness: float) -> np.ndarray:
    """Brought towards the taught mean brightness, so that a weaker flash is not a difference."""
    gain = brightness / max(float(pixels[::4, ::4].mean()), 1.0)
    return cv2.convertScaleAbs(pixels, alpha=min(max(gain, 0.5), 2.0))
