"""Foreign objects on bogies, taught from normal pictures. Marked faults are learnt too, where there are any."""

import math
from collections.abc import Sequence
from dataclasses import asdict
from typing import Any, Self

import numpy as np
import torch
from torch import nn

from inspection.errors import InputError
from inspection.findings import Prediction, Reason
from inspection.frames import Frame
from inspection.images import Size, picture_size, read_image
from inspection.lesson import Lesson
from inspection.methods.base import Method
from inspection.methods.bogie import evidence, learning, tiles
from inspection.methods.bogie.network import PATCH, Features, Judges
from inspection.methods.bogie.views import Viewer
from inspection.networks.backbone import MOBILENET
from inspection.networks.runner import Runner
from inspection.samples import Dataset

SHORTER_SIDE = 512
_TILES_AT_ONCE = 64
_MOST_TILES = 500


class Bogie(Method):
    cross_validates = True
    least_score = evidence.LEAST_SCORE
    options = ("size",)

    def __init__(self, network: nn.Module, settings: dict[str, Any], device: str) -> None:
        self.labels, self.settings = {evidence.LABEL: True}, settings
        width, height = map(int, settings["tile"])
        if width % tiles.GRID or height % tiles.GRID or not all(tiles.SMALLEST <= s <= 6000 for s in (width, height)):
            raise ValueError("its tile size is out of range")
        self.tile, self.brightness = (width, height), float(settings["brightness"])
        self.typical = evidence.Typical(**settings["typical"])
        if not self.brightness > 0:
            raise ValueError("its brightness must be positive")
        self.runner = Runner(network, device)

    @classmethod
    def fit(cls, dataset: Dataset, lesson: Lesson) -> Self:
        shorter = lesson.options.get("size", str(SHORTER_SIDE))
        if not shorter.isdecimal() or not tiles.SMALLEST <= int(shorter) <= tiles.LARGEST:
            raise InputError(f"size must be a number of pixels from {tiles.SMALLEST} to {tiles.LARGEST}.")
        some = [sample.path for sample in dataset.samples[:: len(dataset.samples) // 30 + 1]]
        size = sorted(map(picture_size, some), key=lambda size: size[0] / size[1])[len(some) // 2]
        tile = tiles.tile_size(size, int(shorter))
        brightness = float(np.median([read_image(path, lambda _: (64, 64)).pixels.mean() for path in some]))
        features = Features(pretrained=True)
        seen = tiles.seen_size(size, tile)
        faults = [name for name, fault in dataset.labels.items() if fault]
        viewer = Viewer(Runner(features, lesson.device), tile, seen[0] * seen[1], brightness, faults)
        learnt = learning.learn(dataset, viewer, lesson)
        settings = {
            "backbone": MOBILENET,
            "tile": list(tile),
            "brightness": brightness,
            "heads": len(learnt.judges.heads),
            "few_frames": learnt.judges.few_frames,
            "typical": asdict(learnt.typical),
            "learnt_from": learnt.pictures,
        }
        method = cls(nn.Sequential(features, learnt.judges), settings, lesson.device)
        method.held_out_scores = learnt.held_out_scores
        return method

    def least_size(self, size: Size) -> Size:
        return tiles.least_size(size, self.tile)

    def predict(self, frames: Sequence[Frame]) -> list[Prediction]:
        sizes = [tiles.seen_size(frame.size, self.tile) for frame in frames]
        cut = [self._tiles(frame, seen) for frame, seen in zip(frames, sizes, strict=True)]
        queue = [tile for own in cut for tile in own]
        outputs = (
            maps
            for start in range(0, len(queue), _TILES_AT_ONCE)
            for maps in zip(*self.runner(np.stack(queue[start : start + _TILES_AT_ONCE])), strict=True)
        )
        return [
            self._prediction(frame, seen, [next(outputs) for _ in own])
            for frame, seen, own in zip(frames, sizes, cut, strict=True)
        ]

    def _tiles(self, frame: Frame, seen: Size) -> list[np.ndarray]:
        if seen[0] * seen[1] > _MOST_TILES * self.tile[0] * self.tile[1]:
            return []
        return tiles.cut(tiles.levelled(tiles.resized(frame.pixels, seen), self.brightness), self.tile)

    def _prediction(self, frame: Frame, seen: Size, outputs: Sequence[tuple[np.ndarray, ...]]) -> Prediction:
        if not outputs:
            return Prediction(reason=Reason.TOO_LARGE)
        maps = [tiles.join(parts, seen, self.tile) for parts in zip(*outputs, strict=True)]
        judged = evidence.Evidence(maps, len(outputs), frame.ignored, frame.size)
        heat = judged.heat(self.typical)
        if not np.isfinite(heat).all():
            raise FloatingPointError("The bogie network gave a score that is not a number.")
        elsewhere = judged.usual > self.typical.farthest_view
        return Prediction(evidence.findings(heat, frame.size), Reason.WRONG_CAMERA if elsewhere else None, heat=heat)

    def weights(self) -> dict[str, torch.Tensor]:
        return dict(self.runner.module.state_dict())

    @classmethod
    def restore(
        cls, weights: dict[str, torch.Tensor], labels: dict[str, bool], settings: dict[str, Any], device: str
    ) -> Self:
        memory, layouts = weights["1.memory"], weights["1.layouts"]
        cells = math.prod(settings["tile"]) // tiles.GRID**2
        if not 1 <= settings["heads"] <= learning.HEADS or not (memory.numel() and layouts.numel()):
            raise ValueError("its heads or its memories are out of range")
        if memory.shape[:-1] != (PATCH,) or layouts.shape[:-1] != (cells, PATCH):
            raise ValueError("its memories do not fit its tiles")
        judges = Judges(settings["heads"], memory.float(), layouts.float(), bool(settings["few_frames"]))
        network = nn.Sequential(Features(pretrained=False), judges)
        network.load_state_dict(weights)
        return cls(network, settings, device)
