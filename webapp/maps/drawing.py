"""Where things go on the drawing of a car. Its A end is on the left in every projection, whichever way it passed."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from django.utils.translation import gettext_lazy as _
from django_stubs_ext import StrOrPromise

from webapp.captures.models import Capture
from webapp.defects.places import turned
from webapp.fleet.models import End, Side
from webapp.scenarios.models import Camera

View = Camera.View
PIN_SPACING = 26


@dataclass(frozen=True)
class Zone:
    """A part of the drawing that one view of the car covers. The shapes are in "maps/shapes.html"."""

    name: StrOrPromise
    shape: str
    x: int
    y: int
    width: int
    height: int


type Key = tuple[str, str, str]  # view, side, end
_BOGIE_AT: dict[str, int] = {End.A: 110, End.B: 730}
ZONES: dict[Key, Zone] = {
    (View.ROOF, "", ""): Zone(_("Roof"), "roof", 60, 56, 880, 84),
    (View.PANTOGRAPH, "", ""): Zone(_("Pantograph"), "pantograph", 150, 66, 130, 64),
    (View.SIDE, Side.LEFT, ""): Zone(_("Left side"), "side", 60, 184, 880, 90),
    (View.BOGIE_SIDE, Side.LEFT, End.A): Zone(_("A bogie, left"), "bogie", _BOGIE_AT[End.A], 277, 160, 46),
    (View.BOGIE_SIDE, Side.LEFT, End.B): Zone(_("B bogie, left"), "bogie", _BOGIE_AT[End.B], 277, 160, 46),
    (View.SIDE, Side.RIGHT, ""): Zone(_("Right side"), "side", 60, 366, 880, 90),
    (View.BOGIE_SIDE, Side.RIGHT, End.A): Zone(_("A bogie, right"), "bogie", _BOGIE_AT[End.A], 459, 160, 46),
    (View.BOGIE_SIDE, Side.RIGHT, End.B): Zone(_("B bogie, right"), "bogie", _BOGIE_AT[End.B], 459, 160, 46),
    (View.UNDERFRAME, "", ""): Zone(_("Underframe"), "underframe", 60, 548, 880, 84),
    (View.BOGIE_BOTTOM, "", End.A): Zone(_("A bogie, bottom"), "bottom", _BOGIE_AT[End.A], 555, 160, 70),
    (View.BOGIE_BOTTOM, "", End.B): Zone(_("B bogie, bottom"), "bottom", _BOGIE_AT[End.B], 555, 160, 70),
}
_FROM_THE_SIDE = (View.SIDE, View.BOGIE_SIDE)


@dataclass(frozen=True)
class Spot:
    x: float
    y: float
    zones: list[Key]  # several when the picture does not say which end or side it shows


def zones_of(view: str, side: str, end: str = "") -> list[Key]:
    """Those that a picture may show. A side or end that is not stated could be either."""
    return [key for key in ZONES if key[0] == view and _agree(key[1], side) and _agree(key[2], end)]


def _agree(zone: str, stated: str) -> bool:
    return not zone or not stated or zone == stated


def spot(capture: Capture, box: Sequence[float], shots: int) -> Spot | None:
    """Where a region of a picture is, given how many pictures its camera takes of the car."""
    if capture.camera is None or not (keys := zones_of(capture.camera.view, capture.side, capture.end)):
        return None
    zone = ZONES[keys[0]]
    along, across = _shares(capture, capture.camera, box)
    y = zone.y + zone.height * across
    shots = max(shots, capture.shot + 1)
    if keys[0][2] and not capture.end:
        return Spot(500, y, keys)
    if keys[0][2]:
        each_end = math.ceil(shots / 2)
        shot = capture.shot - (shots - each_end if capture.end == End.B else 0)
        along = (min(max(shot, 0), each_end - 1) + along) / each_end
    elif shots == 1 and capture.end:
        along = (along + (capture.end == End.B)) / 2
    else:
        along = (capture.shot + along) / shots
    return Spot(zone.x + zone.width * along, y, keys)


def _shares(capture: Capture, camera: Camera, box: Sequence[float]) -> tuple[float, float]:
    """Of the picture: along it from the car's A end, and down the drawing."""
    width, height = capture.original.width or 1, capture.original.height or 1
    x, y = (min(max((box[i] + box[i + 2]) / 2 / size, 0), 1) for i, size in enumerate((width, height)))
    if camera.view in _FROM_THE_SIDE:
        # Someone who faces a car's right side has its A end on their right.
        return 1 - x if capture.side == Side.RIGHT else x, y
    if turned(capture):
        x, y = 1 - x, 1 - y
    return (x, y) if camera.along == Camera.Axis.X or width > 2 * height else (y, 1 - x)


def spread(spots: Sequence[Spot]) -> list[tuple[float, float]]:
    """A place for each one's pin, as near as it can be without hiding an earlier pin."""
    pins: list[tuple[float, float]] = []
    for each in spots:
        turns = ((9 * math.sqrt(step), step * 2.4) for step in range(400))
        spiral = ((each.x + reach * math.sin(angle), each.y - reach * math.cos(angle)) for reach, angle in turns)
        free = (place for place in spiral if all(math.dist(place, pin) >= PIN_SPACING for pin in pins))
        pins.append(next(free, (each.x, each.y)))
    return pins
