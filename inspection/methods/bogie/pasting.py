"""Made-up passes of a normal frame: another position and light, with or without objects on it."""

from collections.abc import Sequence

import cv2
import numpy as np

SHORTEST, LONGEST = 9, 90  # an object's length, in the network's pixels


def another_pass(pixels: np.ndarray, rng: np.random.Generator, freedom: float) -> np.ndarray:
    """(h, w, 3) uint8 -> the same moved and relit. `freedom` runs from 0 to 1."""
    height, width = pixels.shape[:2]
    move = cv2.getRotationMatrix2D((width / 2, height / 2), freedom * rng.normal(0, 4), 1.0)
    zoom = np.exp(freedom * (rng.uniform(-0.3, 0.15) + rng.uniform(-0.1, 0.1, 2)))
    if rng.random() < freedom / 2:
        zoom[0] *= -1
    centre = np.array([width, height]) / 2
    move[:, :2] = move[:, :2] * zoom
    move[:, 2] = centre - move[:, :2] @ centre + rng.uniform(-8, 8, 2)
    # No two castings are alike: a gentle warp makes new corners and gaps out of the few that were seen.
    columns, rows = np.arange(width, dtype=np.float32), np.arange(height, dtype=np.float32)[:, None]
    grain = rng.uniform(20, 50)
    xs, ys = (
        a * columns + b * rows + c + freedom * grain / 10 * _clouds(rng, (height, width), grain)
        for a, b, c in move.tolist()
    )
    moved = cv2.remap(pixels, xs, ys, cv2.INTER_CUBIC, borderMode=cv2.BORDER_REFLECT)
    strength = 0.3 + 0.7 * freedom
    tones = 255 * np.linspace(0, 1, 256) ** np.exp(strength * rng.normal(0, 0.15))
    light = strength * (rng.normal(0, 0.18) + 0.12 * _clouds(rng, (height, width), 150))
    light = np.exp(light + 0.08 * freedom * _clouds(rng, (height, width), 30))
    relit = cv2.LUT(moved, tones.astype(np.float32)) * light[..., None].astype(np.float32)
    return cv2.convertScaleAbs(relit)


def paste_objects(pixels: np.ndarray, donors: Sequence[np.ndarray], rng: np.random.Generator, count: int) -> np.ndarray:
    """Draws on (h, w, 3) uint8 in place. Returns (h, w) uint8: 255 on an object, 1 on one too faint to count."""
    height, width = pixels.shape[:2]
    marked, bare = np.zeros((height, width), np.uint8), pixels.copy()
    coloured = bool(np.ptp(pixels[::16, ::16], axis=2).mean() > 2)
    for _ in range(count):
        length = np.exp(rng.triangular(np.log(SHORTEST), np.log(40), np.log(LONGEST)))
        side = min(int(1.3 * length) + 8, height, width)
        y, x = rng.integers((height - side + 1, width - side + 1))
        window, taken = pixels[y : y + side, x : x + side], marked[y : y + side, x : x + side]
        cover = _silhouette(rng, side, length)
        inside = cover > 0.5
        if taken.any() or inside.sum() < 12:
            continue
        behind = window.astype(np.float32)
        if rng.random() < 0.15:  # a piece from close by, which looks like a part that is bent or gone
            top, left = np.clip(rng.normal((y, x), side / 2), 0, (height - side, width - side)).astype(int)
            surface = bare[top : top + side, left : left + side].astype(np.float32)
        else:
            surface = _surface(rng, side, donors, behind[inside].mean(0), cover, coloured)
        if rng.random() < 0.2:
            shadow = np.roll(cover, rng.integers(-3, 4, 2).tolist(), (0, 1))
            behind *= 1 - rng.uniform(0.2, 0.8) * shadow[..., None]
        cover = cv2.GaussianBlur(cover, (0, 0), rng.uniform(0.3, 1.5))[..., None]
        drawn = (behind + cover * (surface - behind)).clip(0, 255)
        change = np.abs(drawn - window)[inside].mean() / (window[inside].mean() + 30)
        taken[inside] = 255 if change > 0.09 else 1
        window[:] = drawn
    return marked


def _clouds(rng: np.random.Generator, shape: tuple[int, ...], grain: float) -> np.ndarray:
    """(h, w) noise with a spread of about 1, smooth over `grain` pixels."""
    coarse = rng.standard_normal((int(shape[0] / grain) + 2, int(shape[1] / grain) + 2), np.float32)
    return cv2.resize(coarse, shape[1::-1], interpolation=cv2.INTER_CUBIC)


def _silhouette(rng: np.random.Generator, side: int, length: float) -> np.ndarray:
    """(side, side) from 0 to 1: a lump, a shard, a bar or a tangle."""
    mask, kind, turn = np.zeros((side, side), np.uint8), rng.random(), rng.uniform(0, np.pi)
    if kind < 0.12:
        outline = cv2.resize(rng.uniform(-1, 1, (rng.integers(2, 7), 2)), (2, 40), interpolation=cv2.INTER_CUBIC)
    elif kind < 0.24:
        outline = np.array([(-1, -1), (1, -1), (1, 1), (-1, 1)]) * (1, rng.uniform(0.15, 0.7))
    else:
        corners = rng.integers(5, 20)
        angles = (np.arange(corners) + rng.uniform(-0.5, 0.5, corners)) * 2 * np.pi / corners
        radii = 1.1 - rng.uniform(0, rng.uniform(0.1, 0.6), (corners, 1))
        outline = np.stack([np.cos(angles), rng.uniform(0.4, 1) * np.sin(angles)], 1) * radii
    turned = outline @ np.array([[np.cos(turn), np.sin(turn)], [-np.sin(turn), np.cos(turn)]])
    points = [np.rint(turned * length / 2 + side / 2).astype(np.int32)]
    if kind < 0.12:
        cv2.polylines(mask, points, False, (255,), int(rng.integers(2, 7)), cv2.LINE_AA)
    else:
        cv2.fillPoly(mask, points, (255,), cv2.LINE_AA)
    return mask.astype(np.float32) / 255


def _surface(
    rng: np.random.Generator,
    side: int,
    donors: Sequence[np.ndarray],
    around: np.ndarray,
    cover: np.ndarray,
    coloured: bool,
) -> np.ndarray:
    """(side, side, 3) float32, about as bright as the colour `around` it more often than not."""
    pattern = _pattern(rng, side, donors)
    if rng.random() < 0.15:
        pattern = pattern + rng.uniform(0, 1) * _pattern(rng, side, donors)
    shading = 1 + np.exp(rng.uniform(np.log(0.09), np.log(0.45))) * pattern
    if rng.random() < 0.25:  # a rounded thing, lit from one side
        dome: np.ndarray = cv2.GaussianBlur(cover, (0, 0), side / 12)
        shading *= 0.4 + 0.7 * dome + 1.5 * (dome - np.roll(dome, rng.integers(-2, 3, 2).tolist(), (0, 1)))
    tone = around * np.exp(rng.normal(0.05, 0.3)) if rng.random() < 0.88 else np.full(3, rng.uniform(15, 240))
    if coloured:
        tone = tone * np.exp(rng.normal(0, rng.uniform(0, 0.3), 3))
    grain = rng.uniform(0, 2) * rng.standard_normal((side, side, 1), np.float32)
    return (shading[..., None] * tone + grain).astype(np.float32)


def _pattern(rng: np.random.Generator, side: int, donors: Sequence[np.ndarray]) -> np.ndarray:
    """(side, side) with mean 0 and spread 1: a turned piece of a teaching frame, overlapping chips, or noise.

    Most are smooth with a few edges, as made things are. Taught on rough ones, a head looks only for roughness.
    """
    kind = rng.random()
    if kind < 0.6:
        pattern = max((_piece(rng, side, donors) for _ in range(2)), key=lambda piece: float(piece.std()))
    elif kind < 0.85:
        chips, size = np.full((side, side), 128, np.uint8), side * np.exp(rng.uniform(-2.2, 0))
        for _ in range(min(120, int(3 * (side / size) ** 2) + 3)):
            chip = rng.uniform(0, side, 2) + rng.normal(0, size / 2, (4, 2))
            cv2.fillPoly(chips, [chip.astype(np.int32)], (int(rng.integers(256)),), cv2.LINE_AA)
        pattern = cv2.GaussianBlur(chips.astype(np.float32), (0, 0), rng.uniform(0.4, 2))
    else:
        smoothness = rng.uniform(0, 1.5)
        pattern = np.sum([grain**smoothness * _clouds(rng, (side, side), grain) for grain in (1.5, 3, 6, 12)], 0)
    return (pattern - pattern.mean()) / (pattern.std() + 1e-3)


def _piece(rng: np.random.Generator, side: int, donors: Sequence[np.ndarray]) -> np.ndarray:
    donor = donors[int(rng.integers(len(donors)))]
    centre = rng.uniform(0.1, 0.9, 2) * donor.shape[1::-1]
    angle = rng.uniform(0, 360) if rng.random() < 0.5 else 90 * int(rng.integers(4))
    move = cv2.getRotationMatrix2D(tuple(centre), angle, np.exp(rng.uniform(-0.8, 0.6)))
    move[:, 2] = move[:, 2] + side / 2 - centre
    return cv2.warpAffine(donor, move, (side, side), borderMode=cv2.BORDER_REFLECT).mean(2, np.float32)
