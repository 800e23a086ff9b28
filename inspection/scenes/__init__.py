"""Rendered scenes with known faults, for the demo and the tests.

Each task has a module with `VIEWS`, `FAULTS` and `render(view, place, shot, fault=None) -> Scene`.
`place` seeds what stays the same from pass to pass: the car or piece of track, and where and what its fault is.
`shot` seeds what does not: light, dirt and position.
"""

from dataclasses import dataclass

import numpy as np

from inspection.samples import Region


@dataclass(frozen=True)
class Scene:
    pixels: np.ndarray  # (h, w, 3) uint8 RGB
    regions: tuple[Region, ...]
