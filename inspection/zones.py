"""Parts of the picture that a supervisor told the model to ignore."""

from collections.abc import Sequence

import cv2
import numpy as np

from inspection.geometry import Box, Outline

_IGNORED_SHARE = 0.75  # something that reaches well out of a zone still counts


def zone_mask(zones: Sequence[Outline], box: Box, shape: tuple[int, ...]) -> np.ndarray:
    """(h, w) bool, for a map of that shape stretched over `box`: True inside a zone."""
    mask = np.zeros(shape[:2], np.uint8)
    scale = np.array([shape[1] / max(box[2] - box[0], 1e-3), shape[0] / max(box[3] - box[1], 1e-3)])
    for zone in zones:
        if len(zone) >= 3:
            points = ((np.array(zone) - box[:2]) * scale - 0.5).clip(-1e6, 1e6)
            cv2.fillPoly(mask, [np.rint(points).astype(np.int32)], (1,))
    return mask.astype(bool)


def is_ignored(box: Box, zones: Sequence[Outline]) -> bool:
    return bool(zones) and bool(zone_mask(zones, box, (32, 32)).mean() >= _IGNORED_SHARE)
