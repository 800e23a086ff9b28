"""A roof camera's view of the pantograph: by day, into the sun and in a tunnel, as stills and as video."""

from collections.abc import Sequence
from pathlib import Path

import cv2
import numpy as np

from inspection.arcing import ARCING, HEAD
from inspection.frames import Frame
from inspection.geometry import Box, Point, bounds
from inspection.samples import Region
from inspection.scenes import Scene
from inspection.scenes.outlines import ring
from inspection.scenes.sketch import Colour, blend, clouds, disc, expose, line, pipe, polygon, rounded, shade

VIEWS = ("roof",)
FAULTS = (ARCING,)
WIDTH, HEIGHT = 640, 360
FRAME_RATE = 25
SKIES = ((92, 140, 204), (132, 160, 196), (150, 154, 162), (150, 140, 184))
ARC_COLOURS = ((120, 170, 255), (170, 140, 255), (120, 255, 220), (215, 225, 255))


def render(view: str, place: int, shot: int, fault: str | None = None) -> Scene:
    run = _Run(place, shot)
    return run.scene(np.random.default_rng([place, shot]).uniform(0, 60), arcing=fault == ARCING)


def render_video(
    out: Path,
    place: int,
    shot: int,
    seconds: float,
    arcs: Sequence[tuple[float, float]] = (),
    lost: Sequence[tuple[float, float]] = (),
) -> None:
    """An MP4 that arcs during the spans `arcs` and has no head during `lost`: start <= time < end, in seconds."""
    from inspection.video import write_video  # stills need no PyAV

    run = _Run(place, shot)

    def frame(time: float) -> Frame:
        arcing, gone = (any(start <= time < end for start, end in spans) for spans in (arcs, lost))
        return Frame(run.scene(time, arcing, raised=not gone).pixels, (WIDTH, HEIGHT), time)

    write_video((frame(index / FRAME_RATE) for index in range(round(seconds * FRAME_RATE))), out)


def draw_pantograph(picture: np.ndarray, design: int, top: Point, width: float, tilt: float, colour: Colour) -> Box:
    """Draws one of many designs with the middle of its contact strip at `top`, and gives the head's box."""
    rng = np.random.default_rng([design, 3])
    flat, droop, gap = rng.uniform(0.2, 0.36), rng.uniform(0.05, 0.15), rng.uniform(0.02, 0.08)
    crown, bar = rng.uniform(0, 0.025), rng.uniform(0.009, 0.018) * width
    turn = np.array([[np.cos(tilt), np.sin(tilt)], [-np.sin(tilt), np.cos(tilt)]])

    def at(points: Sequence[Point] | np.ndarray) -> np.ndarray:
        return top + np.asarray(points) @ turn * width

    spread, foot, beam = rng.choice([0, 1]) * rng.uniform(0.1, 0.2), rng.uniform(0.02, 0.08), gap + 0.035
    for side in (-1, 1):
        pipe(picture, at([(side * spread, beam), (side * foot * bool(spread), 1.2)]), colour, bar * (1.4 - spread))
        line(picture, at([(side * spread, beam), (-side * foot * bool(spread), 0.7)]), colour, bar * 0.3)
    if not spread:
        polygon(picture, at([(-0.08, gap), (0.08, gap), (0.05, beam + 0.04), (-0.05, beam + 0.04)]), shade(colour, 0.7))
    pipe(picture, at([(-flat, beam), (flat, beam)]), colour, bar * 0.8)
    for x in (-flat * 0.85, flat * 0.85):
        pipe(picture, at([(x, 0.02), (x, beam + 0.025)]), colour, bar * 1.1)
    along = np.linspace(-0.5, 0.5, 41)
    drop = crown * (2 * along) ** 2 + droop * ((np.abs(along) - flat).clip(0) / (0.5 - flat)) ** rng.uniform(1.2, 2.4)
    reaches = rng.permutation([1, 0.9])
    strips = [at(np.stack([along, drop], axis=1) * reach + (0, y)) for reach, y in zip(reaches, (gap, 0), strict=True)]
    for strip in strips:
        pipe(picture, strip, colour, bar)
    x0, y0, x1, y1 = bounds(map(tuple, np.vstack([*strips, at([(0, beam + 0.04)])]).tolist()))
    return x0 - bar, y0 - bar, x1 + bar, y1 + bar


def draw_arc(picture: np.ndarray, contact: Point, size: float, rng: np.random.Generator) -> Box:
    """Forked filaments with their bloom and a few sparks, about `size` pixels from `contact` each way."""
    height, width = picture.shape[:2]
    core, sparks = np.zeros((height, width), np.uint8), np.zeros((height, width), np.uint8)
    disc(core, contact, size * 0.3, (255,))
    for _ in range(rng.integers(2, 5)):
        steps = ring((0, 0), size / 5, 1, rng.uniform(0, 7)) + rng.normal(0, size / 7, (5, 2))
        line(core, contact + np.cumsum([(0, 0), *steps], axis=0), (255,), size * rng.uniform(0.08, 0.25))
    for spark in rng.normal(0, size * 1.2, (rng.integers(0, 7), 2)):
        line(sparks, [contact + spark, contact + spark * 1.25], (200,))
    bloom = np.zeros((height // 4, width // 4), np.float32)
    small = cv2.resize(core, bloom.shape[::-1], interpolation=cv2.INTER_AREA).astype(np.float32) / 255
    for reach, strength in ((0.1, 1.0), (0.35, 1.8)):
        bloom += strength * cv2.GaussianBlur(small, (0, 0), reach * size)
    light = cv2.resize(bloom, (width, height))[..., None] * np.array(ARC_COLOURS[rng.integers(len(ARC_COLOURS))])
    light += cv2.GaussianBlur(core, (0, 0), 0.8)[..., None] + sparks[..., None] * np.array([1, 0.7, 0.3])
    picture[:] = (picture + light).clip(0, 255)
    x, y, across, down = cv2.boundingRect(core)
    return x, y, x + across, y + down


class _Run:
    """One pantograph (`place`) in one kind of weather (`shot`), at any moment."""

    def __init__(self, place: int, shot: int) -> None:
        self.place, self.shot = place, shot
        rng = np.random.default_rng([place, shot, 4])
        self.width = np.random.default_rng(place).uniform(340, 420)
        self.tunnel, self.sunny = shot % 5 == 4, shot % 5 == 2
        self.sun, self.phases = (rng.uniform(60, 580), rng.uniform(20, 110)), rng.uniform(0, 7, 4)
        shape = HEIGHT, 2 * WIDTH
        self.sky = np.full((*shape, 3), (30, 28, 26) if self.tunnel else SKIES[rng.integers(len(SKIES))], np.uint8)
        if not self.tunnel:
            blend(self.sky, (196, 204, 214), np.linspace(0, 0.6, HEIGHT, dtype=np.float32)[:, None])
        cover = clouds(rng, shape, 220, 5) * 0.4 + rng.uniform(0, 0.4)
        blend(self.sky, (44, 41, 38) if self.tunnel else (212, 212, 214), cover)

    def scene(self, time: float, arcing: bool, raised: bool = True) -> Scene:
        rng = np.random.default_rng([self.place, self.shot, round(time * 1000)])
        drift = int(abs(time * 12 % (2 * WIDTH) - WIDTH))
        picture = self.sky[:, drift : drift + WIDTH].copy()
        self._lineside(picture, time)
        sway, rise, stagger, tilt = np.sin(time * np.array([1.3, 0.45, 1.1, 2.1]) + self.phases)
        top = WIDTH / 2 + 9 * sway, 190 + 34 * rise
        contact = top[0] + 0.19 * self.width * stagger, top[1] - 1
        wire = (96, 90, 80) if self.tunnel else (46, 46, 50)
        for lean, thickness in ((0.0, 2), (26.0, 1)):
            line(picture, [(contact[0] + 40 * stagger + 2 * lean, 0), (contact[0] + lean, contact[1])], wire, thickness)
            line(picture, [(contact[0] + lean, contact[1]), (contact[0] - 30 * stagger, HEIGHT)], wire)
        regions = []
        if raised:
            metal = (112, 110, 104) if self.tunnel else (66, 66, 72)
            regions.append(Region(HEAD, draw_pantograph(picture, self.place, top, self.width, 0.025 * tilt, metal)))
        polygon(picture, [(-40, HEIGHT), (90, 338), (550, 338), (680, HEIGHT)], shade(wire, 1.1))
        if arcing:
            regions.append(Region(ARCING, draw_arc(picture, contact, rng.uniform(7, 24), rng)))
        return Scene(expose(picture, 1.0, rng), tuple(regions))

    def _lineside(self, picture: np.ndarray, time: float) -> None:
        """What rushes past overhead: lamps in a tunnel, masts in the open."""
        near = (time / (0.5 if self.tunnel else 1.8) + self.phases[0]) % 1
        if self.tunnel:
            for scale in 0.2 * 1.9 ** (near + np.arange(4)):
                x, y = WIDTH / 2 + 190 * scale, 330 - 200 * scale
                _glow(picture, (x, y), 30 * scale, (150, 120, 70))
                rounded(picture, (x - 14 * scale, y - 5 * scale, x + 14 * scale, y + 5 * scale), 1, (255, 240, 200))
            return
        if self.sunny:
            _glow(picture, self.sun, 46, (255, 226, 170))
            disc(picture, self.sun, 11, (255, 255, 246))
        scale = 0.25 / (1.06 - near)
        mast = np.array([[(-330, 60), (-330, -210)], [(-330, -190), (40, -170)], [(-330, -110), (-20, -172)]])
        for member in mast * scale + (WIDTH / 2, 350):
            line(picture, member, (78, 80, 86), 5 * scale)


def _glow(picture: np.ndarray, centre: Point, radius: float, colour: Colour) -> None:
    rows, columns = np.ogrid[: HEIGHT // 4, : WIDTH // 4]
    falloff = 1 / (1 + ((4 * columns - centre[0]) ** 2 + (4 * rows - centre[1]) ** 2) / radius**2) ** 1.5
    cv2.add(picture, cv2.resize((falloff[..., None] * colour).astype(np.uint8), (WIDTH, HEIGHT)), picture)
