"""The three stages' networks and losses."""

from itertools import pairwise

import torch
from timm.models.vision_transformer import Block
from torch import nn
from torch.nn import functional

from inspection.methods.published.base import centred
from inspection.networks.trunk import convolution, halving, resized

CHANGED, UNCHANGED = 1.0, -1.0
MARGIN = 0.3  # of the triplet loss, between embeddings of length 1
FAULT_WEIGHT = 3.0
_HEADS = 4


class Context(nn.Module):
    """A Transformer block over a map's cells. A convolution tells them where they are."""

    def __init__(self, channels: int) -> None:
        super().__init__()
        self.position = nn.Conv2d(channels, channels, 3, padding=1, groups=channels)
        self.block = Block(channels, _HEADS, mlp_ratio=2)

    def forward(self, maps: torch.Tensor) -> torch.Tensor:
        """(n, c, h, w) -> the same."""
        tokens = (maps + self.position(maps)).flatten(2).transpose(1, 2)
        return self.block(tokens).transpose(1, 2).reshape(maps.shape)


class EncoderDecoder(nn.Module):
    """Fully convolutional: the picture is halved `down` times and doubled `up` times, with skip connections."""

    def __init__(self, channels: int, outputs: int, width: int, down: int, up: int, transformer: bool) -> None:
        super().__init__()
        widths = [width << min(level, 3) for level in range(down)]
        self.encoder = nn.ModuleList(
            nn.Sequential(halving(before, out), convolution(out, out) if level else nn.Identity())
            for level, (before, out) in enumerate(pairwise([channels, *widths]))
        )
        self.context = Context(widths[-1]) if transformer else nn.Identity()
        self.decoder = nn.ModuleList(convolution(below + out, out) for below, out in pairwise(widths[::-1][: up + 1]))
        self.output = nn.Conv2d(widths[-1 - up], outputs, 1)

    def forward(self, pixels: torch.Tensor) -> torch.Tensor:
        """(n, h, w, channels) uint8 -> (n, outputs, h / stride, w / stride), where stride is 2 ** (down - up)."""
        maps, skipped = self.inputs(pixels), []
        for stage in self.encoder:
            maps = stage(maps)
            skipped.append(maps)
        maps = self.context(skipped.pop())
        for stage in self.decoder:
            skip = skipped.pop()
            maps = stage(torch.cat([resized(maps, skip.shape[2:]), skip], 1))
        return self.output(maps)

    def inputs(self, pixels: torch.Tensor) -> torch.Tensor:
        return centred(pixels)


def _new_and_change(pairs: torch.Tensor) -> torch.Tensor:
    """(n, h, w, 6) uint8 -> (n, 6, h, w): the same pair, in terms from which a change is learnt far sooner."""
    new, old = centred(pairs).chunk(2, 1)
    return torch.cat([new, 4 * (new - old)], 1)


class PairNetwork(EncoderDecoder):
    """A picture and its reference, as six channels -> at stride 4, from UNCHANGED to CHANGED."""

    def __init__(self, width: int, transformer: bool) -> None:
        super().__init__(6, 1, width, 4, 2, transformer)

    def inputs(self, pixels: torch.Tensor) -> torch.Tensor:
        return _new_and_change(pixels)

    def forward(self, pixels: torch.Tensor) -> torch.Tensor:
        return super().forward(pixels).float().tanh()


def _mean_within(errors: torch.Tensor, region: torch.Tensor) -> torch.Tensor:
    """Both are (n, classes, h, w) -> (classes,), over the whole batch; 0 for a region with no area."""
    return (errors * region).sum((0, 2, 3)) / region.sum((0, 2, 3)).clamp(min=1)


def part_loss(logits: torch.Tensor, inside: torch.Tensor) -> torch.Tensor:
    """Squared error, in which a part and the rest of the picture weigh the same whatever their areas.

    Both are (n, parts, h, w). `inside` is the share of a cell that the part covers.
    """
    errors = (logits.float().sigmoid() - inside).square()
    return (_mean_within(errors, inside) + _mean_within(errors, 1 - inside)).mean() / 2


def similarity_loss(outputs: torch.Tensor, changed: torch.Tensor) -> torch.Tensor:
    """(n, 1, h, w) outputs and bools. Each region's mean squared error is weighted by the other's share of the area."""
    errors, share = (outputs - torch.where(changed, CHANGED, UNCHANGED)).square(), changed.float().mean()
    return ((1 - share) * _mean_within(errors, changed) + share * _mean_within(errors, ~changed)).mean()


class DownAndUp(nn.Module):
    """Stands in for ResNet's basic block: its first convolution halves the map, and its second sees it doubled."""

    def __init__(self, channels: int, out: int) -> None:
        super().__init__()
        self.down = halving(channels, out)
        self.up = nn.Sequential(nn.Conv2d(out, out, 3, padding=1, bias=False), nn.BatchNorm2d(out))
        widening = nn.Sequential(nn.Conv2d(channels, out, 1, bias=False), nn.BatchNorm2d(out))
        self.shortcut = nn.Identity() if channels == out else widening

    def forward(self, maps: torch.Tensor) -> torch.Tensor:
        """(n, channels, h, w) -> (n, out, h, w)."""
        return functional.relu(self.shortcut(maps) + self.up(functional.interpolate(self.down(maps), scale_factor=2)))


class PieceNetwork(nn.Module):
    """ResNet-18's layout, with four stages of two blocks."""

    def __init__(self, classes: int, width: int) -> None:
        super().__init__()
        self.stages = nn.Sequential(halving(6, width))
        for channels, out in pairwise([width, width, 2 * width, 4 * width, 8 * width]):
            self.stages.extend([nn.MaxPool2d(2), DownAndUp(channels, out), DownAndUp(out, out)])
        self.output = nn.Linear(8 * width, classes)

    def forward(self, pieces: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
        """(n, 64, 64, 6) uint8 -> (n, classes) logits and (n, 8 * width) embeddings."""
        embeddings = self.stages(_new_and_change(pieces)).mean((2, 3))
        return self.output(embeddings), embeddings


def triplet_loss(embeddings: torch.Tensor, classes: torch.Tensor) -> torch.Tensor:
    """(n, c) and (n,). Each piece is taken with the farthest of its own class and the nearest of any other."""
    unit = functional.normalize(embeddings.float())
    distances = ((unit[:, None] - unit).square().sum(2) + 1e-12).sqrt()
    same = classes[:, None] == classes
    farthest, nearest = (distances * same).amax(1), distances.masked_fill(same, torch.inf).amin(1)
    return functional.relu(farthest - nearest + MARGIN).mean()


def fault_weighted_entropy(logits: torch.Tensor, classes: torch.Tensor, faults: torch.Tensor) -> torch.Tensor:
    """(n, classes) logits, (n,) class numbers and (classes,) bools."""
    return functional.cross_entropy(logits.float(), classes, torch.where(faults, FAULT_WEIGHT, 1.0))
