"""Line-scan passes of a metro car's side and roof, with each class of change. Shot 0 is the washed car."""

import cv2
import numpy as np

from inspection.geometry import Box, Point, bounds
from inspection.labels.classes import PART
from inspection.samples import Region
from inspection.scenes import Scene
from inspection.scenes.metro_car import FRAME, HEIGHT, SHADOW, WIDTH, Car, car
from inspection.scenes.outlines import ring
from inspection.scenes.sketch import blend, bolt, clouds, disc, expose, line, pipe, plate, polygon, shade

VIEWS = ("side", "roof")
FAULTS = ("missing", "foreign object", "displaced", "other")
STAINS = ("dirt", "water")
FITTING_COLOURS = ((206, 168, 40), (214, 214, 208), (58, 84, 120), (178, 58, 44), (128, 132, 136))
LITTER_COLOURS = ((232, 232, 226), (40, 110, 200), (214, 60, 50), (236, 190, 50), (60, 150, 80), (150, 112, 70))


def render(view: str, place: int, shot: int, fault: str | None = None) -> Scene:
    """`fault` may also be one of `STAINS`, which otherwise come and go with the shot."""
    body = car(view, place)
    picture = body.pixels.copy()
    lasting, passing = np.random.default_rng([place, 1]), np.random.default_rng([place, shot, 2])
    boxes = [(PART + name, box) for name, box in body.parts]
    for centre, radius in body.rotors:
        (_wheel if view == "side" else _fan)(picture, centre, radius, passing.uniform(0, 2 * np.pi))
        boxes += [(label, _around(centre, radius, radius)) for label in ("moving", "moving part")[: 1 + bool(shot)]]
    changed = _fittings(picture, body, lasting, fault)
    if fault == "foreign object":
        changed = _litter(picture, view, body, lasting)
    elif fault == "other":
        changed = _damage(picture, view, lasting)
    if fault and changed:
        boxes.append((fault, changed))
    for stain in STAINS:
        if fault == stain or (shot and passing.random() < 0.5):
            boxes.append((stain, _stain(picture, stain, view, passing, [box for _, box in boxes[len(body.parts) :]])))
    return _scan(picture, boxes, passing)


def _around(centre: Point, half_width: float, half_height: float) -> Box:
    return centre[0] - half_width, centre[1] - half_height, centre[0] + half_width, centre[1] + half_height


def _wheel(picture: np.ndarray, centre: Point, radius: float, turn: float) -> None:
    for hole in ring(centre, 0.7 * radius, 5, turn):
        disc(picture, hole, 6.5, shade(FRAME, 1.7))
        disc(picture, hole, 5.2, SHADOW)
    disc(picture, centre, 14, shade(FRAME, 0.6))
    disc(picture, centre, 12, (150, 128, 60))
    for head in ring(centre, 7, 3, turn):
        bolt(picture, head, 1.8)


def _fan(picture: np.ndarray, centre: Point, radius: float, turn: float) -> None:
    disc(picture, centre, radius, SHADOW)
    for tips in zip(ring(centre, radius - 2, 5, turn), ring(centre, radius - 2, 5, turn + 0.6), strict=True):
        polygon(picture, [centre, *tips], (112, 114, 118))
    for guard in (18, 28):
        disc(picture, centre, guard, (150, 150, 148), 1)
    disc(picture, centre, 9, (160, 160, 158))


def _fittings(picture: np.ndarray, body: Car, rng: np.random.Generator, fault: str | None) -> Box | None:
    """Bolts on every fitting, and gives the box of the one that is missing or displaced."""
    chosen, changed = rng.integers(len(body.mounts)), None
    swing, slip = rng.choice([-1, 1]) * rng.uniform(18, 50), ring((0, 0), rng.uniform(6, 13), 1, rng.uniform(0, 7))[0]
    for index, mount in enumerate(body.mounts):
        half = rng.uniform(15, 24), rng.uniform(10, 15)
        sprite = _fitting(half, rng)
        seat = _around(mount, *half)
        holes = [(mount[0] + side * (half[0] - 5), mount[1]) for side in (-1, 1)]
        for hole in holes:
            disc(picture, hole, 2.2, SHADOW)
        if index == chosen and fault == "missing":
            line(picture, [seat[:2], (seat[2], seat[1]), seat[2:], (seat[0], seat[3]), seat[:2]], (96, 86, 74))
            changed = seat
            continue
        moved = index == chosen and fault == "displaced"
        x, y = round(mount[0]) - 48, max(round(mount[1]) - 48, 0)
        motion = cv2.getRotationMatrix2D((48, 48), swing * moved, 1)
        motion[:, 2] += slip * moved + (mount[0] - 48 - x, mount[1] - 48 - y)
        sprite = cv2.warpAffine(sprite, motion, (96, 96))[: HEIGHT - y]
        cover = sprite[..., 3:] / np.float32(255)
        patch = picture[y : y + 96, x : x + 96]
        patch[:] = (patch * (1 - cover) + sprite[..., :3]).clip(0, 255)
        if moved:
            left, top, width, height = cv2.boundingRect(sprite[..., 3].copy())
            changed = bounds([seat[:2], seat[2:], (x + left, y + top), (x + left + width, y + top + height)])
    return changed


def _fitting(half: Point, rng: np.random.Generator) -> np.ndarray:
    """(96, 96, 4) premultiplied RGBA of a cover, a lamp or a vent."""
    sprite, colour = np.zeros((96, 96, 3), np.uint8), FITTING_COLOURS[rng.integers(len(FITTING_COLOURS))]
    plate(sprite, _around((48, 48), *half), colour, rng.uniform(2, 8))
    kind = rng.integers(3)
    if kind == 0:
        pipe(sprite, [(42, 48), (54, 48)], FRAME, 5)
    elif kind == 1:
        disc(sprite, (48, 48), 7, SHADOW)
        disc(sprite, (48, 48), 5.5, (236, 140, 40))
    else:
        for y in (43, 48, 53):
            line(sprite, [(41, y), (55, y)], SHADOW, 2)
    for side in (-1, 1):
        bolt(sprite, (48 + side * (half[0] - 5), 48))
    return np.dstack([sprite, (sprite.max(axis=2).astype(int) * 12).clip(0, 255).astype(np.uint8)])


def _litter(picture: np.ndarray, view: str, body: Car, rng: np.random.Generator) -> Box:
    """A bag, a bottle or a branch; one time in four it is caught in a wheel or a fan."""
    centre = rng.uniform(80, WIDTH - 80), rng.uniform(*((270, 330) if view == "side" else (70, 310)))
    if rng.random() < 0.25:
        centre = tuple(body.rotors[rng.integers(len(body.rotors))][0] + rng.uniform(-14, 14, 2))
    colour, size, kind = LITTER_COLOURS[rng.integers(len(LITTER_COLOURS))], rng.uniform(14, 28), rng.integers(4)
    if kind < 2:
        points = ring(centre, size * rng.uniform(0.55, 1.1, 11), 11)
        polygon(picture, np.add(points, (2, 3)), SHADOW)
        crease = centre + rng.uniform(-5, 5, 2)
        for edge in zip(points, np.roll(points, 1, axis=0), strict=True):
            polygon(picture, np.array([crease, *edge]), shade(colour, rng.uniform(0.7, 1.1)))
        return bounds(map(tuple, points))
    points = ring(centre, size, 2, rng.uniform(0, np.pi))
    if kind == 2:
        pipe(picture, points, colour, 6)
        pipe(picture, [points[0], points[0] + 0.7 * (points[1] - points[0])], colour, 14)
    else:
        pipe(picture, points, (112, 80, 48), 5)
        for share in np.linspace(0.1, 1, 7):
            leaf = points[0] + share * (points[1] - points[0]) + rng.uniform(-6, 6, 2)
            polygon(picture, ring(leaf, np.array([8, 4, 8, 4]), 4, rng.uniform(0, 3)), (70, rng.uniform(120, 170), 50))
    x0, y0, x1, y1 = bounds(map(tuple, points))
    return x0 - 8, y0 - 8, x1 + 8, y1 + 8


def _damage(picture: np.ndarray, view: str, rng: np.random.Generator) -> Box:
    """A crack with a bright torn edge."""
    if view == "side":
        start = rng.choice([350, 460, 800, 920]) + rng.uniform(-20, 20), rng.uniform(175, 205)
    else:
        start = rng.choice([440, 840]) + rng.uniform(-15, 15), rng.uniform(165, 195)
    headings = rng.uniform(0, 2 * np.pi) + rng.normal(0, 0.6, 10)
    steps = np.cumsum(rng.uniform(4, 8, (10, 1)) * np.stack([np.cos(headings), np.sin(headings)], axis=1), axis=0)
    points = start + steps - steps.mean(axis=0)
    line(picture, np.add(points, (1, 1.5)), (226, 226, 222), 2)
    line(picture, points, SHADOW, 2)
    line(picture, [points[4], points[4] + rng.uniform(-10, 10, 2)], SHADOW)
    x0, y0, x1, y1 = bounds(map(tuple, points))
    return x0 - 4, y0 - 4, x1 + 4, y1 + 4


def _stain(picture: np.ndarray, kind: str, view: str, rng: np.random.Generator, taken: list[Box]) -> Box:
    half_width, half_height = int(rng.integers(24, 50)), int(rng.integers(20, 34))
    for _ in range(20):
        x, y = int(rng.integers(90, WIDTH - 90)), int(rng.integers(*((170, 212) if view == "side" else (80, 300))))
        box = _around((x, y), half_width, half_height)
        if not any(box[0] < b[2] and b[0] < box[2] and box[1] < b[3] and b[1] < box[3] for b in taken):
            break
    patch = picture[y - half_height : y + half_height, x - half_width : x + half_width]
    shape = 2 * half_height, 2 * half_width
    inside = (1 - np.linspace(-1, 1, shape[0])[:, None] ** 2 - np.linspace(-1, 1, shape[1]) ** 2).clip(0, 1)
    if kind == "dirt":
        blend(patch, (84, 66, 44), (inside * (0.75 + 0.25 * clouds(rng, shape, 12))).clip(0, 0.75))
    else:
        runs = cv2.resize(clouds(rng, (4, shape[1]), 7, 1), shape[::-1]) if view == "side" else clouds(rng, shape, 20)
        blend(patch, (52, 66, 84), 0.42 * (8 * (inside**0.5 * (0.8 + 0.35 * runs) - 0.4)).clip(0, 1))
        for drop in rng.uniform(0.2, 0.8, (9, 2)) * shape[::-1]:
            disc(patch, drop, 0.9, (214, 224, 234))
    return box


def _scan(picture: np.ndarray, boxes: list[tuple[str, Box]], rng: np.random.Generator) -> Scene:
    """The car sways and its speed changes as it passes the camera, and the lamps are never quite the same."""
    columns = np.arange(WIDTH, dtype=np.float32)
    waves = [np.sin(columns * 2 * np.pi / rng.uniform(*period) + rng.uniform(0, 7)) for period in [(700, 1500)] * 3]
    source = (columns + rng.uniform(-8, 8) + rng.uniform(4, 12) * waves[0]).astype(np.float32)
    sway = (rng.uniform(-4, 4) + 1.5 * waves[1]).astype(np.float32)
    rows = np.arange(HEIGHT, dtype=np.float32)[:, None] + sway
    scanned = cv2.remap(picture, np.tile(source, (HEIGHT, 1)), rows, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
    gain = rng.uniform(0.8, 1.15) * (1 + 0.07 * waves[2])[:, None] * rng.uniform(0.985, 1.015, 3)
    regions = []
    for label, (x0, y0, x1, y1) in boxes:
        left, right = np.interp([x0, x1], source, columns).tolist()
        lift = float(sway[int((left + right) / 2)])
        regions.append(Region(label, (left, float(y0) - lift, right, float(y1) - lift)))
    return Scene(expose(scanned, gain, rng), tuple(regions))
