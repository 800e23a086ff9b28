"""Is a picture fit to inspect? It is judged against the pictures that the model was taught on."""

import math
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from functools import cached_property
from typing import Any, Self

import cv2
import numpy as np

from inspection.findings import Reason
from inspection.frames import Frame

SIDE = 256  # pictures are measured with their shorter side at this length, whatever size they came in
_CELLS = 4
_DIRECTIONS = 6
_LAYOUTS_KEPT = 96


@dataclass(frozen=True)
class Look:
    """Measurements of one picture."""

    brightness: float  # the mean grey level, 0 to 255
    highlights: float  # the grey level that 2% of the picture exceeds
    shadows: float  # the grey level that 2% of the picture falls below
    clipped: float  # the share that is white
    sharpness: float  # fine over coarse gradients, in the direction where that is lower; blind to contrast
    span: float  # from the darkest to the brightest grey
    aspect: float
    layout: np.ndarray  # (cells * cells * directions,) unit vector: which way edges run in each part of the picture

    def figures(self) -> dict[str, float]:
        return {name: round(getattr(self, name), 4) for name in ("brightness", "clipped", "sharpness")}

    @property
    def featureless(self) -> bool:
        return self.span <= 3


def least_size(size: tuple[int, int]) -> tuple[int, int]:
    scale = min(1.0, SIDE / min(size))
    return round(size[0] * scale), round(size[1] * scale)


def measure(frame: Frame) -> Look:
    grey: np.ndarray = cv2.resize(
        cv2.cvtColor(frame.pixels, cv2.COLOR_RGB2GRAY), least_size(frame.size), interpolation=cv2.INTER_AREA
    )
    shares = np.bincount(grey.ravel(), minlength=256) / grey.size
    shadows, highlights = np.searchsorted(shares.cumsum(), (0.02, 0.98))
    return Look(
        brightness=float(shares @ np.arange(256)),
        highlights=float(highlights),
        shadows=float(shadows),
        clipped=float(shares[250:].sum()),
        sharpness=_sharpness(grey),
        span=float(np.ptp(grey)) if min(grey.shape) >= 16 else 0.0,
        aspect=frame.size[0] / frame.size[1],
        layout=_layout(grey),
    )


def _sharpness(grey: np.ndarray) -> float:
    if min(grey.shape) <= 4:
        return 0.0
    across = cv2.norm(grey[:, 1:], grey[:, :-1]) / max(cv2.norm(grey[:, 4:], grey[:, :-4]), 1.0)
    down = cv2.norm(grey[1:], grey[:-1]) / max(cv2.norm(grey[4:], grey[:-4]), 1.0)
    return min(across, down)


def _layout(grey: np.ndarray) -> np.ndarray:
    small = np.sqrt(cv2.resize(grey, (64, 64), interpolation=cv2.INTER_AREA).astype(np.float32))
    strength, angle = cv2.cartToPolar(cv2.Sobel(small, -1, 1, 0), cv2.Sobel(small, -1, 0, 1))
    direction = np.rint(angle * _DIRECTIONS / np.pi).astype(int) % _DIRECTIONS
    cell = np.arange(64) * _CELLS // 64
    bins = (cell[:, None] * _CELLS + cell) * _DIRECTIONS + direction
    layout = np.sqrt(np.bincount(bins.ravel(), strength.ravel(), _CELLS**2 * _DIRECTIONS))
    layout -= layout.mean()
    return layout / max(float(np.linalg.norm(layout)), 1e-6)


@dataclass(frozen=True)
class Profile:
    """The limits outside which a picture is unlike those that were taught."""

    least_highlights: float
    most_shadows: float
    most_clipped: float
    least_sharpness: float
    aspects: list[float]  # lowest and highest
    layouts: list[list[float]]
    farthest_layout: float
    bits: int  # the camera's depth, at which its 16-bit files are read

    @classmethod
    def learn(cls, looks: Sequence[Look], groups: Sequence[str], bits: int) -> Self:
        def taught(name: str, quantile: float) -> float:
            return float(np.quantile([getattr(look, name) for look in looks], quantile))

        layouts = np.stack([look.layout for look in looks])
        kept = np.unique(np.linspace(0, len(looks) - 1, _LAYOUTS_KEPT).round().astype(int))
        names = np.array(groups) if len(set(groups)) > 1 else np.arange(len(looks))
        # How far a picture lies from other cars or places is how far a new one may be expected to.
        apart = np.where(names[:, None] == names[kept], np.inf, 1 - layouts @ layouts[kept].T).min(axis=1)
        return cls(
            least_highlights=0.4 * taught("highlights", 0.02),
            most_shadows=(taught("shadows", 0.98) + 255) / 2,
            most_clipped=0.2 + 0.8 * taught("clipped", 0.98),
            least_sharpness=0.25 + 0.5 * (taught("sharpness", 0.02) - 0.25),  # a smooth ramp measures 0.25
            aspects=[taught("aspect", 0) / 1.5, taught("aspect", 1) * 1.5],
            layouts=layouts[kept].round(3).tolist(),
            farthest_layout=max(0.3, 1.5 * float(np.quantile(apart.clip(max=2), 0.98))),
            bits=bits,
        )

    @classmethod
    def from_card(cls, quality: dict[str, Any]) -> Self:
        profile = cls(**quality)
        limits = (profile.least_highlights, profile.most_shadows, profile.most_clipped, profile.least_sharpness)
        narrowest, widest = profile.aspects
        if not all(map(math.isfinite, (*limits, narrowest, widest, profile.farthest_layout, profile.bits))):
            raise ValueError("its quality limits are not numbers")
        if np.array(profile.layouts, float).shape[1:] != (_CELLS**2 * _DIRECTIONS,):
            raise ValueError("its quality profile has the wrong shape")
        return profile

    @cached_property
    def _layouts(self) -> np.ndarray:
        return np.array(self.layouts)

    def to_card(self) -> dict[str, Any]:
        return asdict(self)

    def judge(self, look: Look) -> Reason | None:
        if look.featureless:
            return Reason.FEATURELESS
        if look.highlights < self.least_highlights:
            return Reason.TOO_DARK
        if look.clipped > self.most_clipped or look.shadows > self.most_shadows:
            return Reason.BLOWN_OUT
        if not self.aspects[0] <= look.aspect <= self.aspects[1]:
            return Reason.WRONG_CAMERA
        if look.sharpness < self.least_sharpness:
            return Reason.BLURRED
        if 1 - (self._layouts @ look.layout).max() > self.farthest_layout:
            return Reason.WRONG_CAMERA
        return None
