"""From the three judges' maps to scores and findings.

Any judge alone can raise an alarm. All are put on one scale, on which the oddest spot of a typical normal
picture scores 1.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from inspection.findings import Finding
from inspection.geometry import Outline
from inspection.images import Size
from inspection.zones import zone_mask

LABEL = "foreign object"
LEAST_SCORE = 0.9  # only the top finding is reported below this
_LOGITS_PER_POINT = 19.0
_NO_OBJECT = -10.0  # a logit
# Copies of one picture are at no distance from each other, and would make any noise an alarm.
_LEAST_USUAL = (-np.inf, 0.05, 0.03)
_LEAST_CAUTION = (1.0, 1.0, 2.5)  # the memory of places is there for gross changes only
_TAIL, _TAIL_RISE = 0.97, 0.2  # a judge is quietened until this share of normal pictures rises no further above 1
_ENOUGH_FOR_A_TAIL = 20
_MOST_FINDINGS = 32


@dataclass(frozen=True)
class Typical:
    """What held-out normal pictures gave."""

    highest: list[float]  # for each judge, the median of the pictures' highest evidence
    caution: list[float]  # for each judge, what its rise above a score of 1 is divided by
    farthest_view: float  # the median distance above which a picture shows something else altogether

    def __post_init__(self) -> None:
        limits = zip([*self.highest, *self.caution], _LEAST_USUAL + _LEAST_CAUTION, strict=True)
        if not (all(least <= value < np.inf for value, least in limits) and self.farthest_view > 0):
            raise ValueError("its scales are out of range")


class Evidence:
    """What the judges say of one picture."""

    def __init__(self, maps: Sequence[np.ndarray], tiles: int, zones: Sequence[Outline], size: Size) -> None:
        """The maps are at strides 8, 16 and 32, over a picture of this size with these ignored zones."""
        logits, distances, misplaced = maps
        self.usual = float(np.median(distances))

        # Zones are masked before pooling and before the hills are found: both would carry a zone's score out of it.
        def masked(values: np.ndarray, ordinary: float) -> np.ndarray:
            return np.where(zone_mask(zones, (0, 0, *size), values.shape), np.float32(ordinary), values)

        self._watched = masked(np.ones_like(logits), 0)
        self._distances = masked(distances, self.usual)
        self.pooled = (
            cv2.GaussianBlur(masked(logits, _NO_OBJECT), (0, 0), 1.1),
            _pooled(self._distances, 1.5),
            _pooled(masked(misplaced, 0), 1.2) * (tiles == 1),  # a tile of a long picture has no fixed place
        )

    def heat(self, typical: Typical) -> np.ndarray:
        """Scores at stride 8."""
        known, strange, misplaced = (
            np.minimum(score, 1 + (score - 1) / caution)
            for score, caution in zip(_scores(self.pooled, typical.highest), typical.caution, strict=True)
        )
        size = known.shape[::-1]
        # Each hill keeps its pooled height but gets back its outline, or boxes would be as wide as the pooling.
        outline = cv2.resize(_pooled(self._distances, 0.7), size)
        outline = outline / cv2.dilate(outline, np.ones((9, 9), np.uint8)).clip(1e-6)
        strange = outline * cv2.resize(cv2.dilate(strange, np.ones((3, 3), np.uint8)), size)
        return self._watched * np.maximum.reduce([known, strange, cv2.resize(misplaced, size)])


def _pooled(distances: np.ndarray, sigma: float) -> np.ndarray:
    """With most weight on the farthest patches."""
    # Beyond the edge all is ordinary. Mirroring would count a speck there twice, and in a corner four times.
    padded = cv2.copyMakeBorder(distances, 6, 6, 6, 6, cv2.BORDER_CONSTANT, value=(float(np.median(distances)),))
    return np.sqrt(cv2.GaussianBlur(padded**2, (0, 0), sigma))[6:-6, 6:-6]


def _scores(pooled: Sequence[np.ndarray], highest: Sequence[float]) -> list[np.ndarray]:
    return [1 + (pooled[0] - highest[0]) / _LOGITS_PER_POINT, pooled[1] / highest[1], pooled[2] / highest[2]]


def typical(normal: Sequence[Evidence]) -> Typical:
    tops = [np.array([each.pooled[judge].max() for each in normal]) for judge in range(len(_LEAST_USUAL))]
    highest = np.maximum(np.median(tops, 1), _LEAST_USUAL).tolist()
    # Where dirt makes one judge jumpy, it would otherwise set a threshold that the others cannot reach.
    tails = np.quantile(_scores(tops, highest), _TAIL, 1) if len(normal) >= _ENOUGH_FOR_A_TAIL else np.ones(1)
    caution = np.maximum((tails - 1) / _TAIL_RISE, _LEAST_CAUTION).tolist()
    return Typical(highest, caution, float(np.quantile([each.usual for each in normal], 0.98)) + 0.12)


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
