"""How unlike every taught sound fastener one is, so that a state nobody taught does not pass as normal."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import nn
from torch.nn import functional

MEMORY = 6000  # patches
DIMENSIONS = 128
WORST_PATCHES = 4
MARGIN = 1.25  # how far past the taught fasteners' spread the score reaches one half


class Novelty(nn.Module):
    projection: torch.Tensor
    memory: torch.Tensor
    scale: torch.Tensor  # the distance of a usual fastener, and the score that each unit beyond it adds

    def __init__(self, channels: int) -> None:
        super().__init__()
        self.register_buffer("projection", torch.zeros(channels, DIMENSIONS))
        self.register_buffer("memory", torch.zeros(MEMORY, DIMENSIONS))
        self.register_buffer("scale", torch.zeros(2))

    def forward(self, meaning: torch.Tensor) -> torch.Tensor:
        """(n, channels, h, w) -> (n,) scores: 0 for a usual fastener, 0.5 at the limit, and no ceiling."""
        distance = _distance(self._patches(meaning) @ self.memory.T)
        return ((distance - self.scale[0]) * self.scale[1]).clamp(min=0)

    def _patches(self, meaning: torch.Tensor) -> torch.Tensor:
        """(n, channels, h, w) -> (n, patches, DIMENSIONS) unit vectors, without the crop's margin."""
        return functional.normalize(
            meaning[:, :, 1:-1, 1:-1].flatten(2).transpose(1, 2).float() @ self.projection, dim=2
        )

    def learn(self, meaning: torch.Tensor, groups: Sequence[str]) -> None:
        """From sound fasteners' maps (n, channels, h, w). The limit comes from judging each without its own group."""
        if len(groups) < 4:
            return
        self.projection = torch.linalg.qr(torch.randn(self.projection.shape)).Q.to(meaning.device)
        patches = self._patches(meaning)
        names = groups if len(set(groups)) > 1 else range(len(groups))
        owners = torch.from_numpy(np.unique(names, return_inverse=True)[1]).to(meaning.device)
        kept = torch.randperm(max(MEMORY, patches.shape[0] * patches.shape[1]))[:MEMORY] % patches.shape[:2].numel()
        self.memory = patches.flatten(0, 1)[kept]
        remembered = owners[kept // patches.shape[1]]
        distances = torch.cat(
            [
                _distance((each @ self.memory.T).masked_fill(remembered == owner, -1)[None])
                for each, owner in zip(patches, owners, strict=True)
            ]
        )
        usual, extreme = distances.quantile(distances.new_tensor([0.5, 0.99]))
        self.scale = torch.stack([usual, 0.5 / (MARGIN * (extreme - usual)).clamp(min=0.02)])


def _distance(similarities: torch.Tensor) -> torch.Tensor:
    """(n, patches, memory) cosines -> (n,) the mean distance of the patches that are least like any remembered one."""
    return (1 - similarities.amax(2)).topk(WORST_PATCHES, 1).values.mean(1)
