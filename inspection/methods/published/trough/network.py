"""A UNet whose encoder stages are a BasicBlock, a Bottleneck and Shuffle Attention."""

from itertools import pairwise

import torch
from torch import nn
from torch.nn import functional
from torchvision.models.resnet import BasicBlock, Bottleneck

from inspection.methods.published.base import centred
from inspection.networks.trunk import convolution

LEVELS = 5
MOST_GROUPS = 8


class ShuffleAttention(nn.Module):
    """Zhang and Yang's SA-Net unit: in each group, half the channels are gated as wholes and half place by place."""

    def __init__(self, channels: int) -> None:
        super().__init__()
        self.half_group = max(1, channels // (2 * MOST_GROUPS))
        shape = 2, self.half_group, 1, 1
        self.gains, self.biases = nn.Parameter(torch.zeros(shape)), nn.Parameter(torch.ones(shape))

    def forward(self, maps: torch.Tensor) -> torch.Tensor:
        """(n, c, h, w) -> the same."""
        wholes, places = maps.unflatten(1, (-1, 2, self.half_group)).unbind(2)
        spread = places - places.mean((3, 4), keepdim=True)
        normalised = spread * (spread.square().mean((3, 4), keepdim=True) + 1e-5).rsqrt()
        wholes = wholes * torch.sigmoid(self.gains[0] * wholes.mean((3, 4), keepdim=True) + self.biases[0])
        places = places * torch.sigmoid(self.gains[1] * normalised + self.biases[1])
        gated = torch.stack([wholes, places], 2).flatten(1, 3)
        return torch.stack(gated.chunk(2, 1), 2).flatten(1, 2)


def _plain(channels: int, out: int) -> nn.Module:
    return nn.Sequential(convolution(channels, out), convolution(out, out))


def _residual(channels: int, out: int) -> nn.Module:
    shortcut = nn.Sequential(nn.Conv2d(channels, out, 1, bias=False), nn.BatchNorm2d(out))
    return BasicBlock(channels, out, downsample=shortcut)


class UNet(nn.Module):
    def __init__(self, classes: int, width: int, basic_block: bool, bottleneck: bool, attention: bool) -> None:
        """`classes` counts the background. With every addition off, this is the plain UNet with batch norm."""
        super().__init__()
        widths = [width << level for level in range(LEVELS)]
        self.encoder = nn.ModuleList(
            nn.Sequential(
                (_residual if basic_block else _plain)(channels, out),
                Bottleneck(out, out // Bottleneck.expansion) if bottleneck else nn.Identity(),
                ShuffleAttention(out) if attention else nn.Identity(),
            )
            for channels, out in pairwise([3, *widths])
        )
        self.doublings = nn.ModuleList(nn.ConvTranspose2d(2 * out, out, 2, 2) for out in widths[-2::-1])
        self.decoder = nn.ModuleList(_plain(2 * out, out) for out in widths[-2::-1])
        self.output = nn.Conv2d(width, classes, 1)

    def logits(self, pixels: torch.Tensor) -> torch.Tensor:
        """(n, h, w, 3) uint8, with sides that are multiples of 16 -> (n, classes, h, w)."""
        maps, skipped = centred(pixels), list[torch.Tensor]()
        for stage in self.encoder:
            maps = stage(functional.max_pool2d(maps, 2) if skipped else maps)
            skipped.append(maps)
        for doubling, stage, skip in zip(self.doublings, self.decoder, skipped[-2::-1], strict=True):
            maps = stage(torch.cat([skip, doubling(maps)], 1))
        return self.output(maps)

    def forward(self, pixels: torch.Tensor) -> torch.Tensor:
        """-> (n, classes, h, w): each class's own sigmoid, scaled so that a pixel's add up to 1."""
        chances = self.logits(pixels).float().sigmoid() + 1e-6
        return chances / chances.sum(1, keepdim=True)


def bce_and_dice(logits: torch.Tensor, classes: torch.Tensor, dice: bool) -> torch.Tensor:
    """(n, classes, h, w) logits against (n, h, w) class numbers. Dice is taken over the batch, class by class."""
    logits = logits.float()
    truth = (classes[:, None] == torch.arange(logits.shape[1], device=logits.device)[:, None, None]).float()
    entropy = functional.binary_cross_entropy_with_logits(logits, truth)
    if not dice:
        return entropy
    found = logits.sigmoid()
    return entropy + 1 - ((2 * (found * truth).sum((0, 2, 3)) + 1) / ((found + truth).sum((0, 2, 3)) + 1)).mean()
