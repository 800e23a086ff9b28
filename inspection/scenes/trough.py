"""A concrete cable trough beside the ballast, from an inspection car's camera."""

import numpy as np

from inspection.scenes import Scene
from inspection.scenes.ground import HEIGHT, WIDTH, Ground, ballast, region
from inspection.scenes.outlines import blob, oblong, smoothed

VIEWS = ("trough",)
FAULTS = ("damaged", "missing")
METRES_PER_PIXEL = 0.0025

_COVER = 200  # 0.5 m along the line
_WALL = 13
_TOP = 26
_DARK = (34, 31, 28)
_CABLES = ((30, 30, 32), (38, 38, 42), (28, 28, 28), (150, 70, 30), (40, 62, 110), (120, 120, 116))


def render(view: str, place: int, shot: int, fault: str | None = None) -> Scene:
    """A fault takes one cover or, at about one place in three, two in a row."""
    track, moment = np.random.default_rng([VIEWS.index(view), place, 7]), np.random.default_rng([place, shot, 8])
    shift = moment.uniform(-10, 10), moment.uniform(-10, 10)
    middle, half = WIDTH / 2 + track.uniform(-45, 45) + shift[0], track.uniform(116, 130)
    left, right = middle - half, middle + half
    start = track.uniform(-130, -70) + shift[1]
    first = track.integers(1, 4)
    faulty = range(first, first + 1 + (track.random() < 0.35))
    concrete = np.array([1, 0.98, 0.93]) ** track.uniform(0.3, 1.8) * track.uniform(150, 185)

    ground = ballast(13, track, shift)
    _verge(ground, right, track)
    ground.block(oblong(left - _WALL, -20, right + _WALL, HEIGHT + 20), concrete * 0.82, _TOP - 6, rough=0.9)
    ground.block(oblong(left + 5, -20, right - 5, HEIGHT + 20), (70, 63, 54), -34, bevel=1, rough=1.6)
    if fault:
        _cables(ground, left, right, start + first * _COVER, np.random.default_rng([place, 9]))
    regions = []
    for index, top in enumerate(np.arange(start, HEIGHT - 4, _COVER)):
        own = np.random.default_rng([place, index, 10])
        state = fault if fault and index in faulty else "normal"
        seat = oblong(left, top, right, top + _COVER) + np.array([own.normal(0, 1.5), 0])
        if state != "missing":
            _cover(ground, seat, concrete * own.uniform(0.9, 1.08), state == "damaged", own)
        regions.append(region(state, seat))
    for _ in range(4):
        tint = ((70, 66, 58), (74, 88, 52), (120, 96, 66))[moment.integers(3)]
        spot = moment.uniform((left - 40, 0, 14, 14), (right + 40, HEIGHT, 50, 70))
        ground.stain(spot[0], spot[1], (spot[2], spot[3]), tint, moment.uniform(0.1, 0.5))
    for _ in range(moment.integers(5)):
        ground.stone((left + abs(moment.normal(0, 35)), moment.uniform(0, HEIGHT)), moment.uniform(6, 11), _TOP, moment)
    return Scene(ground.photograph(moment), tuple(regions))


def _verge(ground: Ground, edge: float, track: np.random.Generator) -> None:
    """Bare earth and grass on the side away from the track."""
    ground.block(
        oblong(edge, -20, WIDTH + 20, HEIGHT + 20), np.array((112, 98, 76)) * track.uniform(0.8, 1.1), 4, rough=2
    )
    for x, y in track.uniform((edge + 20, 0), (WIDTH, HEIGHT), (7, 2)):
        ground.stain(x, y, (38, 60), (66, 88, 44), track.uniform(0.4, 1.0))
        tuft = np.array([(x, y) if blade % 2 else track.normal((x, y), 13) for blade in range(26)])
        ground.rod(tuft, (84, 116, 52), 11, 1.6, rough=2)


def _cables(ground: Ground, left: float, right: float, top: float, own: np.random.Generator) -> None:
    rows = np.linspace(top - 60, top + 2 * _COVER + 60, 6)
    for index in range(own.integers(4, 8)):
        path = np.column_stack([(own.uniform(left + 35, right - 35) + own.normal(0, 11, 6)), rows])
        ground.rod(smoothed(path), _CABLES[own.integers(len(_CABLES))], 2 * index - 20, own.uniform(8, 17))


def _cover(ground: Ground, seat: np.ndarray, colour: np.ndarray, damaged: bool, own: np.random.Generator) -> None:
    slab = seat + np.array([(1, 2), (-1, 2), (-1, -2), (1, -2)])
    (x0, y0), (x1, y1) = slab[0], slab[2]
    kind = own.integers(3) if damaged else None
    if kind is None or kind == 0:
        ground.block(slab, colour, _TOP, tilt=own.normal(0, 0.008, 2), rough=0.6)
    elif kind == 1:  # snapped across, with one half sunk
        crack = _jagged(
            np.array([x0, own.uniform(y0 + 50, y1 - 50)]), np.array([x1, own.uniform(y0 + 50, y1 - 50)]), own
        )
        gap = (0, own.uniform(3, 8))
        ground.block(np.vstack([slab[1::-1], crack - gap]), colour, _TOP, rough=0.6)
        ground.block(np.vstack([slab[2:], crack + gap]), colour * 0.95, _TOP - 7, tilt=(0, 0.08), rough=0.7)
    else:  # a corner broken away
        corner, after, opposite, before = np.roll(slab, own.integers(4), 0)
        ends = [corner + (other - corner) * own.uniform(0.4, 0.8) for other in (before, after)]
        ground.block(np.vstack([after, opposite, before, _jagged(ends[0], ends[1], own)]), colour, _TOP, rough=0.6)
        _cracks(ground, (ends[0] + ends[1]) / 2, [(opposite + after) / 2], own)
    for y in (y0 + 3, y1 - 3):  # lifting notches
        ground.block(oblong((x0 + x1) / 2 - 15, y - 4, (x0 + x1) / 2 + 15, y + 4), _DARK, _TOP - 14, bevel=1)
    if kind == 0:  # holed
        hole = own.uniform(slab[0] + 65, slab[2] - 65)
        _cracks(ground, hole, list(slab + (np.roll(slab, 1, 0) - slab) * own.uniform(0.1, 0.9, (4, 1))), own)
        rim = blob(hole, own.uniform(30, 50), own, corners=13)
        ground.block(rim, colour * 0.85, _TOP - 6, rough=3)
        ground.block(hole + (rim - hole) * 0.78, _DARK, -25, bevel=1, rough=2)
        for offset in (-10, 12):
            ground.rod(hole + np.array([(-26, offset), (26, offset)]), (104, 62, 40), _TOP - 10, 3)


def _cracks(ground: Ground, start: np.ndarray, ends: list[np.ndarray], own: np.random.Generator) -> None:
    for end in ends:
        ground.rod(_jagged(start, end, own), _DARK, _TOP - 5, own.uniform(1.5, 3.5))


def _jagged(start: np.ndarray, end: np.ndarray, own: np.random.Generator) -> np.ndarray:
    wander = own.normal(0, 3.5, (14, 2)).cumsum(0)
    return np.linspace(start, end, 14) + wander - np.linspace(wander[0], wander[-1], 14)
