"""Ding Fengxia's adversarial autoencoder: a tile is odd when its reconstruction has another code than its own."""

from collections.abc import Callable, Sequence
from functools import cached_property
from typing import Self

import cv2
import numpy as np
import torch
from torch import nn

from inspection.errors import InputError
from inspection.findings import Finding, Prediction
from inspection.frames import Frame
from inspection.images import read_image
from inspection.lesson import Lesson, Progress
from inspection.methods.bogie.evidence import LABEL
from inspection.methods.published.base import Published, batch_of, centred, remembered
from inspection.methods.published.bogie.network import Encoder, Generator, discriminator_loss, generator_loss
from inspection.networks.runner import Runner
from inspection.networks.training import constant, train
from inspection.networks.trunk import fitted
from inspection.networks.views import warped
from inspection.samples import Dataset, Sample

TILES = 3
PASSES, RATE, DECAY = 300, 1e-4, 5e-4
SHIFT, DEGREES = 0.1, 5  # the first as a share of a tile
RANGE_PICTURES = 200


class PublishedBogie(Published):
    switches = {
        "attention": ("se", "cbam", "self", "none"),
        "size": ("256", "128", "64"),
        "width": ("32", "64", "16", "8"),
        "batch": ("64", "32", "16", "8"),
        "optimiser": ("sgd", "adam"),
    }
    network: Generator

    def build(self, pretrained: bool) -> nn.Module:
        low, high = self.settings["range"]
        if not 0 <= low < high < 1e9 or self.labels != {LABEL: True}:
            raise ValueError("its range of scores or its label is not one that teaching gives")
        return Generator(self.number("size"), self.number("width"), self.chosen["attention"])

    @classmethod
    def fit(cls, dataset: Dataset, lesson: Lesson) -> Self:
        samples = [sample for sample in dataset.samples if sample.labelled and not dataset.faulty(sample)]
        if not samples:
            raise InputError("This method learns from normal pictures alone, and there is none. Add some.")
        method = cls.untaught({LABEL: True}, {"range": [0.0, 1.0]}, lesson)
        strip = remembered(
            lambda sample: method._strip(read_image(sample.path, method.least_size)), TILES * method.number("size") ** 2
        )
        method._train(samples, strip, lesson)
        some, distances = samples[:: len(samples) // RANGE_PICTURES + 1], []
        for sample in some:
            distances.append(method._redrawn(strip(sample))[1])
            lesson.report(Progress("Fixing the range of scores", len(distances), len(some)))
        low, high = float(np.min(distances)), float(np.max(distances))
        method.settings["range"] = [low, max(high, low + 1e-6)]
        return method

    def _train(self, samples: Sequence[Sample], strip: Callable[[Sample], np.ndarray], lesson: Lesson) -> None:
        critic = Encoder(self.number("size"), self.number("width"), self.chosen["attention"], 1).to(self.device)

        def draw(rng: np.random.Generator) -> dict[str, torch.Tensor]:
            rows = rng.integers(len(samples), size=self.number("batch")).tolist()
            return {"tiles": centred(batch_of([_tile(strip(samples[row]), rng) for row in rows], self.device))}

        def redrawing(batch: dict[str, torch.Tensor]) -> torch.Tensor:
            redrawn, codes = self.network.redraw(batch["tiles"])
            batch["redrawn"] = redrawn.detach()
            with torch.no_grad():
                real = critic.features(batch["tiles"])
            return generator_loss(critic.features(redrawn) - real, redrawn - batch["tiles"], codes)

        def telling_apart(batch: dict[str, torch.Tensor]) -> torch.Tensor:
            return discriminator_loss(critic(batch["tiles"]), critic(batch["redrawn"]))

        objectives = [
            self.descent(self.network, redrawing, RATE, DECAY, constant),
            self.descent(critic, telling_apart, RATE, DECAY, constant),
        ]
        steps = self.steps_for(PASSES, TILES * len(samples))
        train(nn.ModuleList([self.network, critic]), draw, objectives, lesson, steps, "Learning to redraw")

    def least_size(self, size: tuple[int, int]) -> tuple[int, int]:
        return TILES * self.number("size"), self.number("size")

    def predict(self, frames: Sequence[Frame]) -> list[Prediction]:
        return [self._predict(frame) for frame in frames]

    def _predict(self, frame: Frame) -> Prediction:
        redrawn, distances = self._redrawn(self._strip(frame))
        (low, high), (width, height) = self.settings["range"], frame.size
        scores = np.maximum((distances - low) / (high - low), 0)
        findings = [
            Finding(LABEL, score, (width * tile / TILES, 0, width * (tile + 1) / TILES, height))
            for tile, score in enumerate(scores.tolist())
        ]
        reconstruction = np.hstack(list(redrawn)).round().astype(np.uint8)
        return Prediction(findings, heat=np.tile(scores.repeat(32), (32, 1)), reconstruction=reconstruction)

    def _strip(self, frame: Frame) -> np.ndarray:
        return fitted(frame.pixels, self.least_size(frame.size)[::-1])

    @cached_property
    def _runner(self) -> Runner:
        return Runner(self.network, self.device)

    def _redrawn(self, strip: np.ndarray) -> list[np.ndarray]:
        return self._runner(np.stack(np.hsplit(strip, TILES)))


def _tile(strip: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """(side, TILES * side, 3) -> one of its tiles, shifted, turned and perhaps mirrored."""
    side = len(strip)
    linear = cv2.getRotationMatrix2D((0, 0), rng.uniform(-DEGREES, DEGREES), 1)[:, :2] * (int(rng.choice([-1, 1])), 1)
    middle = side * (np.array([rng.integers(TILES), 0]) + 0.5 + rng.uniform(-SHIFT, SHIFT, 2))
    return warped(strip, (TILES * side, side), np.column_stack([linear, side / 2 - linear @ middle]), (side, side))
