"""Frozen features, computed once for each training view, so that a head's steps cost almost nothing."""

from collections.abc import Callable, Iterable, Sequence
from itertools import islice

import numpy as np
import torch
from torch import nn

from inspection.lesson import Lesson, Progress
from inspection.networks.training import Objective, train

type Features = Callable[[torch.Tensor], list[torch.Tensor]]  # (n, h, w, 3) uint8 -> maps (n, c, h, w)
_PIXELS_A_BATCH = 400_000


class Bank[Target]:
    def __init__(
        self, features: Features, views: Iterable[tuple[np.ndarray, Target]], count: int, lesson: Lesson, stage: str
    ) -> None:
        """`views` gives `count` pictures of one shape, each with what a head should say of it."""
        self.device = lesson.device
        self.targets: list[Target] = []
        self.maps: list[torch.Tensor] = []  # each (count, h, w, c) float16
        remaining, batch_size = iter(views), 1
        while batch := list(islice(remaining, batch_size)):
            pixels = np.stack([view for view, _ in batch])
            with torch.no_grad():
                maps = [each.permute(0, 2, 3, 1) for each in features(torch.from_numpy(pixels).to(self.device))]
            self.maps = self.maps or [each.new_empty((count, *each.shape[1:]), dtype=torch.float16) for each in maps]
            for stored, each in zip(self.maps, maps, strict=True):
                stored[len(self.targets) : len(self.targets) + len(batch)] = each
            self.targets += [target for _, target in batch]
            batch_size = max(1, _PIXELS_A_BATCH * 3 // pixels[0].size)
            lesson.report(Progress(stage, len(self.targets), count))

    def take(self, rows: Sequence[int] | np.ndarray) -> tuple[list[torch.Tensor], list[Target]]:
        """These views' maps, each (n, c, h, w) float32, and their targets."""
        chosen = torch.as_tensor(rows, device=self.device)
        return [each[chosen].float().permute(0, 3, 1, 2) for each in self.maps], [self.targets[row] for row in rows]

    def teach(
        self,
        head: nn.Module,
        loss: Callable[[list[torch.Tensor], list[Target]], torch.Tensor],
        lesson: Lesson,
        steps: int,
        stage: str,
        batch_size: int = 8,
        rows: Sequence[int] | None = None,
    ) -> None:
        """Trains a head on random batches of these views, or of those in `rows`."""
        pool = np.arange(len(self.targets)) if rows is None else np.array(rows)
        head.to(self.device).to(memory_format=torch.channels_last)
        optimiser = torch.optim.AdamW(head.parameters(), lr=4e-3, weight_decay=0.05, fused=True)
        objective = Objective(optimiser, lambda batch: loss(*batch), clip=5.0)
        train(head, lambda generator: self.take(generator.choice(pool, batch_size)), [objective], lesson, steps, stage)
