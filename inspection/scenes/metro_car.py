"""A metro car's side and roof, in sound condition, without the fittings that can go missing and the parts that turn."""

from dataclasses import dataclass, field
from functools import lru_cache

import numpy as np

from inspection.geometry import Box, Point
from inspection.scenes.outlines import ring
from inspection.scenes.sketch import bolt, clouds, disc, line, pipe, plate, polygon, rounded, shade

WIDTH, HEIGHT = 1280, 384
LIVERIES = ((196, 44, 52), (24, 104, 178), (20, 140, 104), (226, 150, 30))
STEEL, FRAME, SHADOW = (172, 176, 180), (74, 76, 80), (24, 24, 27)


@dataclass
class Car:
    pixels: np.ndarray
    parts: list[tuple[str, Box]] = field(default_factory=list)
    mounts: list[Point] = field(default_factory=list)  # where a fitting is bolted on
    rotors: list[tuple[Point, float]] = field(default_factory=list)  # centre and radius


@lru_cache(maxsize=16)
def car(view: str, place: int) -> Car:
    rng = np.random.default_rng([place, len(view)])
    drawn = Car(np.full((HEIGHT, WIDTH, 3), SHADOW, np.uint8))
    {"side": _side, "roof": _roof}[view](drawn, rng)
    brushing = np.repeat(rng.standard_normal((HEIGHT, 1), np.float32), WIDTH, axis=1)
    wear = 1 + 0.035 * clouds(rng, (HEIGHT, WIDTH), 120, 6) + 0.012 * brushing
    drawn.pixels = (drawn.pixels * wear[..., None]).clip(0, 255).astype(np.uint8)
    return drawn


def _side(drawn: Car, rng: np.random.Generator) -> None:
    picture, livery = drawn.pixels, LIVERIES[rng.integers(len(LIVERIES))]
    x: float
    rounded(picture, (26, 14, 1254, 246), 16, STEEL)
    picture[14:60, 26:1254] = picture[14:60, 26:1254] * np.linspace(0.6, 1, 46)[:, None, None]
    rounded(picture, (26, 160, 1254, 178), 0, livery)
    for y in (194, 206, 218):
        pipe(picture, [(30, y), (1250, y)], shade(STEEL, 0.95), 3)
    plate(picture, (26, 234, 1254, 250), shade(STEEL, 0.62))
    for x in (190, 640, 1090):
        plate(picture, (x - 62, 44, x + 62, 236), shade(STEEL, 1.08), 5)
        line(picture, [(x, 46), (x, 235)], SHADOW, 3)
        for pane in (x - 50, x + 12):
            _window(picture, (pane, 66, pane + 38, 150))
            rounded(picture, (pane - 9, 160, pane + 47, 178), 0, livery)
        drawn.parts.append(("door", (x - 62, 44, x + 62, 236)))
        drawn.mounts += [(x + 92, 204), (x - 92, 40)]
    for x0, x1 in ((290, 408), (422, 540), (740, 858), (872, 990)):
        _window(picture, (x0, 66, x1, 146))
        drawn.parts.append(("window", (x0, 66, x1, 146)))
    for x in (236, 1044):
        _bogie(drawn, x)
    left = 430.0
    for name, width in (("inverter box", rng.uniform(150, 180)), ("battery box", rng.uniform(100, 120))):
        box = (left, 256, left + width, 332)
        plate(picture, box, shade((104, 110, 116), rng.uniform(0.85, 1.1)), 3)
        for x in np.arange(left + 10, left + width - 62, 6):
            line(picture, [(x, 268), (x, 320)], shade(FRAME, 0.6), 2)
        drawn.parts.append((name, box))
        drawn.mounts.append((left + width - 32, 294))
        left += width + 12
    pipe(picture, [(left + 26, 292), (836, 292)], (112, 114, 112), 48)
    for x in (left + 30, 830):
        plate(picture, (x - 3, 252, x + 3, 318), FRAME)
    drawn.parts.append(("air tank", (left, 266, 860, 318)))
    pipe(picture, [(380, 262), (404, 340), (876, 340), (900, 262)], (88, 70, 56), 5)
    pipe(picture, [(-9, 366), (WIDTH + 9, 366)], (110, 104, 98), 11)


def _window(picture: np.ndarray, box: Box) -> None:
    x0, y0, x1, y1 = box
    rounded(picture, box, 9, SHADOW)
    rounded(picture, (x0 + 3, y0 + 3, x1 - 3, y1 - 3), 7, (44, 58, 68))
    polygon(picture, [(x0 + 6, y0 + 5), ((x0 + x1) / 2, y0 + 5), (x0 + 6, y1 - 14)], (58, 74, 86))


def _bogie(drawn: Car, x: float) -> None:
    picture = drawn.pixels
    for axle in (x - 86, x + 86):
        for radius, gain in ((46, 0.9), (43, 1.9), (37, 0.7), (34, 1.3)):
            disc(picture, (axle, 315), radius, shade(FRAME, gain))
        drawn.rotors.append(((axle, 315), 34))
        drawn.parts.append(("wheelset", (axle - 46, 269, axle + 46, 361)))
    outline = [(-122, 254), (122, 254), (122, 270), (48, 272), (34, 330), (-34, 330), (-48, 272), (-122, 270)]
    polygon(picture, np.add(outline, (x, 0)), FRAME)
    line(picture, np.add([*outline, outline[0]], (x, 0)), shade(FRAME, 1.5))
    for y in (258, 267, 276):
        pipe(picture, [(x - 22, y), (x + 22, y)], (52, 52, 54), 10)
    for offset in (-112, -62, 62, 112):
        bolt(picture, (x + offset, 262))
    drawn.parts.append(("bogie", (x - 132, 252, x + 132, 361)))
    drawn.mounts.append((x, 306))


def _roof(drawn: Car, rng: np.random.Generator) -> None:
    picture = drawn.pixels
    rounded(picture, (26, 26, 1254, 358), 26, shade(STEEL, 0.86))
    for y in range(56, 335, 16):
        pipe(picture, [(44, y), (1236, y)], shade(STEEL, 0.82), 4)
    picture[26:358] = picture[26:358] * (1 - 0.45 * np.linspace(-1, 1, 332) ** 4)[:, None, None]
    for x in (250 + rng.uniform(-12, 12), 1030 + rng.uniform(-12, 12)):
        box = (x - 150, 92, x + 150, 292)
        plate(picture, box, (192, 192, 186), 16)
        for y in (144, 240):
            disc(picture, (x - 84, y), 42, FRAME)
            drawn.rotors.append(((x - 84, y), 38))
        plate(picture, (x - 22, 110, x + 56, 274), (140, 142, 140))
        for y in range(118, 270, 7):
            line(picture, [(x - 16, y), (x + 50, y)], SHADOW, 2)
        for corner in ring((0, 0), 1.414, 4, np.pi / 4):
            bolt(picture, (x + 138 * corner[0], 192 + 88 * corner[1]), 3)
        drawn.parts.append(("air conditioner", box))
        drawn.mounts += [(x + 102, 146), (x + 102, 238)]
    for y in (122, 262):
        for x in (540, 720):
            for radius, gain in ((20, 0.5), (18, 1.0), (13, 0.6), (11, 1.25)):
                disc(picture, (x, y), radius, shade((140, 72, 50), gain))
        pipe(picture, [(540, y), (720, y)], FRAME, 9)
        pipe(picture, [(560, 192 + (y - 192) * 0.5), (756, 192)], (170, 48, 44), 7)
    for x in (540, 720):
        pipe(picture, [(x, 122), (x, 262)], FRAME, 9)
    pipe(picture, [(640, 192), (756, 192)], (170, 48, 44), 11)
    for x in (556, 582):
        plate(picture, (x - 4, 78, x + 4, 306), (48, 48, 50), 4)
    drawn.parts.append(("pantograph", (518, 76, 764, 308)))
    pipe(picture, [(720, 262), (770, 300), (800, 322), (1210, 322)], (44, 44, 46), 7)
    for x in range(830, 1210, 70):
        plate(picture, (x, 315, x + 7, 329), STEEL, 1)
    drawn.parts.append(("cable", (796, 312, 1214, 332)))
    drawn.mounts += [(x + rng.uniform(-8, 8), rng.uniform(*ys)) for x in (460, 820) for ys in ((80, 150), (210, 260))]
