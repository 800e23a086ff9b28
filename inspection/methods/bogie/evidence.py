"""From the two judges' maps to scores and findings.

Either judge alone can raise an alarm. Both are put on one scale, on which the oddest spot of a typical normal
picture scores 1.
"""

from dataclasses import dataclass

import cv2
import numpy as np

from inspection.findings import Finding
from inspection.images import Size

LABEL = "foreign object"
LEAST_SCORE = 0.9  # only the top finding is reported below this
_LOGITS_PER_POINT = 17.0
_MOST_FINDINGS = 32


@dataclass(frozen=True)
class Typical:
    """What held-out normal pictures gave."""

    objectness: float  # the median of their highest
    strangeness: float  # the median of their highest
    farthest_view: float  # the median distance above which a picture shows something else altogether


def objectness(logits: np.ndarray) -> np.ndarray:
    """(h, w) at stride 8, pooled over 24 x 24 pixels."""
    return cv2.blur(logits, (3, 3), borderType=cv2.BORDER_REFLECT)


def strangeness(distances: np.ndarray) -> np.ndarray:
    """(h, w) at stride 32, pooled over about 100 x 100 pixels with most weight on the farthest patches."""
    # Beyond the edge all is ordinary. Mirroring would count a speck there twice, and in a corner four times.
    padded = np.pad(distances, 3, constant_values=np.median(distances))
    return np.sqrt(cv2.GaussianBlur(padded**2, (7, 7), 1))[3:-3, 3:-3]


def heat(logits: np.ndarray, distances: np.ndarray, typical: Typical) -> np.ndarray:
    """Maps at strides 8 and 32 -> scores at stride 8."""
    known = 1 + (objectness(logits) - typical.objectness) / _LOGITS_PER_POINT
    # Each hill keeps its pooled height but gets back its outline, or boxes would be as wide as the pooling.
    height = cv2.resize(cv2.dilate(strangeness(distances), np.ones((3, 3), np.uint8)), logits.shape[::-1])
    outline = cv2.resize(distances, logits.shape[::-1])
    outline = outline / cv2.dilate(outline, np.ones((13, 13), np.uint8)).clip(1e-6)
    return np.maximum(known, height * outline / typical.strangeness)


def findings(scores: np.ndarray, size: Size) -> list[Finding]:
    """One for each hill of the (h, w) map, highest first, boxed where it stands above two thirds of its height."""
    left = scores.copy()
    ground = min(float(np.median(scores)), 0.7)
    scale = np.array([size[0] / scores.shape[1], size[1] / scores.shape[0]] * 2)
    found: list[Finding] = []
    for _ in range(4 * _MOST_FINDINGS):
        _, peak, _, (x, y) = cv2.minMaxLoc(left)
        if peak <= 0 or (found and peak < LEAST_SCORE) or len(found) == _MOST_FINDINGS:
            break
        above = (scores >= min(peak, ground + 0.65 * (peak - ground))).astype(np.uint8)
        left_edge, top, width, height = cv2.floodFill(above, None, (x, y), (2,), flags=8)[3]
        hill = above == 2
        if scores[hill].max() <= peak:  # else it is the flank of a higher one
            x0, y0, x1, y1 = (scale * (left_edge, top, left_edge + width, top + height)).tolist()
            found.append(Finding(LABEL, peak, (x0, y0, x1, y1)))
        else:
            hill &= scores >= peak - 0.1
        left[hill] = 0
    return found
