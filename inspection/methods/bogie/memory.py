"""Chooses the normal patches worth remembering."""

from collections.abc import Callable

import torch

_ROUNDS = 16
_CHUNK = 2048


def select(patches: torch.Tensor, count: int, seed: int, report: Callable[[int, int], None]) -> torch.Tensor:
    """(n, channels) unit vectors -> the indices of about `count` that leave no patch far from one of them.

    A greedy coreset takes the farthest patch each time. Drawing many far ones at once does nearly as well, and
    turns thousands of passes over the patches into a few matrix products.
    """
    generator = torch.Generator().manual_seed(seed)
    distance = torch.ones(len(patches))
    chosen = []
    for done in range(_ROUNDS):
        drawn = torch.multinomial(distance.clamp(min=1e-4) ** 3, max(1, count // _ROUNDS), generator=generator)
        chosen.append(drawn)
        new = patches[drawn].T.contiguous()
        nearest = torch.cat([(part @ new).amax(1) for part in patches.split(_CHUNK)])
        distance = torch.minimum(distance, 1 - nearest.cpu())
        report(done + 1, _ROUNDS)
    return torch.cat(chosen)
