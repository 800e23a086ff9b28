"""JPEGs of captures, from the same reader that the models use, so that a box lies where the model saw it."""

import math

import cv2
import numpy as np

from inspection import video
from inspection.geometry import Box, centre
from inspection.images import read_image
from webapp.captures.models import Original
from webapp.storage import local_path

LARGEST_JPEG_SIDE = 65_000
_MARK = (255, 176, 32)


def render(original: Original, side: int | None = None, time: float | None = None, box: Box | None = None) -> bytes:
    """At most `side` pixels long. With a box: a close-up with the box drawn. Raises `images.Unreadable`."""
    whole = (0.0, 0.0, float(original.width or 1), float(original.height or 1))
    x0, y0, x1, y1 = _surroundings(box, whole) if box else whole
    scale = min((side or LARGEST_JPEG_SIDE) / max(x1 - x0, y1 - y0), math.inf if box and side else 1)
    with local_path(original.file_name) as path:
        if original.is_video:
            frame = video.frame_at(path, time or 0)
        else:
            frame = read_image(path, lambda size: (math.ceil(size[0] * scale), math.ceil(size[1] * scale)))
    fy, fx = frame.pixels.shape[0] / frame.size[1], frame.pixels.shape[1] / frame.size[0]
    window = frame.pixels[int(y0 * fy) : math.ceil(y1 * fy), int(x0 * fx) : math.ceil(x1 * fx)]
    size = max(1, round((x1 - x0) * scale)), max(1, round((y1 - y0) * scale))
    pixels = cv2.resize(window, size, interpolation=cv2.INTER_AREA if scale <= fx else cv2.INTER_CUBIC)
    if box:
        left, top, right, bottom = ((np.array(box) - (x0, y0, x0, y0)) * scale).round().astype(int).tolist()
        cv2.rectangle(pixels, (left, top), (right, bottom), _MARK, 2)
    return cv2.imencode(".jpg", cv2.cvtColor(pixels, cv2.COLOR_RGB2BGR), [cv2.IMWRITE_JPEG_QUALITY, 90])[1].tobytes()


def _surroundings(box: Box, whole: Box) -> Box:
    """A 4:3 window around the box, large enough to recognise the place."""
    width = max(320.0, 2.2 * (box[2] - box[0]), 2.2 * (box[3] - box[1]) * 4 / 3)
    width, height = min(width, whole[2]), min(width * 3 / 4, whole[3])
    x, y = centre(box)
    left, top = min(max(x - width / 2, 0), whole[2] - width), min(max(y - height / 2, 0), whole[3] - height)
    return left, top, left + width, top + height
