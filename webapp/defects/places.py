"""Whether two sightings are at the same place, on a car or on the line."""

from enum import IntEnum

from inspection.geometry import Box, area, intersection, iou, overlap
from webapp.captures.models import Capture
from webapp.defects.models import Defect
from webapp.scenarios.models import Camera, Task

SAME_IOU = 0.4
GROWTH = 1.5  # times the judged size; boxes of one unchanged fault differ by less
GROWTH_METRES = 1.0  # a long stretch has grown by this much, whatever share of it that is
NEARBY_METRES = 1.5  # odometers disagree by more than a sleeper, so this near is doubtful, never new
ARC_METRES = 10.0  # arcs this close on one track come from one spot on the wire

_FROM_ABOVE_OR_BELOW = (Camera.View.BOGIE_BOTTOM, Camera.View.UNDERFRAME, Camera.View.ROOF)


class Fit(IntEnum):
    APART = 0
    NEAR = 1
    LARGER = 2
    SAME = 3


def turned(capture: Capture) -> bool:
    """The picture is upside down, compared with a car that leads with its A end or with a run up the line.

    A car's side looks the same whichever way the car faces, since the camera across the track then sees it.
    """
    if capture.camera is None:
        return False
    if capture.camera.view == Camera.View.TRACK:
        return capture.start_m is not None and capture.end_m is not None and capture.start_m > capture.end_m
    return capture.reversed and capture.camera.view in _FROM_ABOVE_OR_BELOW


def carried(box: Box, source: Capture, target: Capture) -> Box:
    """Where a box on one picture lies on another picture of the same place, on a car or on the line."""
    width, height = target.original.width or 1, target.original.height or 1
    x0, y0, x1, y1 = _turn(_upright(box, source), turned(target))
    along = source.along(box, None) if source.camera and source.camera.view == Camera.View.TRACK else None
    if along and target.camera and target.start_m is not None and target.end_m not in (None, target.start_m):
        low, high = sorted((metres - target.start_m) / ((target.end_m or 0) - target.start_m) for metres in along)
        x0, y0, x1, y1 = (low, y0, high, y1) if target.camera.along == Camera.Axis.X else (x0, low, x1, high)
    return x0 * width, y0 * height, x1 * width, y1 * height


def on_line(sighting: Defect) -> bool:
    return sighting.start_m is not None and sighting.capture.batch.track_id is not None


def fit(seen: Defect, known: Defect) -> Fit:
    """How a new sighting lies on a known defect of the same scenario."""
    if on_line(seen) and on_line(known):
        if seen.capture.batch.track_id != known.capture.batch.track_id:
            return Fit.APART
        return _fit_arc(seen, known) if known.scenario.task == Task.PANTOGRAPH else _fit_on_track(seen, known)
    if known.scenario.on_track or _car_place(seen.capture) != _car_place(known.capture) or not seen.capture.car_id:
        return _fit_boxes(seen, known) if (seen.capture_id, seen.time) == (known.capture_id, known.time) else Fit.APART
    return Fit.SAME if known.scenario.task == Task.PANTOGRAPH else _fit_boxes(seen, known)


def _car_place(capture: Capture) -> tuple[object, ...]:
    return capture.car_id, capture.end, capture.side, capture.shot, capture.camera and capture.camera.view


def _upright(box: Box, capture: Capture) -> Box:
    """As shares of the picture, which takes out a line scan's stretch, and the right way up."""
    width, height = capture.original.width or 1, capture.original.height or 1
    return _turn((box[0] / width, box[1] / height, box[2] / width, box[3] / height), turned(capture))


def _turn(box: Box, turn: bool) -> Box:
    return (1 - box[2], 1 - box[3], 1 - box[0], 1 - box[1]) if turn else box


def _shares(sighting: Defect) -> Box:
    x0, y0, x1, y1 = sighting.box
    return _upright((x0, y0, x1, y1), sighting.capture)


def _fit_boxes(seen: Defect, known: Defect) -> Fit:
    new, old = _shares(seen), _shares(known)
    return _fit(new, old, (max(old[2] - old[0], 0.02), max(old[3] - old[1], 0.02)), grown=False)


def _fit(new: Box, old: Box, reach: tuple[float, float], grown: bool) -> Fit:
    if overlap(new, old) >= 0.6 and (grown or area(new) > GROWTH * area(old)):
        return Fit.LARGER
    if iou(new, old) >= SAME_IOU:
        return Fit.LARGER if grown else Fit.SAME
    around = old[0] - reach[0], old[1] - reach[1], old[2] + reach[0], old[3] + reach[1]
    return Fit.NEAR if intersection(new, around) else Fit.APART


def _on_track(sighting: Defect) -> Box:
    """Shares of the picture across the line, and metres along it."""
    x0, y0, x1, y1 = _shares(sighting)
    sideways = sighting.capture.camera and sighting.capture.camera.along == Camera.Axis.X
    low, high = (y0, y1) if sideways else (x0, x1)
    start = sighting.start_m or 0.0
    return low, start, high, max(sighting.end_m or 0.0, start + 0.01)


def _fit_on_track(seen: Defect, known: Defect) -> Fit:
    a, b = seen.capture.camera, known.capture.camera
    opposite = turned(seen.capture) != turned(known.capture)
    if a and b and a.side and b.side and (a.side == b.side) == opposite:
        return Fit.APART
    grown = (
        seen.run_count > known.run_count
        or (seen.metres or 0) > (known.metres or 0) + GROWTH_METRES
        or bool(seen.area and known.area and seen.area > GROWTH * known.area)
    )
    found = _fit(_on_track(seen), _on_track(known), (0.0, NEARBY_METRES), grown)
    # Two cameras that do not say which side they watch may be looking at different rails.
    return found if a == b or (a and b and a.side and b.side) else min(found, Fit.NEAR)


def _fit_arc(seen: Defect, known: Defect) -> Fit:
    gap = max((seen.start_m or 0) - (known.end_m or 0), (known.start_m or 0) - (seen.end_m or 0))
    if gap > ARC_METRES:
        return Fit.APART
    return Fit.LARGER if (seen.seconds or 0) > GROWTH * (known.seconds or 0) else Fit.SAME
