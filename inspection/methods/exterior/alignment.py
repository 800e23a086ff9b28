"""Lays a reference over a new picture, undoing shift, uneven stretch along the car, and light.

The warp has few degrees of freedom on purpose: each column may move, lean and scale, but nothing within a column
moves by itself. Free optical flow would carry a displaced part back to its place and hide it.
"""

from dataclasses import dataclass

import cv2
import numpy as np

LEAST_FIT = 0.5
LEAST_COVER = 0.85  # of each picture, that the other must show too
SURE_FIT = 0.95  # below this the mirrored reference is tried too
MIRROR_GAIN = 0.02  # of fit, by which that must be better
COARSE = 48  # rows of the copies on which columns are matched
LEVELS = ((48, 4), (96, 3), (256, 2))  # rows, and rounds of refinement
LONGEST = 200  # times its own height; matching columns takes the square of this in memory
STRIP = 4096  # columns warped at a time; OpenCV's remap stops at 32,767


@dataclass(frozen=True)
class Aligned:
    pixels: (
        np.ndarray
    )  # (h, w, 3) uint8: the reference in the new picture's place and light, or that picture where it has none
    cover: float  # the share of one picture that the other shows too, whichever is less
    fit: float  # correlation of the two pictures' detail, -1 to 1

    @property
    def usable(self) -> bool:
        """False for a reference that shows something else, or too little of the same thing."""
        return self.fit >= LEAST_FIT and self.cover >= LEAST_COVER


def align(pixels: np.ndarray, reference: np.ndarray) -> Aligned:
    """Both are (h, w, 3) uint8, of any sizes. The longer side of `pixels` is taken to run along the car."""
    if pixels.shape[0] > pixels.shape[1]:
        turned = align(cv2.transpose(pixels), cv2.transpose(reference))
        return Aligned(cv2.transpose(turned.pixels), turned.cover, turned.fit)
    height, width = pixels.shape[:2]
    if width > LONGEST * height:
        return Aligned(pixels, 0.0, 0.0)
    reference = _resized(reference, (width, height))
    greys = [cv2.cvtColor(picture, cv2.COLOR_RGB2GRAY) for picture in (pixels, reference)]
    (new, old), *finer = ([_detail(grey, min(rows, height)) for grey in greys] for rows, _ in LEVELS)
    warp, fit = _roughly(new, old)
    # A line-scan camera mirrors a car that runs the other way, and most of a car matches its own mirror image.
    if fit < SURE_FIT and (mirrored := _roughly(new, cv2.flip(old, 1)))[1] > fit + MIRROR_GAIN:
        (warp, fit), reference = mirrored, cv2.flip(reference, 1)
        finer = [[new, cv2.flip(old, 1)] for new, old in finer]
    for (new, old), (_, rounds) in zip(finer, LEVELS[1:], strict=True):
        warp, _ = _refine(new, old, _rescaled(warp, new.shape[1]), rounds)
    warped, covered = _apply(reference, _rescaled(warp, width))
    relit = _relight(warped, pixels)
    cv2.copyTo(pixels, (~covered).view(np.uint8), relit)
    first, last = (np.array([0, 1]) + warp[0, [0, -1]] / warp.shape[1]).clip(0, 1)
    return Aligned(relit, min(float(covered[::4, ::4].mean()), float(last - first)), fit)


def _resized(picture: np.ndarray, size: tuple[int, int]) -> np.ndarray:
    return picture if picture.shape[1::-1] == size else cv2.resize(picture, size, interpolation=cv2.INTER_AREA)


def _detail(grey: np.ndarray, rows: int) -> np.ndarray:
    """(h, w) uint8 -> (rows, columns) float32 edges and texture, whatever the light."""
    size = round(grey.shape[1] * rows / grey.shape[0]), rows
    small = cv2.GaussianBlur(_resized(grey, size).astype(np.float32), (0, 0), 0.8)
    detail = small - cv2.blur(small, (11, 11))
    energy = cv2.blur(detail**2, (21, 21))
    return detail / np.sqrt(energy.clip(0) + 0.3 * energy.mean() + 0.1)


# A warp is (4, w) float32. For each column of the new picture it holds how far right the reference's pixels lie, how
# that leans from top to bottom, how far down they lie, and how that grows from top to bottom.
def _rescaled(warp: np.ndarray, width: int) -> np.ndarray:
    return cv2.resize(warp, (width, 4), interpolation=cv2.INTER_LINEAR) * np.float32(width / warp.shape[1])


def _apply(picture: np.ndarray, warp: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    height, width = picture.shape[:2]
    rows, lean = np.arange(height, dtype=np.float32)[:, None], np.linspace(-1, 1, height, dtype=np.float32)[:, None]
    warped, covered = np.empty_like(picture), np.empty((height, width), bool)
    for start in range(0, width, STRIP):
        strip = np.s_[:, start : start + STRIP]
        right, slant, down, scale = warp[strip]
        x, y = np.arange(start, start + len(right), dtype=np.float32) + right + slant * lean, rows + down + scale * lean
        covered[strip] = (x > -1) & (x < width) & (y > -1) & (y < height)
        first = int(np.clip(x.min(), 0, width - 1))
        source = picture[:, first : first + min(max(int(x.max()) - first + 2, 1), 32_000)]
        warped[strip] = cv2.remap(source, x - first, y, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
    return warped, covered


def _roughly(new: np.ndarray, old: np.ndarray) -> tuple[np.ndarray, float]:
    """Column matching follows a changing speed, but wanders where a picture has little to hold on to."""
    return max((_refine(new, old, start, LEVELS[0][1]) for start in _starts(new, old)), key=lambda result: result[1])


def _starts(new: np.ndarray, old: np.ndarray) -> list[np.ndarray]:
    """First guesses: no motion, one shift, and a shift for each column."""
    height, width = new.shape
    reach = height // 5
    still, shifted, stretched = np.zeros((3, 4, width), np.float32)
    padded = cv2.copyMakeBorder(old, reach, reach, width // 5, width // 5, cv2.BORDER_CONSTANT)
    x, y = cv2.minMaxLoc(cv2.matchTemplate(padded, new, cv2.TM_CCORR))[3]
    shifted[0], shifted[2] = x - width // 5, y - reach
    # A row's mean does not care how the row was stretched.
    drop = int(np.correlate(np.pad(old.mean(axis=1), reach), new.mean(axis=1)).argmax()) - reach
    stretched[0], stretched[2] = _match_columns(new, np.roll(old, -drop, axis=0)), drop
    return [still, shifted, stretched]


def _match_columns(new: np.ndarray, old: np.ndarray) -> np.ndarray:
    """(w,) how far right each column lies in `old`, by dynamic time warping with both ends free."""
    width = new.shape[1]
    # What runs the whole length of a car, such as its stripe, matches everywhere and so says nothing.
    new, old = (detail - detail.mean(axis=1, keepdims=True) for detail in (new, old))
    new, old = (
        detail / np.sqrt((detail**2).sum(axis=0) + 0.2 * len(detail) * detail.var() + 1e-6) for detail in (new, old)
    )
    margin = width // 5
    candidates = np.pad(old, ((0, 0), (margin, margin))).T.copy()
    steps = np.zeros((width, len(candidates)), np.int8)
    offers = np.full((3, len(candidates)), -np.inf, np.float32)
    # The slight pull towards no shift settles ties between a car's identical windows.
    total = -0.5 * np.abs(np.arange(len(candidates), dtype=np.float32) - margin) / len(new)
    for column in range(width):
        offers[0], offers[1, 1:], offers[2, 2:] = total - 0.25, total[:-1], total[:-2] - 0.25
        steps[column] = offers.argmax(axis=0)
        total = offers.max(axis=0) + candidates @ new[:, column]
    path, position = np.empty(width, np.float32), int(total.argmax())
    for column in reversed(range(width)):
        path[column] = position - margin - column
        position -= int(steps[column, position])
    return _smooth(path[None], len(new) / 8)[0]


def _smooth(rows: np.ndarray, sigma: float) -> np.ndarray:
    return cv2.GaussianBlur(rows, (2 * round(2.5 * sigma) + 1, 1), sigma, borderType=cv2.BORDER_REPLICATE)


def _refine(new: np.ndarray, old: np.ndarray, warp: np.ndarray, rounds: int) -> tuple[np.ndarray, float]:
    """Lucas-Kanade steps, each column's solved over a band of its neighbours. Gives the warp and its fit."""
    height = len(new)
    powers = np.linspace(-1, 1, height, dtype=np.float32) ** np.arange(3, dtype=np.float32)[:, None] / height
    dx, dy = (cv2.Sobel(new, cv2.CV_32F, *order, scale=1 / 8) for order in ((1, 0), (0, 1)))
    damping = np.diag([1, 3, 1, 3]) * (0.02 * float((dx**2 + dy**2).mean()) + 1e-6)
    for _ in range(rounds):
        warped, covered = _apply(old, warp)
        error = new - warped
        weight = covered / (1 + 2 * error**2)  # a real change must not pull the warp
        wx, wy = weight * dx, weight * dy
        sums = np.concatenate([powers @ product for product in (wx * dx, wx * dy, wy * dy, wx * error, wy * error)])
        sums = _smooth(sums, height / 7).T
        normal = sums[:, [[0, 1, 3, 4], [1, 2, 4, 5], [3, 4, 6, 7], [4, 5, 7, 8]]] + damping
        step = np.linalg.solve(normal, sums[:, [9, 10, 12, 13], None])[..., 0].T
        warp = warp + _smooth(np.ascontiguousarray(step.clip(-1.5, 1.5), np.float32), height / 14)
    warped, covered = _apply(old, warp)
    warped *= covered
    return warp, float((new * warped).sum() / (np.sqrt((new**2).sum() * (warped**2).sum()) + 1e-6))


def _relight(reference: np.ndarray, pixels: np.ndarray) -> np.ndarray:
    """The gain is a median over half the picture's height, so that a change smaller than that keeps its contrast."""
    height, width = pixels.shape[:2]
    size = max(1, round(32 * width / height)), 32
    new, old = (_resized(picture, size).astype(np.float32) + 4 for picture in (pixels, reference))
    overall = np.median(new / old, axis=(0, 1))
    stops = (np.log2(new / old / overall) * 64 + 128.5).clip(0, 255).astype(np.uint8)
    gain = overall * np.exp2((cv2.GaussianBlur(cv2.medianBlur(stops, 17).astype(np.float32), (0, 0), 2) - 128) / 64)
    return cv2.multiply(reference, cv2.resize(gain.astype(np.float32), (width, height)), dtype=cv2.CV_8U)
