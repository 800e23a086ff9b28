"""Faults drawn into clean pairs, so that a fault unlike any labelled one still alarms, on a moving part too."""

import cv2
import numpy as np

LABELS = ("missing", "foreign object", "displaced", "other")
LEAST_CONTRAST = 22  # grey levels


def make(label: str, new: np.ndarray, old: np.ndarray, texture: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Draws into the two (h, w, 3) uint8 crops, and gives (h, w) bool of where. `texture` is any third crop."""
    if label == "other":
        cover = _crack(len(new), rng)
        _lay(new, np.full_like(new, rng.uniform(0, 0.35) * new[cover > 0].mean()), cover)
        return cv2.dilate(cover, np.ones((7, 7), np.uint8)) > 0
    radius = float(np.exp(rng.uniform(np.log(6), np.log(60 if label != "displaced" else 32))))
    middle = len(new) * rng.uniform(0.25, 0.75, 2)
    # Parts are mostly boxes and discs, and litter mostly is not.
    cover = _shape(len(new), middle, radius, rng.random() < (0.25 if label == "foreign object" else 0.9), rng)
    surface = _surface(texture, old[cover > 0].mean(axis=0), middle, radius, rng)
    _lay(new if label == "foreign object" else old, surface, cover)
    if label == "missing":
        for hole in middle + rng.uniform(-0.6, 0.6, (rng.integers(0, 3), 2)) * radius:
            cv2.circle(new, hole.astype(int).tolist(), int(rng.integers(1, 4)), (20, 20, 20), -1, cv2.LINE_AA)
    if label == "displaced":
        motion = cv2.getRotationMatrix2D(middle.tolist(), rng.normal(0, 25), 1)
        heading = rng.uniform(0, 2 * np.pi)
        motion[:, 2] = motion[:, 2] + rng.uniform(5, 6 + 0.7 * radius) * np.array([np.cos(heading), np.sin(heading)])
        surface, moved = (cv2.warpAffine(layer, motion, cover.shape) for layer in (surface, cover))
        _lay(new, surface, moved)
        cover = np.maximum(cover, moved)
    return cover > 100


def scar(new: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Roughens a ragged patch of the crop, as chipping or rust would, and gives (h, w) bool of where."""
    side = len(new)
    radius = float(np.exp(rng.uniform(np.log(6), np.log(40))))
    cover = _shape(side, side * rng.uniform(0.25, 0.75, 2), radius, False, rng)
    grains = [rng.standard_normal(rng.integers(*counts, size=2).tolist(), np.float32) for counts in ((8, 20), (20, 50))]
    rough = np.add(*(cv2.resize(grain, (side, side), interpolation=cv2.INTER_CUBIC) for grain in grains))
    gain = np.exp(rng.uniform(-0.6, 0.05) + rng.uniform(0.1, 0.3) * rough)
    _lay(new, cv2.convertScaleAbs(new * gain[..., None]), cover)
    return cover > 100


def mark_both(new: np.ndarray, old: np.ndarray, texture: np.ndarray, rng: np.random.Generator) -> None:
    """Draws the same scratches, specks and fittings into the two crops, where they are no change."""
    side, slip = len(new), rng.normal(0, 0.7, 2)
    for _ in range(rng.integers(1, 4)):
        radius, middle = float(np.exp(rng.uniform(np.log(2), np.log(20)))), side * rng.uniform(0.15, 0.85, 2)
        cover = _crack(side, rng) if rng.random() < 0.25 else _shape(side, middle, radius, rng.random() < 0.3, rng)
        if rng.random() < 0.6:
            shade = rng.uniform(0.1, 0.8)
            surfaces = [cv2.convertScaleAbs(crop, alpha=shade) for crop in (new, old)]
        else:
            surfaces = [_surface(texture, old[cover > 0].mean(axis=0), middle, radius, rng)] * 2
        _lay(new, surfaces[0], cover)
        _lay(old, surfaces[1], _slipped(cover, slip))


def copy_back(new: np.ndarray, old: np.ndarray, where: np.ndarray, rng: np.random.Generator) -> None:
    """Makes `old` show what `new` shows at and round (h, w) bool `where`."""
    cover = cv2.GaussianBlur(cv2.dilate(255 * where.astype(np.uint8), np.ones((15, 15), np.uint8)), (0, 0), 3)
    _lay(old, _slipped(new, rng.normal(0, 0.7, 2)), cover)


def _slipped(crop: np.ndarray, slip: np.ndarray) -> np.ndarray:
    return cv2.warpAffine(crop, np.column_stack([np.eye(2), slip]), crop.shape[1::-1], borderMode=cv2.BORDER_REFLECT)


def _lay(crop: np.ndarray, surface: np.ndarray, cover: np.ndarray) -> None:
    alpha = cv2.GaussianBlur(cover, (3, 3), 0.7).astype(np.float32) / 255
    crop[:] = cv2.blendLinear(surface, crop, alpha, 1 - alpha)


def _crack(side: int, rng: np.random.Generator) -> np.ndarray:
    headings = rng.uniform(0, 2 * np.pi) + rng.normal(0, 0.7, rng.integers(5, 14))
    path = np.cumsum(rng.uniform(3, 8) * np.stack([np.cos(headings), np.sin(headings)], axis=1), axis=0)
    path += side * rng.uniform(0.3, 0.7, 2) - path.mean(axis=0)
    cover = np.zeros((side, side), np.uint8)
    cv2.polylines(cover, [path.astype(np.int32)], False, (255,), int(rng.integers(1, 4)), cv2.LINE_AA)
    return cover


def _shape(side: int, middle: np.ndarray, radius: float, regular: bool, rng: np.random.Generator) -> np.ndarray:
    count = int(rng.choice([4, 4, 4, 6, 20]) if regular else rng.integers(5, 14))
    angles = (np.arange(count) + 0.5) * 2 * np.pi / count
    reach = radius * (1.2 if regular else rng.uniform(0.5, 1.2, count))
    points = np.stack([reach * np.cos(angles), reach * np.sin(angles) * rng.uniform(0.35, 1)], axis=1)
    turn = cv2.getRotationMatrix2D(
        (0, 0), rng.choice([0, 0, 90, rng.uniform(0, 180)]) if regular else rng.uniform(0, 180), 1
    )
    cover = np.zeros((side, side), np.uint8)
    cv2.fillPoly(cover, [(points @ turn[:, :2] + middle).astype(np.int32)], (255,), cv2.LINE_AA)
    return cover


def _surface(
    texture: np.ndarray, behind: np.ndarray, middle: np.ndarray, radius: float, rng: np.random.Generator
) -> np.ndarray:
    colour = behind
    while np.abs(colour - behind).max() < LEAST_CONTRAST:
        colour = (rng.uniform(10, 240) + rng.normal(0, rng.choice([6, 60]), 3)).clip(0, 255)
    texture = cv2.transpose(texture)
    surface = cv2.addWeighted(texture, share := rng.uniform(0, 0.7), texture, 0, 0, dtype=cv2.CV_32F)
    surface = (surface + (colour - share * np.array(cv2.mean(texture)[:3])).astype(np.float32)).clip(0, 255)
    surface = surface.astype(np.uint8)
    for ends in middle + rng.uniform(-0.7, 0.7, (rng.integers(0, 4), 2, 2)) * radius:
        shade = (colour * rng.uniform(0.1, 1.5)).tolist()
        cv2.polylines(surface, [ends.astype(np.int32)], False, shade, int(rng.integers(1, 5)), cv2.LINE_AA)
    return surface
