"""Foreign objects on bogies, taught from normal pictures alone."""

from collections.abc import Sequence
from typing import Any, Self

import cv2
import numpy as np
import torch
from torch.nn import functional

from inspection.errors import InputError
from inspection.findings import Finding, Prediction
from inspection.frames import Frame
from inspection.images import read_image
from inspection.lesson import Lesson, Progress
from inspection.methods.base import Method
from inspection.networks.backbone import MOBILENET, Backbone
from inspection.samples import Dataset

LABEL = "foreign object"


class Bogie(Method):
    def __init__(self, backbone: Backbone, memory: torch.Tensor) -> None:
        self.backbone, self.memory = backbone, memory
        self.labels, self.settings = {LABEL: True}, {"backbone": MOBILENET}

    @classmethod
    def fit(cls, dataset: Dataset, lesson: Lesson) -> Self:
        normal = [sample for sample in dataset.samples if not dataset.faulty(sample)]
        if not normal:
            raise InputError("There is no normal picture to teach from.")
        method = cls(Backbone(MOBILENET, [16], pretrained=True), torch.empty(0))
        patches = []
        for sample in normal:
            patches.append(method._patches(read_image(sample.path, method.least_size)))
            lesson.report(Progress("Learning", len(patches), len(normal)))
        memory = torch.cat(patches)
        method.memory = memory[torch.randperm(len(memory), generator=torch.Generator().manual_seed(0))[:8000]]
        return method

    def least_size(self, size: tuple[int, int]) -> tuple[int, int]:
        return 448, 320

    def _patches(self, frame: Frame) -> torch.Tensor:
        pixels = torch.from_numpy(cv2.resize(frame.pixels, (448, 320), interpolation=cv2.INTER_AREA))
        features = functional.avg_pool2d(self.backbone(pixels.permute(2, 0, 1)[None])[0], 3, 1, 1)
        return functional.normalize(features[0].flatten(1).T)

    def predict(self, frames: Sequence[Frame]) -> list[Prediction]:
        predictions = []
        for frame in frames:
            heat = (1 - (self._patches(frame) @ self.memory.T).amax(1)).view(20, 28).numpy()
            y, x = map(int, np.unravel_index(heat.argmax(), heat.shape))
            width, height = frame.size[0] / 28, frame.size[1] / 20
            box = max(x - 1, 0) * width, max(y - 1, 0) * height, min(x + 2, 28) * width, min(y + 2, 20) * height
            predictions.append(Prediction([Finding(LABEL, float(heat.max()), box)], heat=heat))
        return predictions

    def weights(self) -> dict[str, torch.Tensor]:
        return {"memory": self.memory, **self.backbone.state_dict()}

    @classmethod
    def restore(
        cls, weights: dict[str, torch.Tensor], labels: dict[str, bool], settings: dict[str, Any], device: str
    ) -> Self:
        backbone, memory = Backbone(MOBILENET, [16], pretrained=False), weights.pop("memory")
        backbone.load_state_dict(weights)
        return cls(backbone, memory)
