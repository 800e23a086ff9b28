"""Trains the heads on crops of cached features."""

from collections.abc import Sequence

import numpy as np
import torch
from torch.nn import functional

from inspection.lesson import Lesson
from inspection.methods.bogie.network import Judges
from inspection.methods.bogie.views import BACKGROUND, OBJECT, View
from inspection.networks.training import Objective, train

_CROP = 12  # cells of stride 16
_PASTED, _AS_TAKEN, _REAL_FAULTS = 10, 2, 4  # crops in one head's batch
_HARDEST_SHARE = 0.03

type Batch = list[torch.Tensor]  # maps (n, channels, h, w) at strides 4, 8 and 16, then targets (n, h, w)


def train_heads(judges: Judges, shares: Sequence[Sequence[View]], lesson: Lesson, steps: int) -> None:
    """Each head learns from its own share of the views."""
    _measure_features(judges, [view for share in shares for view in share[:: len(share) // 8 + 1]])
    pools = [_Pool(share) for share in shares]
    heads = judges.heads.to(memory_format=torch.channels_last)

    def draw(rng: np.random.Generator) -> list[Batch]:
        return [[part.to(lesson.device) for part in pool.draw(rng)] for pool in pools]

    def loss(batches: list[Batch]) -> torch.Tensor:
        losses = [
            _loss(head(*judges.standardised(tuple(part.float() for part in maps))).float(), target)
            for head, (*maps, target) in zip(heads, batches, strict=True)
        ]
        return torch.stack(losses).mean()

    optimiser = torch.optim.AdamW(heads.parameters(), 8e-3, weight_decay=0.05, fused=True)
    # These convolutions are too small to share out: on a busy machine the threads mostly wait for each other.
    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    try:
        train(heads, draw, [Objective(optimiser, loss)], lesson, steps, "Learning what objects look like")
    finally:
        torch.set_num_threads(threads)


@torch.no_grad()
def _measure_features(judges: Judges, views: Sequence[View]) -> None:
    for layer, standardise in enumerate(judges.standardise):
        cells = torch.cat([view.maps[layer].flatten(0, 1)[::7] for view in views]).float()
        standardise.get_buffer("running_mean").copy_(cells.mean(0))
        standardise.get_buffer("running_var").copy_(cells.var(0))
    judges.standardise.eval()


def _loss(logits: torch.Tensor, target: torch.Tensor) -> torch.Tensor:
    """A picture is scored by its worst cell, so the hardest background counts as much as all of it."""
    missed, imagined = functional.softplus(-logits[target == OBJECT]), functional.softplus(logits[target == BACKGROUND])
    hardest = imagined.topk(int(_HARDEST_SHARE * len(imagined))).values
    return sum((part.sum() / max(1, len(part)) for part in (missed, imagined, hardest)), logits.new_zeros(()))


class _Pool:
    def __init__(self, views: Sequence[View]) -> None:
        self.as_taken = [view for view in views if not view.pasted]
        self.pasted = [view for view in views if view.pasted] or self.as_taken
        self.faults = [(view, cells) for view in self.as_taken if len(cells := (view.target == OBJECT).nonzero())]

    def draw(self, rng: np.random.Generator) -> Batch:
        crops = []
        for views, count in ((self.pasted, _PASTED), (self.as_taken, _AS_TAKEN)):
            for index in rng.integers(len(views), size=count):
                # Corners are drawn from beyond the edges, or the edges would seldom be seen.
                crops.append(
                    _crop(views[index], rng.integers(-3, np.array(views[index].maps[2].shape[:2]) - _CROP + 4))
                )
        # A handful of real faults shown on every step would be learnt by heart.
        for _ in range(rng.binomial(_REAL_FAULTS, min(1.0, len(self.faults) / 20))):
            view, cells = self.faults[rng.integers(len(self.faults))]
            crops.append(_crop(view, cells[rng.integers(len(cells))].numpy() // 2 - rng.integers(2, _CROP - 2, 2)))
        *maps, target = (torch.stack(parts) for parts in zip(*crops, strict=True))
        return [*(part.permute(0, 3, 1, 2) for part in maps), target]


def _crop(view: View, corner: np.ndarray) -> list[torch.Tensor]:
    y, x = np.clip(corner, 0, np.array(view.maps[2].shape[:2]) - _CROP)
    return [
        part[cells * y : cells * (y + _CROP), cells * x : cells * (x + _CROP)]
        for part, cells in zip((*view.maps, view.target), (4, 2, 1, 2), strict=True)
    ]
