"""What a model is given."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from inspection.geometry import Outline


@dataclass(frozen=True)
class Frame:
    """A decoded picture or video frame."""

    pixels: np.ndarray  # (h, w, 3) uint8 RGB, upright; may be smaller than the original
    size: tuple[int, int]  # width and height of the upright original, in which findings are reported
    time: float | None = None  # seconds from the start of a video
    references: tuple["Frame", ...] = ()  # clean passes of the same place: the baseline first, then oldest to newest
    ignored: tuple[Outline, ...] = ()
    bits: int = 8  # the depth at which the file was read: 8, 12 or 16
    seconds: float = 0.0  # for which a video shows it


@dataclass(frozen=True)
class Source:
    """A picture or video to inspect. Its kind is read from its bytes, never from its name."""

    path: Path
    references: tuple[Path, ...] = ()
    ignored: tuple[Outline, ...] = ()
    span: tuple[float, float] | None = None  # of a video: start <= time < end, in seconds
