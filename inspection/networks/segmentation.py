"""The segmentation head: a logit for each class at each cell of the trunk's finest map."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import nn
from torch.nn import functional

from inspection.networks.trunk import Neck, convolution, resized

UNKNOWN = 255  # in a map of classes: pixels that teach nothing
_GAIN = 3.0  # lets the logits grow sure within a hundred steps


class SegmentationHead(nn.Module):
    """The coarsest map decides what is where, and the finer ones correct the edges."""

    def __init__(self, channels: Sequence[int], classes: int) -> None:
        """`channels` are those of the trunk's maps. `classes` counts the background."""
        super().__init__()
        widths = [min(48, 12 << level) for level in range(len(channels))]
        self.meaning = nn.Sequential(Neck(channels[-1:], [64]), convolution(64, 64, dilation=2))
        self.neck = Neck([*channels[:-1], 64], widths)
        self.coarse, self.fine = nn.Conv2d(64, classes, 1), nn.Conv2d(widths[0], classes, 1)

    def forward(self, maps: Sequence[torch.Tensor]) -> torch.Tensor:
        """-> (n, classes, h, w) logits at the first map's size."""
        meaning = self.meaning(maps[-1:])
        fine = self.fine(self.neck([*maps[:-1], meaning]))
        return _GAIN * (fine + resized(self.coarse(meaning), fine.shape[2:]))

    def loss(self, maps: Sequence[torch.Tensor], targets: Sequence[np.ndarray]) -> torch.Tensor:
        """Cross-entropy and soft IoU against (h, w) uint8 maps of classes, which may be finer than the logits."""
        truth = torch.from_numpy(np.stack(targets)).to(maps[0].device)[:, None]
        logs = self(maps).float().contiguous().log_softmax(1)
        wanted = truth == torch.arange(logs.shape[1], device=logs.device, dtype=torch.uint8)[:, None, None]
        wanted = functional.avg_pool2d(wanted.float(), truth.shape[2] // logs.shape[2])
        found, sizes = logs.exp() * wanted.sum(1, keepdim=True), wanted.sum((0, 2, 3))
        shared = (found * wanted).sum((0, 2, 3))
        overlap = shared / (found.sum((0, 2, 3)) + sizes - shared + 1)
        entropy = -(logs * wanted).sum() / sizes.sum().clamp(min=1)
        return entropy + 1 - overlap.sum() / (sizes > 0).sum().clamp(min=1)
