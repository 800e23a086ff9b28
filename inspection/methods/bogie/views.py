"""Teaching pictures as the backbone sees them, real and made up."""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np
import torch

from inspection.images import Size, read_image
from inspection.labels.masks import class_map
from inspection.methods.bogie import pasting, tiles
from inspection.methods.bogie.network import STRIDE
from inspection.networks.runner import Runner
from inspection.samples import Sample

OBJECT, BACKGROUND, UNSURE = 1, 0, -1
_PIXELS_PER_OBJECT = 12_000


@dataclass(frozen=True)
class View:
    """One tile."""

    sample: Sample
    seen: Size  # of the whole picture
    pixels: np.ndarray  # (h, w, 3) uint8
    maps: tuple[torch.Tensor, ...]  # (h, w, channels) float16 at strides 4, 8 and 16
    target: torch.Tensor  # (h, w) int8 at stride 8
    pasted: bool = False

    def batch(self) -> tuple[torch.Tensor, ...]:
        """The maps as (1, channels, h, w) float32."""
        return tuple(part[None].float().permute(0, 3, 1, 2) for part in self.maps)


@dataclass(frozen=True)
class Viewer:
    features: Runner
    tile: Size
    pixels_seen: int  # of a typical picture
    brightness: float
    faults: list[str]

    def real(self, sample: Sample) -> list[View]:
        frame = read_image(sample.path, lambda size: tiles.least_size(size, self.tile))
        seen = tiles.seen_size(frame.size, self.tile)
        pixels = tiles.levelled(tiles.resized(frame.pixels, seen), self.brightness)
        marked = np.where(class_map(sample, self.faults, frame.size, seen[::-1]), np.uint8(255), np.uint8(0))
        marked = cv2.dilate(marked, np.ones((5, 5), np.uint8))  # so that the smallest fault fills a cell
        return [
            View(sample, seen, part, self._maps(part), _target(marks))
            for part, marks in zip(tiles.cut(pixels, self.tile), tiles.cut(marked, self.tile), strict=True)
        ]

    def made_up(
        self, view: View, pasted: bool, donors: Sequence[np.ndarray], freedom: float, rng: np.random.Generator
    ) -> View:
        """Another pass of a normal view, with or without objects."""
        pixels = pasting.another_pass(view.pixels, rng, freedom)
        marked = pasting.paste_objects(pixels, donors, rng, pasted * self.tile[0] * self.tile[1] // _PIXELS_PER_OBJECT)
        return View(view.sample, view.seen, pixels, self._maps(pixels), _target(marked), pasted)

    def _maps(self, pixels: np.ndarray) -> tuple[torch.Tensor, ...]:
        maps = self.features(pixels[None])
        return tuple(torch.from_numpy(part[0]).half().permute(1, 2, 0).contiguous() for part in maps)


def _target(marked: np.ndarray) -> torch.Tensor:
    """(h, w) uint8 as from `paste_objects` -> cells. Those beside an object teach nothing."""
    shape = marked.shape[1] // STRIDE, marked.shape[0] // STRIDE
    covered, touched = (
        cv2.resize(mask.astype(np.float32), shape, interpolation=cv2.INTER_AREA) for mask in (marked == 255, marked > 0)
    )
    near = cv2.dilate(touched, np.ones((3, 3), np.uint8)) > 0
    return torch.from_numpy(np.where(covered > 0.3, OBJECT, np.where(near, UNSURE, BACKGROUND)).astype(np.int8))
