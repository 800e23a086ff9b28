"""The outlines and paths that scenes are drawn from, each as (n, 2) points."""

from collections.abc import Sequence

import numpy as np

type Vector = Sequence[float] | np.ndarray
type Points = Sequence[Sequence[float]] | np.ndarray


def ring(centre: Vector, radius: float | np.ndarray, count: int = 24, turn: float = 0) -> np.ndarray:
    angles = turn + np.arange(count) * 2 * np.pi / count
    return np.asarray(centre) + np.stack([radius * np.cos(angles), radius * np.sin(angles)], axis=1)


def oblong(x0: float, y0: float, x1: float, y1: float) -> np.ndarray:
    return np.array([(x0, y0), (x1, y0), (x1, y1), (x0, y1)], float)


def blob(at: Vector, radius: float, random: np.random.Generator, corners: int = 7) -> np.ndarray:
    angles = (np.arange(corners) + random.uniform(-0.3, 0.3, corners)) * 2 * np.pi / corners
    points = np.column_stack([np.cos(angles), np.sin(angles) * 0.8]) * radius * random.uniform(0.8, 1.2, (corners, 1))
    return turned(points, random.uniform(0, 360)) + at


def turned(points: np.ndarray, degrees: float) -> np.ndarray:
    """About the origin."""
    cos, sin = np.cos(np.radians(degrees)), np.sin(np.radians(degrees))
    return points @ np.array([[cos, sin], [-sin, cos]])


def smoothed(path: np.ndarray) -> np.ndarray:
    """Chaikin's corner cutting, keeping the two ends."""
    for _ in range(3):
        cuts = np.stack([0.75 * path[:-1] + 0.25 * path[1:], 0.25 * path[:-1] + 0.75 * path[1:]], 1)
        path = np.vstack([path[:1], cuts.reshape(-1, 2), path[-1:]])
    return path


def rounded(points: Points, radius: float) -> np.ndarray:
    """(n, 2) corners -> the same closed outline with each corner replaced by a curve."""
    corners = np.asarray(points, float)
    steps = np.linspace(0, 1, 7)[:, None]
    curves = []
    for before, corner, after in zip(np.roll(corners, 1, 0), corners, np.roll(corners, -1, 0), strict=True):
        start, end = (
            corner + (other - corner) * min(0.5, radius / max(float(np.hypot(*(other - corner))), 1e-6))
            for other in (before, after)
        )
        curves.append((1 - steps) ** 2 * start + 2 * steps * (1 - steps) * corner + steps**2 * end)
    return np.concatenate(curves)


def rectangle(x0: float, y0: float, x1: float, y1: float, radius: float = 2) -> np.ndarray:
    return rounded(oblong(x0, y0, x1, y1), radius)
