"""The segmentation head: a logit for each class at each cell of the trunk's finest map."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import nn
from torch.nn import functional

from inspection.networks.trunk import Neck, resized

UNKNOWN = 255  # in a map of classes: pixels that teach nothing


class SegmentationHead(nn.Module):
    def __init__(self, channels: Sequence[int], classes: int) -> None:
        """`channels` are those of the trunk's maps. `classes` counts the background."""
        super().__init__()
        widths = [min(64, 16 << level) for level in range(len(channels))]
        self.neck = Neck(channels, widths)
        self.output = nn.Conv2d(widths[0], classes, 1)

    def forward(self, maps: Sequence[torch.Tensor]) -> torch.Tensor:
        """-> (n, classes, h, w) logits at the first map's size."""
        return self.output(self.neck(maps))

    def loss(self, maps: Sequence[torch.Tensor], targets: Sequence[np.ndarray]) -> torch.Tensor:
        """Cross-entropy and soft IoU against (h, w) uint8 maps of classes, which may be finer than the logits."""
        truth = torch.from_numpy(np.stack(targets)).to(maps[0].device).long()
        logs = resized(self(maps).float().contiguous(), truth.shape[1:]).log_softmax(1)
        known = (truth != UNKNOWN)[:, None]
        wanted = truth[:, None] == torch.arange(logs.shape[1], device=logs.device)[:, None, None]
        found = logs.exp() * known
        shared = (found * wanted).sum((0, 2, 3))
        overlap = (shared + 1) / (found.sum((0, 2, 3)) + wanted.sum((0, 2, 3)) - shared + 1)
        entropy = functional.nll_loss(logs, truth, ignore_index=UNKNOWN, reduction="sum") / known.sum().clamp(min=1)
        return entropy + 1 - overlap.mean()
