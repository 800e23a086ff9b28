"""Test objects for real frames: ragged pieces of unrelated photographs, toned to their surroundings.

They share no code and no texture with the objects that the bogie method pastes to teach itself.
"""

from collections.abc import Sequence
from pathlib import Path

import cv2
import numpy as np

from inspection.geometry import bounds
from inspection.images import read_image
from inspection.samples import Region
from inspection.scenes import Scene

ROUGH_SETS = ("clips", "sleepers", "concrete")
SMOOTH_SETS = ("pantograph", "transistor", "ballscrew")
OTHER_VIEWS = ("bottom", "car-end", "coupler-side", "wheel")


def donors(data: Path, split: str) -> list[list[Path]]:
    """A third each: rough ground, smooth machinery, and other parts of freight cars, which are the hardest."""
    sets = [sorted((data / name / split).rglob("*.[jp][pn]g")) for name in ROUGH_SETS + SMOOTH_SETS]
    cars = sorted(path for view in OTHER_VIEWS for path in (data / "tfds" / view).glob("*.jpg"))
    photos = [[path for path in paths if path.parent.name != "masks"] for paths in sets]
    return photos + [cars[split == "test" :: 2]] * 3


def pasted(frame: np.ndarray, photos: Sequence[Sequence[Path]], rng: np.random.Generator, length: float) -> Scene:
    """The grey (h, w, 3) frame in another light, with one object about `length` pixels long on its lit parts."""
    grey = cv2.cvtColor(frame, cv2.COLOR_RGB2GRAY).astype(np.float32)
    height, width = grey.shape
    side = 2 * round(0.65 * length)
    places = rng.uniform((0.12 * width, 0.2 * height), (0.88 * width - side, 0.85 * height - side), (50, 2)).astype(int)
    x, y = next(((x, y) for x, y in places if grey[y : y + side, x : x + side].mean() > 0.7 * grey.mean()), places[0])
    window = grey[y : y + side, x : x + side]

    angles, turn = np.sort(rng.uniform(0, 2 * np.pi, 6)), rng.uniform(0, np.pi)
    angles = np.sort(np.concatenate([angles, np.arange(6) * np.pi / 3]))
    outline = np.stack([np.cos(angles), rng.uniform(0.5, 0.9) * np.sin(angles)], 1) * rng.uniform(0.75, 1.1, (12, 1))
    outline = outline @ [[np.cos(turn), np.sin(turn)], [-np.sin(turn), np.cos(turn)]] * length / 2 + side / 2
    mask = cv2.fillPoly(np.zeros((side, side), np.float32), [outline.round().astype(np.int32)], (1,))
    mask = cv2.GaussianBlur(mask, (0, 0), rng.uniform(0.8, 2))

    piece = _piece(photos[rng.integers(len(photos))], rng, side)
    piece = (piece - piece.mean()) / piece.std() * rng.uniform(0.15, 0.4) + rng.uniform(0.7, 1.5)
    window += mask * (piece * window.mean() - window)
    lit = np.clip(grey * rng.uniform(0.85, 1.15) + rng.normal(0, 1.5, grey.shape), 0, 255).astype(np.uint8)
    points = tuple((px + x, py + y) for px, py in outline.tolist())
    return Scene(cv2.cvtColor(lit, cv2.COLOR_GRAY2RGB), (Region("foreign object", bounds(points), points),))


def _piece(photos: Sequence[Path], rng: np.random.Generator, side: int) -> np.ndarray:
    """A square with something in it, not sky."""
    while True:
        photo = cv2.cvtColor(read_image(photos[rng.integers(len(photos))]).pixels, cv2.COLOR_RGB2GRAY)
        taken = min(round(side * rng.uniform(0.6, 1.6)), *photo.shape)
        y, x = rng.integers(np.array(photo.shape) - taken + 1)
        piece = cv2.resize(photo[y : y + taken, x : x + taken], (side, side), interpolation=cv2.INTER_AREA)
        if piece.std() > 10:
            return piece.astype(np.float32)
