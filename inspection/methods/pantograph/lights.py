"""Arcs, and the lights that are not arcs, drawn into (h, w, 3) uint8 pictures for teaching."""

import cv2
import numpy as np

from inspection.geometry import Point

ARC_TINTS = ((0.35, 0.55, 1), (0.6, 0.5, 1), (0.4, 1, 0.9), (0.5, 1, 0.6), (0.8, 0.9, 1), (1, 0.7, 1), (1, 1, 1))
SPARK_TINT = (1, 0.7, 0.35)
LAMP_TINTS = ((1, 0.9, 0.7), (1, 0.75, 0.4), (1, 0.97, 0.88), (0.95, 1, 1))


def add_arc(picture: np.ndarray, centre: Point, radius: float, rng: np.random.Generator) -> np.ndarray:
    """A burnt-out core in a coloured bloom, in front of everything. Gives (h, w) bool of the core."""
    core = np.zeros(picture.shape[:2], np.uint8)
    kind = rng.random()
    if kind < 0.65:
        angles = np.linspace(0, 2 * np.pi, 14, endpoint=False)
        reach = radius * np.exp(rng.normal(0, rng.uniform(0, 0.3), 14))
        outline = np.stack([np.cos(angles), np.sin(angles)], 1) * reach[:, None] * np.exp(rng.uniform(-0.4, 0.4, 2))
        cv2.fillPoly(core, [np.round((centre + outline) * 8).astype(np.int32)], (255,), cv2.LINE_AA, 3)
    if kind > 0.45:
        for _ in range(rng.integers(1, 5)):
            path = np.cumsum(rng.normal(0, 0.3, 2) + rng.normal(0, 0.3, (6, 2)), axis=0) * (min(radius, 12) + 1)
            points = np.round((centre + np.vstack([(0, 0), path])) * 8).astype(np.int32)
            cv2.polylines(core, [points], False, (255,), int(rng.integers(1, 3 + int(radius) // 5)), cv2.LINE_AA, 3)
    sparking = rng.random() < 0.12
    tint = np.array(SPARK_TINT if sparking else ARC_TINTS[rng.integers(len(ARC_TINTS))]) * rng.uniform(0.85, 1, 3)
    soft = cv2.GaussianBlur(core.astype(np.float32) / 255, (0, 0), 0.4 + rng.uniform(0, 0.45) * min(radius, 9))
    body = soft / max(float(soft.max()), 0.05)
    # An arc thinner than a pixel no longer burns it out.
    whiteness, glare = rng.uniform(0.5, 1), np.exp(rng.uniform(-0.8 if radius < 2.5 else -0.1, 0.7))
    bloom = rng.uniform(0.05, 0.9) * min(glare, 1) * _falloff(core.shape, centre, radius * rng.uniform(1, 3), rng)
    if sparking or rng.random() < 0.25:
        bloom += _rays(core.shape, centre, radius * rng.uniform(2, 5), rng)
    light = body[..., None] * np.float32((whiteness + (1 - whiteness) * tint) * glare)
    _shine(picture, light + bloom[..., None] * np.float32(tint), rng)
    return body > 0.4


def add_lamp(picture: np.ndarray, centre: Point, radius: float, behind: bool, rng: np.random.Generator) -> None:
    """The sun or a tunnel lamp. `behind` lets whatever is dark in the picture stand in front of it."""
    shape = picture.shape[:2]
    sun = rng.random() < 0.5
    if sun:
        body = (2 * _falloff(shape, centre, radius, rng)).clip(0, 1.3)
        bloom = rng.uniform(0.1, 0.5) * _falloff(shape, centre, radius * rng.uniform(2, 6), rng)
        bloom += _rays(shape, centre, radius * rng.uniform(3, 9), rng) * rng.uniform(0, 0.6)
    else:
        body = np.zeros(shape, np.float32)
        sides = radius * rng.uniform(1.5, 5), radius * rng.uniform(0.6, 1.6)
        cv2.fillConvexPoly(body, cv2.boxPoints((centre, sides, rng.normal(0, 30))).astype(np.int32), (1,))
        body = cv2.GaussianBlur(body, (0, 0), rng.uniform(0.5, 1.2))
        bloom = rng.uniform(0, 0.5) * _falloff(shape, centre, radius * rng.uniform(1.5, 4), rng)
    tint = np.array(LAMP_TINTS[rng.integers(len(LAMP_TINTS))], np.float32)
    if behind:
        through = 1 - silhouette(picture)
        body, bloom = body * through, bloom * (0.3 + 0.7 * through)
    _shine(picture, body[..., None] * (tint + 1) / 2 + bloom[..., None] * tint, rng)


def add_glint(picture: np.ndarray, centre: Point, rng: np.random.Generator) -> None:
    """Sunlight on the metal: it keeps within the bars' outlines and has no bloom."""
    patch = np.zeros(picture.shape[:2], np.float32)
    cv2.ellipse(patch, (centre, (rng.uniform(12, 50), rng.uniform(2, 8)), 0), (1,), -1)
    shine = cv2.GaussianBlur(patch, (0, 0), 1.5) * cv2.erode(silhouette(picture), np.ones((2, 2), np.uint8))
    _shine(picture, shine[..., None] * np.array(LAMP_TINTS[rng.integers(3)]) * rng.uniform(0.2, 0.7), rng)


def silhouette(picture: np.ndarray) -> np.ndarray:
    """(h, w) float32, 1 on thin things that are darker than what lies behind them."""
    grey = cv2.cvtColor(picture, cv2.COLOR_RGB2GRAY)
    sky = cv2.morphologyEx(grey, cv2.MORPH_CLOSE, np.ones((15, 15), np.uint8)).astype(np.float32)
    return (((sky - grey) / (sky + 8) - 0.05) * 8).clip(0, 1)


def _falloff(shape: tuple[int, ...], centre: Point, radius: float, rng: np.random.Generator) -> np.ndarray:
    x, y = (
        ((np.arange(n, dtype=np.float32) - float(c)) / float(radius)) ** 2
        for n, c in zip(shape[::-1], centre, strict=True)
    )
    squared = x + y[:, None]
    return np.exp(-0.7 * squared.clip(max=40)) if rng.random() < 0.5 else 1 / (1 + squared)


def _rays(shape: tuple[int, ...], centre: Point, length: float, rng: np.random.Generator) -> np.ndarray:
    rays = np.zeros(shape, np.uint8)
    for end in centre + rng.normal(0, length, (rng.integers(3, 10), 2)):
        cv2.line(
            rays,
            (int(centre[0]), int(centre[1])),
            end.astype(int).tolist(),
            (int(rng.integers(80, 255)),),
            1,
            cv2.LINE_AA,
        )
    return rays * _falloff(shape, centre, length, rng) / 255


def _shine(picture: np.ndarray, light: np.ndarray, rng: np.random.Generator) -> None:
    """Cameras differ in how hard they clip."""
    headroom = 255 if rng.random() < 0.5 else 255 - picture
    picture[:] = np.minimum(picture + light * headroom, 255)
