"""What a model says about one frame."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import StrEnum

import numpy as np

from inspection.geometry import Box, Outline


class Reason(StrEnum):
    """Why a frame was not inspected."""

    EMPTY = "empty"
    UNREADABLE = "unreadable"
    TRUNCATED = "truncated"
    TOO_LARGE = "too_large"
    FEATURELESS = "featureless"
    TOO_DARK = "too_dark"
    BLOWN_OUT = "blown_out"
    BLURRED = "blurred"
    WRONG_CAMERA = "wrong_camera"
    NO_REFERENCE = "no_reference"
    PART_NOT_FOUND = "part_not_found"


@dataclass(frozen=True)
class Finding:
    label: str
    score: float  # evidence of a fault, from 0 up; never clamped
    box: Box
    fault: bool = True  # False for a part in a normal state or a harmless change, which never alarms
    confidence: float = 1.0  # that something of this label is here; ranks detections for mAP
    outline: Outline = ()
    part: str = ""


@dataclass(frozen=True)
class Threshold:
    """The score at which a finding alarms, optionally set apart for some classes."""

    value: float
    per_label: Mapping[str, float] = field(default_factory=dict)

    def for_label(self, label: str) -> float:
        return self.per_label.get(label, self.value)

    def alarms(self, finding: Finding) -> bool:
        return finding.fault and finding.score >= self.for_label(finding.label)


@dataclass
class Prediction:
    """A frame with a `reason` is not inspected: it may still hold findings and alarm, but is never clear."""

    findings: list[Finding] = field(default_factory=list)
    reason: Reason | None = None
    size: tuple[int, int] = (0, 0)  # width and height of the upright original
    time: float | None = None  # seconds from the start of a video
    seconds: float = 0.0  # for which the video shows the frame
    quality: dict[str, float] = field(default_factory=dict)  # brightness, sharpness and the like, for drift
    heat: np.ndarray | None = None  # (h, w) float32 in score units, covering the whole frame at any resolution
    classes: np.ndarray | None = None  # (h, w) uint8 from segmentation: 0 is background, then the card's labels
    reconstruction: np.ndarray | None = None  # (h, w, 3) uint8, from methods that redraw the frame

    @property
    def score(self) -> float | None:
        """The highest fault finding's score; None when there is no fault finding."""
        return max((finding.score for finding in self.findings if finding.fault), default=None)
