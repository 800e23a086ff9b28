"""How unlike every taught sound fastener one is, so that a state nobody taught does not pass as normal."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import nn
from torch.nn import functional

PATCHES, WHOLES = 6000, 1000  # remembered
DIMENSIONS = 128  # of a patch
WORST_PATCHES = 4
NEAREST_WHOLES = 3
# The score reaches one half this many times as far from the taught fasteners' median as their 90th percentile is.
MARGIN = 2.0
# Another day changes a whole fastener's look most, so that test is eased where taught faults stand guard as well.
WHOLE_MARGIN_WITH_FAULTS = 2.8


class Novelty(nn.Module):
    """Two tests: the worst few patches, for a local flaw, and the fastener as a whole, for a gross change."""

    projection: torch.Tensor
    patches: torch.Tensor
    wholes: torch.Tensor
    usual: torch.Tensor  # each test's distance for a usual fastener
    gain: torch.Tensor  # and the score that each unit beyond it adds

    def __init__(self, channels: int) -> None:
        super().__init__()
        self.register_buffer("projection", torch.zeros(channels, DIMENSIONS))
        self.register_buffer("patches", torch.zeros(PATCHES, DIMENSIONS))
        self.register_buffer("wholes", torch.zeros(WHOLES, channels))
        self.register_buffer("usual", torch.zeros(2))
        self.register_buffer("gain", torch.zeros(2))

    def forward(self, meaning: torch.Tensor) -> torch.Tensor:
        """(n, channels, h, w) -> (n,) scores: 0 for a usual fastener, 0.5 at the limit, and no ceiling."""
        patches, wholes = self._described(meaning)
        distances = _distances(patches @ self.patches.T, wholes @ self.wholes.T)
        return ((distances - self.usual) * self.gain).amax(1).clamp(min=0)

    def _described(self, meaning: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
        """(n, channels, h, w) -> unit vectors (n, patches, DIMENSIONS) and (n, channels), without the margin."""
        inner = meaning[:, :, 1:-1, 1:-1].flatten(2).transpose(1, 2).float()
        return functional.normalize(inner @ self.projection, dim=2), functional.normalize(inner.mean(1), dim=1)

    def learn(self, meaning: torch.Tensor, groups: Sequence[str], faults_taught: bool) -> None:
        """From sound fasteners' maps (n, channels, h, w). The limits come from judging each without its own group."""
        if len(groups) <= NEAREST_WHOLES:
            return
        random = torch.Generator().manual_seed(0)
        self.projection = torch.linalg.qr(torch.randn(self.projection.shape, generator=random)).Q.to(meaning.device)
        patches, wholes = self._described(meaning)
        names = groups if len(set(groups)) > 1 else range(len(groups))
        owners = torch.from_numpy(np.unique(names, return_inverse=True)[1]).to(meaning.device)
        kept = torch.randperm(patches.shape[:2].numel(), generator=random)[:PATCHES]
        chosen = torch.randperm(len(wholes), generator=random)[:WHOLES]
        self.patches[: len(kept)], self.wholes[: len(chosen)] = patches.flatten(0, 1)[kept], wholes[chosen]
        patch_owners, whole_owners = owners[kept // patches.shape[1]], owners[chosen]
        distances = torch.cat(
            [
                _distances(
                    (own @ self.patches[: len(kept)].T).masked_fill(patch_owners == owner, 0)[None],
                    (whole @ self.wholes[: len(chosen)].T).masked_fill(whole_owners == owner, 0)[None],
                )
                for own, whole, owner in zip(patches, wholes, owners, strict=True)
            ]
        )
        self.usual, high = distances.quantile(distances.new_tensor([0.5, 0.9]), dim=0)
        margins = distances.new_tensor([MARGIN, WHOLE_MARGIN_WITH_FAULTS if faults_taught else MARGIN])
        self.gain = 0.5 / (margins * (high - self.usual)).clamp(min=0.01)


def _distances(patches: torch.Tensor, wholes: torch.Tensor) -> torch.Tensor:
    """Cosines to the memories, (n, patches, remembered) and (n, remembered) -> (n, 2) distances."""
    local = (1 - patches.amax(2)).topk(WORST_PATCHES, 1).values.mean(1)
    return torch.stack([local, 1 - wholes.topk(NEAREST_WHOLES, 1).values.mean(1)], 1)
