"""Which of the first stage's boxes are worth a close look."""

import math
from collections.abc import Sequence

import cv2
import numpy as np

from inspection.frames import Frame
from inspection.geometry import Box, area, centre, overlap
from inspection.methods.fastener.layout import MOST_BOXES
from inspection.networks.detection import Detection, decode
from inspection.networks.runner import Runner
from inspection.networks.trunk import by_shape, fitted, input_shape
from inspection.networks.views import warped

WORTH_A_LOOK = 0.2  # the first stage's quality from which the second is asked
LAST_RESORT = 0.06  # the same for a frame's best candidate
DOUBTFUL = 0.75  # below this, a close-up's best candidate is looked for again
CLOSE_UP = 0.25  # of the picture's side, that the taught objects take
ZOOMS = (0.6, 2.5)

type Candidate = tuple[Box, Detection]  # the box is in the original's pixels


def candidates(locate: Runner, frames: Sequence[Frame], side: int, usual_share: float) -> list[list[Candidate]]:
    """For each frame, the best first."""
    inputs = [fitted(frame.pixels, input_shape(frame.size, side)) for frame in frames]
    found = []
    for frame, pixels, (output,) in zip(frames, inputs, by_shape(locate, inputs), strict=True):
        own = _placed(output, frame, np.divide(pixels.shape[1::-1], frame.size), np.zeros(2))
        if own and usual_share >= CLOSE_UP and own[0][1].quality < DOUBTFUL:
            own = _reframed(locate, frame, own, side, usual_share)
        found.append(own)
    return found


def _reframed(locate: Runner, frame: Frame, found: list[Candidate], side: int, usual_share: float) -> list[Candidate]:
    """A hand-held camera frames as it likes, so the best candidate is shown again in the middle, at the taught size."""
    (box, detection), shape = found[0], input_shape(frame.size, side)
    zoom = np.clip(usual_share / math.sqrt(max(area(box), 1) / math.prod(frame.size)), *ZOOMS)
    scale = zoom * np.divide(shape[::-1], frame.size)
    shift = np.divide(shape[::-1], 2) - scale * centre(box)
    beyond = np.full((*shape, 3), cv2.mean(frame.pixels)[:3], np.uint8)
    view = warped(frame.pixels, frame.size, np.column_stack([np.diag(scale), shift]), shape, beyond)
    for better in _placed(locate(view[None])[0][0], frame, scale, shift)[:1]:
        if better[1].quality > detection.quality and overlap(better[0], box) > 0.3:
            return [better, *(other for other in found[1:] if overlap(other[0], better[0]) < 0.7)]
    return found


def _placed(output: np.ndarray, frame: Frame, scale: np.ndarray, shift: np.ndarray) -> list[Candidate]:
    """The first stage's output for a view in which the frame was scaled and then shifted."""
    placed = []
    for detection in decode(output, WORTH_A_LOOK, MOST_BOXES) or decode(output, LAST_RESORT, 1):
        x0, y0, x1, y1 = ((detection.box.reshape(2, 2) - shift) / scale).clip(0, frame.size).ravel().tolist()
        placed.append(((x0, y0, x1, y1), detection))
    return placed
