"""Wayside frames of freight bogies, with things lodged in them that do not belong."""

from functools import cache

import cv2
import numpy as np

from inspection.geometry import bounds
from inspection.samples import Region
from inspection.scenes import Scene, bogie_parts
from inspection.scenes.outlines import ring, rounded
from inspection.scenes.relief import Relief

VIEWS = ("bottom", "side")
FAULTS = ("foreign object",)
SIZE = (1400, 1024)

_SCALE = SIZE[0] / bogie_parts.SHEET[0]
_BUILDS = 3  # cars differ in their springs, rods and bolts
_LEDGES = {  # x0, y0, x1, y1 on the sheet: where an object can come to rest
    "side": ((150, 330, 550, 400), (70, 190, 150, 235), (550, 190, 630, 235), (250, 200, 450, 300)),
    "bottom": ((140, 140, 540, 190), (140, 240, 540, 380), (60, 410, 520, 460)),
}


def render(view: str, place: int, shot: int, fault: str | None = None) -> Scene:
    if fault not in (None, *FAULTS):
        raise ValueError(f"{fault!r} is not a bogie fault")
    index = VIEWS.index(view)
    car, passing = np.random.default_rng([index, place]), np.random.default_rng([index, place, shot, 1])
    grey = _drawing(view, place % _BUILDS) * _weathering(car)
    outline = _lodge(grey, view, car) if fault else None
    stretch = passing.uniform(0.975, 1.025)  # the train's speed
    shift = passing.uniform(-22, 22) + SIZE[0] * (1 - stretch) / 2, passing.uniform(-9, 9)
    pose = np.array([[stretch, 0, shift[0]], [0, 1, shift[1]]])
    grey = cv2.warpAffine(grey, pose, SIZE, borderMode=cv2.BORDER_REFLECT)
    grey *= _light(passing)
    grey *= _grain(passing)
    pixels = cv2.cvtColor(cv2.convertScaleAbs(grey), cv2.COLOR_GRAY2RGB)
    if outline is None:
        return Scene(pixels, ())
    points = tuple((round(x, 1), round(y, 1)) for x, y in (outline @ pose[:, :2].T + pose[:, 2]).tolist())
    return Scene(pixels, (Region(FAULTS[0], bounds(points), points),))


@cache
def _drawing(view: str, build: int) -> np.ndarray:
    sheet = Relief(np.zeros(SIZE[::-1], np.float32), _SCALE)
    {"side": bogie_parts.side, "bottom": bogie_parts.bottom}[view](sheet, np.random.default_rng(build))
    return cv2.GaussianBlur(sheet.grey, (0, 0), 0.7)


def _clouds(rng: np.random.Generator, columns: int, rows: int) -> np.ndarray:
    """Smooth noise on the sheet's grid, with a spread of about 1."""
    return cv2.resize(
        rng.standard_normal((rows, columns), np.float32), bogie_parts.SHEET, interpolation=cv2.INTER_CUBIC
    )


def _weathering(rng: np.random.Generator) -> np.ndarray:
    """Rust, run marks and flecks, as a factor on the brightness."""
    rust = 0.06 * _clouds(rng, 9, 7) + 0.035 * _clouds(rng, 40, 30) + 0.03 * _clouds(rng, 260, 200)
    runs = 0.03 * _clouds(rng, 170, 9) * _clouds(rng, 7, 5).clip(0)
    flecks = 0.6 * (_clouds(rng, 300, 220) + 0.5 * _clouds(rng, 8, 6) - 2.9).clip(0, 0.7)
    return cv2.resize(rng.uniform(0.88, 1.12) + rust + runs + flecks, SIZE)


def _light(rng: np.random.Generator) -> np.ndarray:
    """The flash's fall-off, its flicker from line to line, and the day's dust."""
    rows, columns = np.indices(bogie_parts.SHEET[::-1], dtype=np.float32, sparse=True)
    spot = np.exp(-(((columns - rng.uniform(280, 420)) / 420) ** 2) - ((rows - rng.uniform(270, 360)) / 300) ** 2)
    dust = 0.03 * _clouds(rng, 22, 16) + 0.012 * _clouds(rng, 2, 256)
    return cv2.resize((rng.uniform(1.0, 1.35) * (0.6 + 0.52 * spot + dust)).astype(np.float32), SIZE)


@cache
def _noise() -> np.ndarray:
    return 1 + 0.04 * np.random.default_rng(0).standard_normal((SIZE[1] + 64, SIZE[0] + 64), np.float32)


def _grain(rng: np.random.Generator) -> np.ndarray:
    x, y = rng.integers(64, size=2)
    return _noise()[y : y + SIZE[1], x : x + SIZE[0]]


def _lodge(grey: np.ndarray, view: str, rng: np.random.Generator) -> np.ndarray:
    """Draws a stone, bottle, spanner, rag or coil of wire, and returns its (n, 2) outline in pixels."""
    x0, y0, x1, y1 = _LEDGES[view][rng.integers(len(_LEDGES[view]))]
    centre, angle, size = rng.uniform((x0, y0), (x1, y1)), rng.uniform(-0.9, 0.9), rng.uniform(0.85, 1.25)
    turn = size * np.array([[np.cos(angle), np.sin(angle)], [-np.sin(angle), np.cos(angle)]])
    sheet, tone, drawn = Relief(grey, _SCALE), rng.uniform(125, 185), []

    def placed(points: np.ndarray | list[tuple[int, int]]) -> np.ndarray:
        drawn.append(np.asarray(points) @ turn + centre)
        return drawn[-1]

    match rng.choice(["stone", "bottle", "spanner", "rag", "wire"]):
        case "stone":
            corners = ring((0, 0), 22, 7) * rng.uniform(0.7, 1.15, (7, 1)) * (1.15, 0.85)
            sheet.plate(placed(corners), tone, 6, 5)
            for face in range(0, 6, 2):
                sheet.plate(placed(np.array([*corners[face : face + 3], (2, -3)])), tone * rng.uniform(0.6, 1.1), 2, 0)
        case "bottle":
            half = np.array([(-36, 11), (14, 11), (26, 4), (37, 4)])
            sheet.plate(placed(rounded([*half, *(half[::-1] * (1, -1))], 5)), tone * 0.8, 11, 5)
            sheet.plate(placed([(-20, -11), (4, -11), (4, 11), (-20, 11)]), tone * 1.25, 5, 0)
            sheet.plate(placed([(33, -5), (40, -5), (40, 5), (33, 5)]), 45, 2, 1)
        case "spanner":
            sheet.rod(placed([(-28, 0), (26, 0)]), 8 * size, tone, 4, 0.7)
            sheet.rod(placed(ring((-36, 0), 8)[[*range(24), 0]]), 5 * size, tone, 3, 0.7)
            sheet.rod(placed(ring((36, 0), 10)[4:21]), 7 * size, tone, 3, 0.7)
        case "rag":
            sheet.plate(placed(rounded(ring((0, 0), 26, 11) * rng.uniform(0.55, 1.2, (11, 1)), 5)), tone, 4, 4)
            for _ in range(7):
                sheet.rod(placed(rng.uniform(-16, 16, (3, 2))), 5, tone * rng.uniform(0.8, 1.1), 2, 0.1)
        case _:
            steps = np.linspace(0, 7 * np.pi, 90)
            loops = np.stack([15 * np.cos(steps) + 2.2 * steps - 24, (15 + 3 * np.sin(steps / 3)) * np.sin(steps)], 1)
            sheet.rod(placed(loops), 3.5, tone * 1.15, 3, 0.6)
    return cv2.convexHull((np.concatenate(drawn) * _SCALE).astype(np.float32))[:, 0].astype(float)
