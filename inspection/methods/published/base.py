"""What the published methods have alike: switches, and the choice of optimiser."""

import math
from collections.abc import Callable, Mapping, Sequence
from functools import cached_property, lru_cache
from typing import Any, ClassVar, Self

import numpy as np
import torch
from torch import nn

from inspection.errors import InputError
from inspection.lesson import Lesson
from inspection.methods.base import OneNetwork
from inspection.networks.training import Objective, Schedule, seeded, warm_cosine
from inspection.samples import Sample

ON_OFF = ("on", "off")
ADAM_RATE = 2e-3
_PRETRAINED_SHARE = 0.1  # of Adam's rate, which would wipe out what a backbone knows
_KEPT_BYTES = 600_000_000


class Published(OneNetwork):
    switches: ClassVar[Mapping[str, tuple[str, ...]]]  # each option's values, the default first

    def __init_subclass__(cls) -> None:
        cls.options = tuple(cls.switches)

    @cached_property
    def chosen(self) -> dict[str, str]:
        return self.choose(self.settings["options"])

    @classmethod
    def choose(cls, options: Mapping[str, str]) -> dict[str, str]:
        chosen = {name: options.get(name, values[0]).strip().lower() for name, values in cls.switches.items()}
        for name, value in chosen.items():
            if value not in cls.switches[name]:
                raise InputError(f"{name} must be one of {', '.join(cls.switches[name])}.")
        return chosen

    @classmethod
    def untaught(cls, labels: Mapping[str, bool], settings: Mapping[str, Any], lesson: Lesson) -> Self:
        seeded(lesson)
        return cls(dict(labels), {**settings, "options": cls.choose(lesson.options)}, lesson.device, pretrained=True)

    def number(self, name: str) -> int:
        return int(self.chosen[name])

    def is_on(self, name: str) -> bool:
        return self.chosen[name] == "on"

    def steps_for(self, passes: int, examples: int) -> int:
        return passes * math.ceil(examples / self.number("batch"))

    def descent(
        self,
        network: nn.Module,
        loss: Callable[[Any], torch.Tensor],
        rate: float,
        decay: float,
        schedule: Schedule,
        clip: float | None = None,
        backbone: nn.Module | None = None,
    ) -> Objective:
        """The paper's SGD with momentum, unless the `optimiser` switch asks for Adam."""
        if self.chosen["optimiser"] == "adam":
            return adam(network, loss, backbone)
        trained = [parameter for parameter in network.parameters() if parameter.requires_grad]
        return Objective(torch.optim.SGD(trained, rate, momentum=0.9, weight_decay=decay), loss, schedule, clip)


def adam(network: nn.Module, loss: Callable[[Any], torch.Tensor], backbone: nn.Module | None = None) -> Objective:
    """Where a paper names no optimiser, and for budgets too short for its own."""
    pretrained = set(backbone.parameters()) if backbone else set()
    groups = [
        {"params": [p for p in network.parameters() if p.requires_grad and (p in pretrained) == slow], "lr": rate}
        for slow, rate in ((False, ADAM_RATE), (True, _PRETRAINED_SHARE * ADAM_RATE))
    ]
    return Objective(torch.optim.AdamW(groups, betas=(0.9, 0.99), fused=True), loss, warm_cosine, clip=10.0)


def remembered[Loaded](load: Callable[[Sample], Loaded], pixels: int) -> Callable[[Sample], Loaded]:
    """`load`, keeping as many pictures of this many pixels as memory can spare."""
    return lru_cache(max(1, _KEPT_BYTES // (4 * pixels)))(load)


def batch_of(arrays: Sequence[np.ndarray], device: str) -> torch.Tensor:
    return torch.from_numpy(np.stack(arrays)).to(device)


def centred(pixels: torch.Tensor) -> torch.Tensor:
    """(n, h, w, c) uint8 -> (n, c, h, w) from -1 to 1."""
    return pixels.permute(0, 3, 1, 2).float() / 127.5 - 1
