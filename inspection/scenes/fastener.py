"""One rail from a trolley's camera, held to two sleepers by bolted W-shaped clips."""

import numpy as np

from inspection.samples import Region
from inspection.scenes import Scene
from inspection.scenes.ground import HEIGHT, WIDTH, Ground, ballast, region
from inspection.scenes.outlines import blob, oblong, rectangle, ring, rounded, smoothed, turned

VIEWS = ("ballast", "slab")
FAULTS = ("missing", "broken", "displaced", "foreign object")
METRES_PER_PIXEL = 0.00125

_PITCH = 480  # 0.6 m
_FOOT, _HEAD = 60, 29  # half the width of the rail's
_BOLT = 36  # from the edge of the foot
_ROD = 11
# Half a clip about its bolt, from the middle loop round the heel to the toe; x points away from the rail.
_ARM = smoothed(
    np.array(
        [(-22, 0), (-21, 14), (0, 15), (30, 14), (50, 22), (50, 50), (10, 64), (-30, 56), (-49, 38), (-49, 12)], float
    )
)
_RUST = (112, 66, 40)
_LITTER = ((205, 200, 190), (50, 90, 160), (170, 50, 40), (200, 160, 50), (60, 120, 80), (35, 35, 38))


def render(view: str, place: int, shot: int, fault: str | None = None) -> Scene:
    """A fault takes one fastener or, at about one place in five, two in a row."""
    track, moment = np.random.default_rng([VIEWS.index(view), place]), np.random.default_rng([place, shot, 1])
    shift = moment.uniform(-14, 14), moment.uniform(-18, 18)
    rail = WIDTH / 2 + track.uniform(-16, 16) + shift[0]
    first = (HEIGHT - _PITCH) / 2 + track.uniform(-35, 35) + shift[1]
    rows = [first + index * _PITCH + track.uniform(-6, 6) for index in range(2)]
    ground = _sleepers(rows, track, shift) if view == "ballast" else _slab(rail, rows, track)
    for _ in range(3):
        ground.stain(
            rail + moment.normal(0, 150),
            moment.uniform(0, HEIGHT),
            (moment.uniform(15, 50), moment.uniform(25, 90)),
            (48, 43, 38),
            moment.uniform(0, 0.55),
        )
    _rail(ground, rail, track)
    paint = np.array((62, 64, 70) if view == "ballast" else (46, 84, 118))
    faulty_side, faulty_rows = track.choice([-1, 1]), ([0], [1], [0], [1], [0, 1])[track.integers(5)]
    regions = []
    for index, y in enumerate(rows):
        for side in (-1, 1):
            state = fault if fault and side == faulty_side and index in faulty_rows else "normal"
            own = np.random.default_rng([VIEWS.index(view), place, index, side + 1])
            regions.append(_fastener(ground, np.array([rail + side * (_FOOT + _BOLT), y]), side, state, paint, own))
    return Scene(ground.photograph(moment), tuple(regions))


def _concrete(track: np.random.Generator) -> np.ndarray:
    return np.array([1, 0.98, 0.94]) ** track.uniform(0.3, 1.8) * track.uniform(150, 182)


def _sleepers(rows: list[float], track: np.random.Generator, shift: tuple[float, float]) -> Ground:
    ground = ballast(21, track, shift)
    for y in rows:
        ground.block(oblong(-20, y - 96, WIDTH + 20, y + 96), _concrete(track), 22, bevel=14, rough=0.55)
        for _ in range(9):
            edge = y + track.choice([-1, 1]) * track.uniform(96, 108)
            ground.stone((track.uniform(0, WIDTH) + shift[0], edge), track.uniform(13, 23), 12, track)
    return ground


def _slab(rail: float, rows: list[float], track: np.random.Generator) -> Ground:
    ground = Ground(np.zeros((HEIGHT, WIDTH, 3), np.float32), np.zeros((HEIGHT, WIDTH), np.float32))
    colour = _concrete(track)
    ground.block(oblong(-9, -9, WIDTH + 9, HEIGHT + 9), colour * 0.92, 0, rough=0.6)
    if track.random() < 0.5:
        joint = rows[0] + _PITCH / 2
        ground.block(oblong(-9, joint - 5, WIDTH + 9, joint + 5), (52, 50, 48), -6)
    for y in rows:
        ground.block(rectangle(rail - 235, y - 104, rail + 235, y + 104, 34), colour * 1.05, 22, bevel=18)
    return ground


def _rail(ground: Ground, x: float, track: np.random.Generator) -> None:
    def strip(half: float, offset: float = 0) -> np.ndarray:
        return oblong(x + offset - half, -40, x + offset + half, HEIGHT + 40)

    rust = np.array((104, 72, 52)) * track.uniform(0.8, 1.1)
    ground.block(strip(_FOOT), rust, 36, bevel=5, rough=0.8)
    ground.block(strip(_HEAD), rust * 0.85, 84, bevel=12, rough=0.3)
    band = track.uniform(-4, 4)
    for half, tone in ((20, 120), (16, 165), (9, 196)):
        ground.block(strip(half, band), (tone, tone + 2, tone + 7), 84, bevel=0.2, rough=0.12)


def _fastener(
    ground: Ground, bolt: np.ndarray, side: int, state: str, paint: np.ndarray, own: np.random.Generator
) -> Region:
    def placed(points: np.ndarray) -> np.ndarray:
        return bolt + points * (side, 1)

    x, y = bolt
    ground.stain(x, y, (60, 62), _RUST, own.uniform(0.15, 0.6))
    plate = placed(rectangle(-_BOLT, -56, 62, 56, 7))
    plastic = np.array((136, 126, 104)) * own.uniform(0.8, 1.15)
    ground.block(plate, plastic, 32)
    ground.rod(placed(np.array([(46.0, -48), (46, 48)])), plastic * 0.7, 30, 12)
    for rib in (-30, 30):
        ground.rod(placed(np.array([(-28.0, rib), (30, rib)])), plastic * 1.1, 35, 4)
    wear = own.uniform(0, 0.55)
    steel, nut = paint * (1 - wear) + np.array(_RUST) * wear, np.array((118, 104, 92)) * own.uniform(0.75, 1.2)
    arms = [turned(_ARM * (1, half), own.normal(0, 0.6)) for half in (-1, 1)]
    pieces = [turned(np.vstack([arms[0][::-1], arms[1]]), own.uniform(-3, 3))]
    if state == "missing":
        ground.stain(x, y, (30, 34), _RUST, 0.7)
        ground.block(ring((x, y), 12), *(((20, 17, 15), 8) if own.random() < 0.6 else (nut * 0.8, 58)))
        pieces = []
    elif state == "broken":
        pieces = _snapped(pieces[0][:: own.choice([-1, 1])], own)
    elif state == "displaced":
        slid = own.random() < 0.3
        pieces = [turned(pieces[0], own.choice([-1, 1]) * own.uniform(*((6, 16) if slid else (22, 75))))]
        pieces[0] += (own.uniform(24, 36) * slid, 0)
    for piece in pieces:
        ground.rod(placed(piece), steel, 54, _ROD)
    if pieces:
        ground.block(ring((x, y), 22), nut * 0.85, 58, bevel=2)
        ground.block(ring((x, y), 16, 6, own.uniform(0, 1)), nut, 70, bevel=3)
        ground.block(ring((x, y), 8), nut * 0.8, 76, bevel=4)
    if state == "broken":
        ground.block(blob(placed(pieces[0][-1]), 6, own), (190, 180, 168), 54, rough=2)
    extent = [plate, *(placed(piece) + edge for piece in pieces for edge in ring((0, 0), _ROD / 2, 8))]
    if state == "foreign object":
        extent.append(_litter(ground, placed(own.uniform((-5, -38), (40, 38))), own))
    return region(state, np.vstack(extent))


def _snapped(clip: np.ndarray, own: np.random.Generator) -> list[np.ndarray]:
    """What the bolt still holds and, half the time, the arm that came off."""
    cut = round(len(clip) * own.uniform(0.66, 0.8))
    arm = clip[cut + 7 :]
    fallen = turned(arm - arm.mean(0), own.choice([-1, 1]) * own.uniform(25, 70)) + arm.mean(0) * (1, 1.15) + (20, 0)
    return [clip[:cut], fallen][: own.integers(1, 3)]


def _litter(ground: Ground, at: np.ndarray, own: np.random.Generator) -> np.ndarray:
    """Stones, a rag or a length of bar on the fastener. Returns points around it."""
    kind, colour = own.integers(3), np.array(_LITTER[own.integers(len(_LITTER))])
    if kind == 0:
        return np.vstack([ground.stone(at + own.normal(0, 13, 2), own.uniform(23, 32), 66, own) for _ in range(2)])
    if kind == 1:
        outline = rounded(blob(at, own.uniform(32, 46), own, corners=9), 8)
        ground.block(outline, colour, 80, bevel=9, rough=1.4)
        for _ in range(4):
            ground.rod(smoothed(at + own.normal(0, 13, (3, 2))), colour * own.uniform(0.8, 1.1), 83, 6)
        return outline
    ends, width = (
        at + turned(np.array([(-1.0, 0), (1, 0)]) * own.uniform(38, 56), own.uniform(0, 180)),
        own.uniform(16, 28),
    )
    ground.rod(ends, colour, 92, width)
    return np.vstack([ends + edge for edge in ring((0, 0), width / 2, 8)])
