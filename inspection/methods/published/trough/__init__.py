"""Gao Ren and others' UNet for cable-trough covers (doi:10.13714/j.cnki.1002-3100.2024.03.011)."""

import math
from collections.abc import Sequence
from functools import cached_property
from typing import Self

import numpy as np
import torch
from torch import nn

from inspection.findings import Prediction
from inspection.frames import Frame
from inspection.images import read_image
from inspection.labels.masks import class_map
from inspection.lesson import Lesson
from inspection.methods.published.base import ON_OFF, Published, adam, batch_of, remembered
from inspection.methods.published.trough.network import UNet, bce_and_dice
from inspection.methods.trough import least_cover, outlined_samples, read_covers
from inspection.networks.runner import Runner
from inspection.networks.training import train
from inspection.networks.trunk import by_shape, fitted, input_shape
from inspection.networks.views import allot, placement, usual_size, warped
from inspection.samples import Dataset, Sample

PASSES = 200
ZOOM, SHIFT = 0.1, 0.05


class PublishedTrough(Published):
    natural_threshold = 0.5
    switches = {
        "basic_block": ON_OFF,
        "bottleneck": ON_OFF,
        "attention": ON_OFF,
        "dice": ON_OFF,
        "size": ("512", "384", "256", "192", "128", "96", "64"),
        "width": ("32", "64", "16", "8"),
        "batch": ("4", "2", "8", "16"),
    }
    network: UNet

    def build(self, pretrained: bool) -> nn.Module:
        if not 0 <= self.settings["least_cover"] <= 1 or not any(self.labels.values()):
            raise ValueError("its least cover or its labels are out of range")
        additions = map(self.is_on, ("basic_block", "bottleneck", "attention"))
        return UNet(1 + len(self.labels), self.number("width"), *additions)

    @classmethod
    def fit(cls, dataset: Dataset, lesson: Lesson) -> Self:
        samples = outlined_samples(dataset)
        method = cls.untaught(dataset.labels, {"least_cover": least_cover(samples, dataset.labels)}, lesson)
        size = method.least_size(usual_size(samples))
        shape = size[::-1]

        def load(sample: Sample) -> tuple[np.ndarray, np.ndarray]:
            frame = read_image(sample.path, lambda _: size)
            return fitted(frame.pixels, shape), class_map(sample, list(dataset.labels), frame.size, shape)

        loaded = remembered(load, math.prod(shape))

        def view(sample: Sample, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
            pixels, classes = loaded(sample)
            matrix = placement(size, shape, rng, 1 + rng.uniform(-ZOOM, ZOOM), shift=SHIFT)
            return warped(pixels, size, matrix, shape), warped(classes, size, matrix, shape, classes=True)

        def draw(rng: np.random.Generator) -> list[torch.Tensor]:
            shares = allot([samples[row] for row in rng.permutation(len(samples))], method.number("batch"), rng)
            views = [view(sample, rng) for sample, share in shares for _ in range(share)]
            return [batch_of(part, lesson.device) for part in zip(*views, strict=True)]

        def loss(batch: list[torch.Tensor]) -> torch.Tensor:
            return bce_and_dice(method.network.logits(batch[0]), batch[1], method.is_on("dice"))

        steps = method.steps_for(PASSES, len(samples))
        train(method.network, draw, [adam(method.network, loss)], lesson, steps, "Learning the covers")
        return method

    def least_size(self, size: tuple[int, int]) -> tuple[int, int]:
        return input_shape(size, self.number("size"))[::-1]

    @cached_property
    def _runner(self) -> Runner:
        return Runner(self.network, self.device)

    def predict(self, frames: Sequence[Frame]) -> list[Prediction]:
        outputs = by_shape(self._runner, [fitted(frame.pixels, self.least_size(frame.size)[::-1]) for frame in frames])
        return [
            read_covers(chances, frame.size, self.labels, self.settings["least_cover"])
            for frame, (chances,) in zip(frames, outputs, strict=True)
        ]
