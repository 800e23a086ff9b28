"""The one training loop, for the default methods' heads and the published networks alike."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from torch import nn

from inspection.errors import InputError
from inspection.lesson import Lesson, Progress
from inspection.networks.checkpoint import Checkpoint

type Schedule = Callable[[int, int], float]  # step, steps -> the share of the optimiser's own learning rate


def warm_cosine(step: int, steps: int) -> float:
    return min(1.0, (step + 1) / (0.05 * steps + 1)) * (1 + math.cos(math.pi * step / steps)) / 2


def constant(step: int, steps: int) -> float:
    return 1.0


@dataclass(frozen=True)
class Objective:
    """A loss and the optimiser that lowers it. Adversarial training has two, which take turns on each batch."""

    optimiser: torch.optim.Optimizer
    loss: Callable[[Any], torch.Tensor]  # batch -> scalar
    schedule: Schedule = warm_cosine
    clip: float | None = None  # the largest gradient norm


def seeded(lesson: Lesson) -> np.random.Generator:
    """Call before building a network, so that its first weights follow the lesson's seed too."""
    torch.manual_seed(lesson.seed)
    return np.random.default_rng(lesson.seed)


def train(
    network: nn.Module,
    draw: Callable[[np.random.Generator], Any],
    objectives: Sequence[Objective],
    lesson: Lesson,
    steps: int,
    stage: str = "Training",
) -> list[float]:
    """Trains in place for `steps`, or `lesson.steps` if that is fewer, and returns the first objective's losses.

    `network` holds everything that the objectives change, is already on `lesson.device`, and is left in eval mode.
    `draw` makes a batch on that device. Its generator and torch's own are seeded afresh from the step's number, so a
    run resumed from `lesson.checkpoint` ends with the same weights as an unbroken one. Each `stage` of a method keeps
    its own part of that file, and a finished stage is not trained again.
    """
    steps = min(steps, lesson.steps or steps)
    device = torch.device(lesson.device).type
    mixed = device == "cuda"
    # bfloat16 has float32's range, so only older cards need their losses scaled.
    half = torch.bfloat16 if not mixed or torch.cuda.is_bf16_supported(including_emulation=False) else torch.float16
    scaler = torch.amp.GradScaler(device, enabled=half == torch.float16)
    optimisers = [objective.optimiser for objective in objectives]
    rates = [[group["lr"] for group in optimiser.param_groups] for optimiser in optimisers]

    def batch_for(step: int) -> Any:
        generator = np.random.default_rng([lesson.seed, step])
        torch.manual_seed(int(generator.integers(2**31)))
        return draw(generator)

    checkpoint = Checkpoint(lesson, stage, steps, network, optimisers, batch_for(0) if lesson.checkpoint else None)
    losses = checkpoint.resume()
    network.train()
    for step in range(len(losses), steps):
        batch = batch_for(step)
        values = []
        for objective, base_rates in zip(objectives, rates, strict=True):
            for group, rate in zip(objective.optimiser.param_groups, base_rates, strict=True):
                group["lr"] = rate * objective.schedule(step, steps)
            objective.optimiser.zero_grad()
            with torch.autocast(device, half, enabled=mixed):
                loss = objective.loss(batch)
            values.append(loss.item())
            if not math.isfinite(values[-1]):
                raise InputError(f"{stage} failed at step {step + 1}: the loss is {values[-1]}. Try another seed.")
            _descend(objective, loss, scaler)
        scaler.update()
        losses.append(values[0])
        checkpoint.save_if_due(losses)
        lesson.report(Progress(stage, step + 1, steps, losses[-1]))
    network.eval().zero_grad()
    return losses


def _descend(objective: Objective, loss: torch.Tensor, scaler: torch.amp.GradScaler) -> None:
    parameters = [p for group in objective.optimiser.param_groups for p in group["params"] if p.requires_grad]
    # Naming the inputs spares an adversary's weights a gradient that nobody would use.
    scaler.scale(loss).backward(inputs=parameters)
    if objective.clip:
        scaler.unscale_(objective.optimiser)
        nn.utils.clip_grad_norm_(parameters, objective.clip)
    scaler.step(objective.optimiser)
