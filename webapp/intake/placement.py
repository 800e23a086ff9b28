"""Where a file belongs, as the camera saw it, and what that is on the car or the track."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any

from django.utils.translation import gettext as _

from webapp.captures.geometry import OPPOSITE, end_of_shot, picture_length
from webapp.captures.models import Batch, BatchCar, Original
from webapp.fleet.models import End
from webapp.scenarios.models import Camera

FRONT, REAR = "front", "rear"
ODOMETER_SLACK = 2.0  # seconds of a video that its odometer file may leave out at either end


@dataclass
class Placement:
    """Plain values only, since it is stored as JSON until its file arrives."""

    camera: int | None = None
    car: str = ""  # its number
    position: int | None = None  # the car's, from 1 in passing order
    reversed: bool | None = None  # the car's B end came first
    end: str = ""  # the car's own A or B, or FRONT or REAR as it passed
    side: str = ""  # looking the way the train moves; the camera's if left out
    shot: int | None = None  # from 0, in passing order
    shots: int = 1  # how many pictures this camera took of this car
    start_m: float | None = None
    end_m: float | None = None
    step: float = 0.0  # metres on to the next picture; negative down the line
    odometer: list[list[float]] = field(default_factory=list)
    taken_at: str = ""  # ISO 8601
    problems: list[str] = field(default_factory=list)


def cameras_by_id() -> dict[int | None, Camera]:
    return Camera.objects.select_related("scenario").in_bulk()


def capture_fields(
    seen: Placement, batch: Batch, camera: Camera | None, seat: BatchCar | None, original: Original
) -> dict[str, Any]:
    """The car's own end, side and shot, so that they match from pass to pass whichever way it faces."""
    turned = bool(seat and seat.reversed)
    side = seen.side or (camera.side if camera else "")
    per_car = camera.pictures_per_car if camera else 1
    shot = seen.shot or 0
    end = {FRONT: End.A, REAR: End.B}.get(seen.end) or (end_of_shot(shot, per_car) if seat else "")
    if turned:
        end, side, shot = OPPOSITE[end], OPPOSITE[side], max(seen.shots, per_car, shot + 1) - 1 - shot
    return {
        "camera_id": seen.camera,
        "car_id": seat.car_id if seat else None,
        "end": seen.end if seen.end in End.values else end,
        "side": side,
        "shot": shot,
        "reversed": turned,
        "start_m": seen.start_m,
        "end_m": _end_m(seen, camera, original),
        "odometer": seen.odometer,
        "taken_at": datetime.fromisoformat(seen.taken_at) if seen.taken_at else batch.taken_at,
        "problem": " ".join([*seen.problems, *_odometer_problems(seen, original)]),
    }


def _end_m(seen: Placement, camera: Camera | None, original: Original) -> float | None:
    """A picture covers what its scale says; pictures of unknown scale are taken to touch."""
    if seen.start_m is None or seen.end_m is not None:
        return seen.end_m
    length = picture_length(camera, original)
    return seen.start_m + (seen.step if length is None else -length if seen.step < 0 else length)


def _odometer_problems(seen: Placement, original: Original) -> Iterable[str]:
    if seen.odometer and original.duration:
        first, last = seen.odometer[0][0], seen.odometer[-1][0]
        if first > ODOMETER_SLACK or last < original.duration - ODOMETER_SLACK:
            told = {"first": first, "last": last, "whole": original.duration}
            yield _("The odometer file covers only %(first).0f to %(last).0f s of %(whole).0f s.") % told
