"""Shaded metal shapes for the car and pantograph scenes, drawn on (h, w, 3) uint8 pictures."""

from collections.abc import Sequence

import cv2
import numpy as np

from inspection.geometry import Box, Point

type Colour = Sequence[float]
FINE = 4  # fractional bits of a coordinate
NOISE = 2.0  # the sensor's, in grey levels


def shade(colour: Colour, gain: float) -> tuple[float, ...]:
    return tuple(min(255.0, float(channel) * gain) for channel in colour)


def _fixed(points: Sequence[Point] | np.ndarray) -> np.ndarray:
    return np.round(np.asarray(points, np.float64) * 2**FINE).astype(np.int32)


def line(picture: np.ndarray, points: Sequence[Point] | np.ndarray, colour: Colour, width: float = 1) -> None:
    cv2.polylines(picture, [_fixed(points)], False, shade(colour, 1), max(1, round(width)), cv2.LINE_AA, FINE)


def polygon(picture: np.ndarray, points: Sequence[Point] | np.ndarray, colour: Colour) -> None:
    cv2.fillPoly(picture, [_fixed(points)], shade(colour, 1), cv2.LINE_AA, FINE)


def disc(picture: np.ndarray, centre: Point, radius: float, colour: Colour, width: int = -1) -> None:
    cv2.circle(
        picture, _fixed([centre])[0].tolist(), round(radius * 2**FINE), shade(colour, 1), width, cv2.LINE_AA, FINE
    )


def rounded(picture: np.ndarray, box: Box, radius: float, colour: Colour) -> None:
    x0, y0, x1, y1 = box
    centres = np.array([(x1 - radius, y1 - radius), (x0 + radius, y1 - radius), (x0 + radius, y0 + radius)])
    centres = np.vstack([centres, (x1 - radius, y0 + radius)])
    angles = (np.arange(4)[:, None] + np.linspace(0, 1, 5)) * np.pi / 2
    polygon(picture, (centres[:, None] + radius * np.dstack([np.cos(angles), np.sin(angles)])).reshape(-1, 2), colour)


def plate(picture: np.ndarray, box: Box, colour: Colour, radius: float = 2) -> None:
    """A raised panel, lit from above."""
    x0, y0, x1, y1 = box
    rounded(picture, (x0, y0 + 1, x1 + 1.5, y1 + 2), radius, shade(colour, 0.35))
    rounded(picture, box, radius, shade(colour, 1.3))
    rounded(picture, (x0 + 1, y0 + 1.5, x1, y1), radius, colour)


def pipe(picture: np.ndarray, points: Sequence[Point] | np.ndarray, colour: Colour, width: float) -> None:
    for gain, share, lift in ((0.45, 1.0, 0.0), (1.0, 0.65, 0.08), (1.45, 0.2, 0.2)):
        line(picture, np.asarray(points) - (0, lift * width), shade(colour, gain), width * share)


def bolt(picture: np.ndarray, centre: Point, radius: float = 2.2) -> None:
    disc(picture, (centre[0] + 0.5, centre[1] + 0.8), radius + 0.5, (25, 25, 27))
    disc(picture, centre, radius, (160, 160, 156))


def clouds(rng: np.random.Generator, shape: tuple[int, int], cell: int, octaves: int = 3) -> np.ndarray:
    """(h, w) float32 noise with a spread of about 1, whose largest features are `cell` pixels across."""
    total = np.zeros(shape, np.float32)
    for octave in range(octaves):
        grid = rng.standard_normal([2 + side * 2**octave // cell for side in shape], np.float32)
        total += cv2.resize(grid, shape[::-1], interpolation=cv2.INTER_CUBIC) * 0.55**octave
    return total


def blend(picture: np.ndarray, colour: Colour, alpha: np.ndarray) -> None:
    """Lays a colour over the picture; alpha is (h, w) in 0..1."""
    picture[:] = picture + (np.asarray(colour, np.float32) - picture) * alpha[..., None].clip(0, 1)


def expose(picture: np.ndarray, gain: np.ndarray | float, rng: np.random.Generator) -> np.ndarray:
    """The picture as a camera gives it: a little soft, lit by `gain`, with sensor noise."""
    grain = rng.standard_normal((*picture.shape[:2], 1), np.float32) * NOISE
    return (cv2.GaussianBlur(picture, (3, 3), 0.55) * np.float32(gain) + grain).clip(0, 255).astype(np.uint8)
