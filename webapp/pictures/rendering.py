"""JPEGs of captures, from the same reader that the models use, so that a box lies where the model saw it."""

import math
import threading
from contextlib import nullcontext

import cv2
import numpy as np

from inspection import video
from inspection.geometry import Box, centre
from inspection.images import read_image
from webapp.captures.models import Capture
from webapp.scenarios.models import ModelVersion
from webapp.storage import local_path

LARGEST_JPEG_SIDE = 65_000
LARGE_PIXELS = 20_000_000
# A page of close-ups from line scans would otherwise have every thread hold half a gigabyte at once.
_one_large_picture = threading.Lock()
_MARK = (255, 176, 32)


def render(
    capture: Capture,
    side: int | None = None,
    time: float | None = None,
    box: Box | None = None,
    window: Box | None = None,
) -> bytes:
    """At most `side` pixels long. With a box: a close-up with the box drawn. With a window: only that part.

    Raises `images.Unreadable`, or FileNotFoundError if retention has removed the file.
    """
    x0, y0, x1, y1 = part = surroundings(box, capture) if box else _within(window, capture)
    scale = min((side or LARGEST_JPEG_SIDE) / max(x1 - x0, y1 - y0), math.inf if box and side else 1)
    pixels = cut_out(capture, part, scale, time)
    if box:
        left, top, right, bottom = ((np.array(box) - (x0, y0, x0, y0)) * scale).round().astype(int).tolist()
        cv2.rectangle(pixels, (left, top), (right, bottom), _MARK, 2)
    return cv2.imencode(".jpg", cv2.cvtColor(pixels, cv2.COLOR_RGB2BGR), [cv2.IMWRITE_JPEG_QUALITY, 90])[1].tobytes()


def cut_out(capture: Capture, part: Box, scale: float, time: float | None) -> np.ndarray:
    """(h, w, 3) uint8 RGB: that part of the upright original, scaled."""
    x0, y0, x1, y1 = part
    large = (capture.original.width or 0) * (capture.original.height or 0) > LARGE_PIXELS
    with local_path(capture.original.file_name) as path, _one_large_picture if large else nullcontext():
        if capture.original.is_video:
            frame = video.frame_at(path, time or 0)
        else:
            frame = read_image(
                path, lambda size: (math.ceil(size[0] * scale), math.ceil(size[1] * scale)), _bits(capture)
            )
    fy, fx = frame.pixels.shape[0] / frame.size[1], frame.pixels.shape[1] / frame.size[0]
    pixels = frame.pixels[int(y0 * fy) : math.ceil(y1 * fy), int(x0 * fx) : math.ceil(x1 * fx)]
    size = max(1, round((x1 - x0) * scale)), max(1, round((y1 - y0) * scale))
    return cv2.resize(pixels, size, interpolation=cv2.INTER_AREA if scale <= fx else cv2.INTER_CUBIC)


def surroundings(box: Box, capture: Capture) -> Box:
    """A 4:3 window around the box, large enough to recognise the place."""
    whole = _within(None, capture)
    width = max(320.0, 2.2 * (box[2] - box[0]), 2.2 * (box[3] - box[1]) * 4 / 3)
    width, height = min(width, whole[2]), min(width * 3 / 4, whole[3])
    x, y = centre(box)
    left, top = min(max(x - width / 2, 0), whole[2] - width), min(max(y - height / 2, 0), whole[3] - height)
    return left, top, left + width, top + height


def _within(window: Box | None, capture: Capture) -> Box:
    """At least one pixel, inside the picture."""
    width, height = capture.original.width or 1, capture.original.height or 1
    x0, y0, x1, y1 = window or (0, 0, width, height)
    x0, y0 = min(max(x0, 0), width - 1), min(max(y0, 0), height - 1)
    return x0, y0, min(max(x1, x0 + 1), width), min(max(y1, y0 + 1), height)


def _bits(capture: Capture) -> int:
    """The depth at which its model read it, or will. A dark 16-bit picture would otherwise be shown as a 12-bit one."""
    versions = ModelVersion.objects.values_list("card_data__quality__bits", flat=True)
    if capture.inspection_id:
        return versions.filter(inspections=capture.inspection_id).first() or 8
    active = capture.camera and capture.camera.scenario.active_model_id
    return (active and versions.filter(pk=active).first()) or 8
