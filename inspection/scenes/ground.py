"""Track seen from above: things are laid on a map of heights and colours, which is then lit."""

from functools import cache

import cv2
import numpy as np

from inspection.geometry import Outline, bounds
from inspection.samples import Region
from inspection.scenes.outlines import Vector, blob

WIDTH, HEIGHT = 640, 960
_SPARE = 320  # pixels by which the cached textures exceed a picture, so that each place shows another part


class Ground:
    """Lengths and heights are in pixels."""

    def __init__(self, colours: np.ndarray, heights: np.ndarray) -> None:
        self.colours, self.heights = colours, heights  # (h, w, 3) and (h, w) float32

    def block(
        self,
        outline: np.ndarray,
        colour: Vector,
        top: float,
        bevel: float = 3,
        tilt: Vector = (0, 0),
        rough: float = 0.4,
    ) -> None:
        """A flat thing with eased edges. It replaces what was there, so a low one is a hole."""
        window, points = self._window(outline, 3)
        mask = np.zeros(self.heights[window].shape, np.uint8)
        cv2.fillPoly(mask, [points], (255,), cv2.LINE_AA, 3)
        rows, columns = _indices(mask)
        slope = np.float32(tilt[0]) * (columns - columns.mean()) + np.float32(tilt[1]) * (rows - rows.mean())
        self._lay(window, mask, colour, top + slope, bevel, rough)

    def rod(self, path: np.ndarray, colour: Vector, top: float, width: float, rough: float = 0.25) -> None:
        window, points = self._window(path, width + 3)
        mask = np.zeros(self.heights[window].shape, np.uint8)
        cv2.polylines(mask, [points], False, (255,), max(1, round(width)), cv2.LINE_AA, 3)
        self._lay(window, mask, colour, top, width / 2, rough)

    def stone(self, at: Vector, radius: float, base: float, random: np.random.Generator) -> np.ndarray:
        """Crushed rock: the lowest of a few planes. Returns its outline."""
        x, y = at
        outline = blob(at, radius, random, corners=int(random.integers(5, 8)))
        window, points = self._window(outline, 2)
        mask = np.zeros(self.heights[window].shape, np.uint8)
        cv2.fillPoly(mask, [points], (255,), cv2.LINE_AA, 3)
        rows, columns = _indices(mask)
        rows, columns = rows + float(window[0].start - y), columns + float(window[1].start - x)
        planes = [a * columns + b * rows + c * radius / 3 for a, b, c in random.normal(0, 0.45, (4, 3)).tolist()]
        colour = np.array([1, 0.97, 0.93]) ** random.uniform(-0.5, 2.5) * random.uniform(105, 175)
        self._lay(window, mask, colour, base + radius * 0.6 + np.min(planes, 0), 2, 1.0)
        return outline

    def stain(self, x: float, y: float, radii: tuple[float, float], colour: Vector, strength: float) -> None:
        window, _ = self._window(np.array([(x, y)]) + np.outer([-2, 2], radii), 0)
        rows, columns = (np.arange(part.start, part.stop, dtype=np.float32) for part in window)
        share = np.outer(np.exp(-(((rows - y) / radii[1]) ** 2)), np.exp(-(((columns - x) / radii[0]) ** 2)))
        share = (strength * share * (1 + 0.3 * grain()[window])).clip(0, 1).astype(np.float32)
        self.colours[window] = cv2.blendLinear(self.colours[window], _flat(share, colour), 1 - share, share)

    def photograph(self, random: np.random.Generator) -> np.ndarray:
        """(h, w, 3) uint8 under a lamp whose side, strength and colour vary from pass to pass."""
        angle = random.uniform(3.4, 6.0)
        across, along = float(np.cos(angle)), float(np.sin(angle))
        heights = cv2.GaussianBlur(self.heights, (3, 3), 0)
        slope_x, slope_y = cv2.Sobel(heights, -1, 1, 0, scale=1 / 8), cv2.Sobel(heights, -1, 0, 1, scale=1 / 8)
        facing = ((0.8 - 0.6 * (across * slope_x + along * slope_y)) / np.sqrt(1 + slope_x**2 + slope_y**2)).clip(0, 1)
        coarse = cv2.resize(heights, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
        blocked = np.zeros_like(coarse)
        for reach in (2, 4, 7, 11, 16):
            shift = np.array([[1, 0, -across * reach], [0, 1, -along * reach]])
            towards = cv2.warpAffine(coarse, shift, coarse.shape[::-1], borderMode=cv2.BORDER_REPLICATE)
            blocked = np.maximum(blocked, towards - coarse - 2.6 * reach)
        sunken = ((cv2.blur(coarse, (17, 17)) - coarse) / 22).clip(0, 0.75)
        lamp = cv2.resize(random.uniform(0.85, 1.12, (3, 3)).astype(np.float32), coarse.shape[::-1])
        ambient, direct = (
            cv2.resize(light * lamp, heights.shape[::-1])
            for light in (0.42 * (1 - sunken), (1 - cv2.blur((blocked / 5).clip(0, 0.85), (3, 3))) * (1 - sunken / 2))
        )
        light = ambient + direct * (0.68 * facing + 0.3 * cv2.pow(facing, 24))
        light += 0.012 * np.roll(_white_noise(), int(random.integers(WIDTH * HEIGHT)))
        exposure = np.diag(random.uniform(0.8, 1.15) * random.uniform(0.97, 1.03, 3))
        return cv2.convertScaleAbs(cv2.transform(self.colours * cv2.merge([light] * 3), exposure))

    def _window(self, points: np.ndarray, margin: float) -> tuple[tuple[slice, slice], np.ndarray]:
        """The part of the maps around these points, and the points within it in eighths of a pixel."""
        limits = np.array(self.heights.shape[::-1])
        low = np.clip(points.min(0) - margin, 0, limits - 2).astype(int)
        high = np.clip(points.max(0) + margin, low + 2, limits).astype(int)
        return (slice(low[1], high[1]), slice(low[0], high[0])), np.rint((points - low - 0.5) * 8).astype(np.int32)

    def _lay(
        self,
        window: tuple[slice, slice],
        mask: np.ndarray,
        colour: Vector,
        top: float | np.ndarray,
        bevel: float,
        rough: float,
    ) -> None:
        cover = mask.astype(np.float32) / 255
        inward = np.minimum(cv2.distanceTransform((mask > 127).astype(np.uint8), cv2.DIST_L2, 3) / float(bevel), 1)
        skip = round(sum(colour) * 7) % 97  # so that each thing has a grain of its own
        texture = grain()[skip:, skip:][: mask.shape[0], : mask.shape[1]] * float(rough)
        surface = top + bevel * (np.sqrt(1 - (1 - inward) ** 2) - 1) + 0.45 * texture
        self.heights[window] += cover * (surface - self.heights[window])
        paint = _flat(cover, colour) * cv2.merge([1 + 0.1 * texture] * 3)
        self.colours[window] = cv2.blendLinear(self.colours[window], paint, 1 - cover, cover)


def _indices(like: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    return np.arange(like.shape[0], dtype=np.float32)[:, None], np.arange(like.shape[1], dtype=np.float32)[None]


def _flat(like: np.ndarray, colour: Vector) -> np.ndarray:
    return cv2.merge([np.full_like(like, channel) for channel in colour])


@cache
def _white_noise() -> np.ndarray:
    return np.random.default_rng(0).standard_normal((HEIGHT, WIDTH), np.float32)


@cache
def grain() -> np.ndarray:
    """Noise at several scales, of about unit spread, at least as large as any ground."""
    random, size = np.random.default_rng(1), (WIDTH + _SPARE, HEIGHT + _SPARE)
    return np.sum(
        [
            weight
            * cv2.resize(
                random.standard_normal((size[1] // cell, size[0] // cell), np.float32),
                size,
                None,
                0,
                0,
                cv2.INTER_CUBIC,
            )
            for cell, weight in ((1, 0.45), (3, 0.5), (9, 0.35), (40, 0.45), (130, 0.5))
        ],
        0,
    )


@cache
def _ballast(radius: float) -> Ground:
    random, (height, width) = np.random.default_rng(2), grain().shape
    bed = Ground(_flat(grain(), (52, 46, 40)), grain() - 14)
    count = round(0.85 * width * height / radius**2)
    for index, (x, y, size) in enumerate(random.uniform((0, 0, 0.65), (width, height, 1.35), (count, 3)).tolist()):
        bed.stone((x, y), size * radius, 24 * index / count - 20, random)
    return bed


def ballast(radius: float, random: np.random.Generator, shift: tuple[float, float]) -> Ground:
    """A picture's worth of stones of about this radius, moved by up to 40 pixels each way."""
    x, y = (random.integers(40, _SPARE - 40, 2) - np.clip(shift, -40, 40)).astype(int)
    bed, window = _ballast(radius), np.s_[y : y + HEIGHT, x : x + WIDTH]
    rust = np.diag(np.array([1, 0.94, 0.87]) ** random.uniform(0, 1.3))
    return Ground(cv2.transform(bed.colours[window], rust), bed.heights[window].copy())


def region(label: str, points: np.ndarray) -> Region:
    """Around these points, as far as they lie in the picture."""
    hull = cv2.convexHull(points.clip(0, (WIDTH, HEIGHT)).astype(np.float32))
    outline: Outline = tuple((round(x, 1), round(y, 1)) for x, y in cv2.approxPolyDP(hull, 1, True)[:, 0].tolist())
    return Region(label, bounds(outline), outline)
