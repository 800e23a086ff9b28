"""The interface that every method implements."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, ClassVar, Self

import torch
from torch import nn

from inspection.findings import Prediction
from inspection.frames import Frame
from inspection.lesson import Lesson
from inspection.samples import Dataset


class Method(ABC):
    """Picture quality, ignored zones, the floor and the threshold are applied around it, in `scoring`."""

    labels: dict[str, bool]  # class name -> is it a fault; every label that its findings can carry
    settings: dict[str, Any]  # JSON, stored in the model file and given back to `restore`

    # For scores that are probabilities: where the threshold lies unless held-out pictures say otherwise.
    natural_threshold: ClassVar[float | None] = None
    # A method that cross-validates is given every picture, and `fit` leaves in `held_out_scores` what each one
    # scores when its own group is forgotten. For any other, `teaching` holds pictures out.
    cross_validates: ClassVar[bool] = False
    held_out_scores: Mapping[Path, float]
    least_score: ClassVar[float] = 0.0  # below this it reports only its top finding
    options: ClassVar[tuple[str, ...]] = ()  # the keys of `Lesson.options` that it understands

    @classmethod
    @abstractmethod
    def fit(cls, dataset: Dataset, lesson: Lesson) -> Self:
        """Learn from the dataset. Only this may need the model hub."""

    @abstractmethod
    def predict(self, frames: Sequence[Frame]) -> list[Prediction]:
        """One prediction a frame, the same whatever else is in the batch or came before."""

    @abstractmethod
    def weights(self) -> dict[str, torch.Tensor]:
        """Every tensor that `restore` needs, the backbone's included."""

    @classmethod
    @abstractmethod
    def restore(
        cls, weights: dict[str, torch.Tensor], labels: dict[str, bool], settings: dict[str, Any], device: str
    ) -> Self: ...

    def least_size(self, size: tuple[int, int]) -> tuple[int, int]:
        """The smallest width and height to which a picture of this size may be reduced while decoding."""
        return size


class OneNetwork(Method):
    """A method that builds itself from its labels and settings, and keeps all its weights in one module."""

    network: nn.Module

    def __init__(self, labels: dict[str, bool], settings: dict[str, Any], device: str, pretrained: bool) -> None:
        self.labels, self.settings, self.device = labels, settings, device
        self.network = self.build(pretrained).to(device).eval()

    @abstractmethod
    def build(self, pretrained: bool) -> nn.Module:
        """Everything that the model file holds. Raises ValueError for settings that teaching cannot have written."""

    def weights(self) -> dict[str, torch.Tensor]:
        return self.network.state_dict()

    @classmethod
    def restore(
        cls, weights: dict[str, torch.Tensor], labels: dict[str, bool], settings: dict[str, Any], device: str
    ) -> Self:
        method = cls(labels, settings, device, pretrained=False)
        method.network.load_state_dict(weights)
        return method
