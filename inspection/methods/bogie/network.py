"""One frozen backbone with three judges: heads that know objects, a memory of patches, and one of places."""

from typing import NamedTuple

import torch
from torch import nn
from torch.nn import functional

from inspection.networks.backbone import MOBILENET, Backbone

STRIDE = 8  # of the heads' maps
COARSE, PATCH = 112, 40 + 112  # channels
_WIDTH = 16
_FINE_SHARE = 0.4  # of a distance
_GLANCE = 1024  # the first patches of the memory, which alone cover it coarsely
_ELSEWHERE = 7  # cells of stride 16 from which a look-alike in the same picture is no part of the same object
_OWN_WEIGHT, _LOGITS_PER_DISTANCE = 0.9, 35.0


class Features(nn.Module):
    def __init__(self, pretrained: bool) -> None:
        super().__init__()
        self.backbone = Backbone(MOBILENET, (4, 8, 16), pretrained)

    def forward(self, pixels: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor, torch.Tensor]:
        """(n, h, w, 3) uint8 -> maps at strides 4, 8 and 16."""
        finest, fine, coarse = self.backbone(pixels.permute(0, 3, 1, 2))
        return finest, fine, coarse


def patches(fine: torch.Tensor, coarse: torch.Tensor) -> torch.Tensor:
    """Maps at strides 8 and 16 -> (n, PATCH, h, w) unit vectors at stride 16."""
    parts = (functional.avg_pool2d(fine, 4, 2, 1, count_include_pad=False), _FINE_SHARE), (coarse, 1 - _FINE_SHARE)
    return torch.cat([functional.normalize(part) * share**0.5 for part, share in parts], 1)


def places(described: torch.Tensor) -> torch.Tensor:
    """`patches` -> (n, cells, PATCH) unit vectors at stride 32, each for 64 x 64 pixels."""
    return rows_of(functional.normalize(functional.avg_pool2d(described, 4, 2, 1, count_include_pad=False)))


def rows_of(maps: torch.Tensor) -> torch.Tensor:
    """(n, channels, h, w) -> (n, h * w, channels)."""
    return maps.flatten(2).transpose(1, 2)


def _from_memory(asked: torch.Tensor, memory: torch.Tensor) -> torch.Tensor:
    """(n, cells, PATCH) and (PATCH, patches) -> (n, cells) distances.

    A glance settles most cells. Only the oddest quarter, which alone can make a finding, is held against everything.
    """
    distances = 1 - (asked @ memory[:, :_GLANCE]).amax(2)
    odd = distances.topk(int(asked.shape[1]) // 4, 1, sorted=False).indices
    closer = asked.gather(1, odd[:, :, None].expand(-1, -1, PATCH)) @ memory
    return distances.scatter(1, odd, 1 - closer.amax(2))


def _from_own_picture(asked: torch.Tensor, rows: int, columns: int) -> torch.Tensor:
    """(n, rows * columns, PATCH) -> (n, rows * columns) distances to the likest cell elsewhere in the same picture."""
    down, across = (torch.arange(count, device=asked.device) for count in (rows, columns))
    near_down, near_across = ((cells[:, None] - cells).abs() < _ELSEWHERE for cells in (down, across))
    near = (near_down[:, None, :, None] & near_across[None, :, None, :]).reshape(rows * columns, -1)
    return 1 - (asked @ asked.transpose(1, 2) - 2.0 * near).amax(2)


class Head(nn.Module):
    """Tells where something lies on top of the scene. It is small, so that it learns objects and not cars."""

    def __init__(self) -> None:
        super().__init__()
        self.finest, self.fine = nn.Conv2d(24, _WIDTH, 2, 2), nn.Conv2d(40, _WIDTH, 1)
        self.detail = _block(_WIDTH)
        self.context = nn.Sequential(nn.Conv2d(COARSE, 3 * _WIDTH, 1), _block(3 * _WIDTH))
        verdict = nn.Conv2d(_WIDTH, 1, 1)
        nn.init.constant_(verdict.get_parameter("bias"), -3)
        self.verdict = nn.Sequential(_block(_WIDTH, dilation=2), nn.ReLU(), verdict)

    def forward(self, finest: torch.Tensor, fine: torch.Tensor, coarse: torch.Tensor) -> torch.Tensor:
        """Standardised maps at strides 4, 8 and 16 -> (n, h, w) logits at stride 8."""
        detail = self.detail(self.finest(finest) + self.fine(fine))
        return self.verdict(detail + functional.interpolate(self.context(coarse), scale_factor=2.0))[:, 0]


def _block(channels: int, dilation: int = 1) -> nn.Module:
    convolution = nn.Conv2d(channels, _WIDTH, 3, padding=dilation, dilation=dilation, bias=False)
    return nn.Sequential(nn.ReLU(), convolution, nn.BatchNorm2d(_WIDTH))


class Stranger(NamedTuple):
    """What may judge a teaching picture as if its car had never been seen."""

    head: int
    patches: torch.Tensor  # (patches,) bool
    layouts: torch.Tensor  # (pictures,) bool


class Judges(nn.Module):
    memory: torch.Tensor  # (PATCH, patches)
    layouts: torch.Tensor  # (cells, PATCH, pictures): what each of some pictures shows at each place

    def __init__(self, heads: int, memory: torch.Tensor, layouts: torch.Tensor, few_frames: bool) -> None:
        super().__init__()
        self.few_frames = few_frames
        self.standardise = nn.ModuleList(nn.BatchNorm2d(channels, affine=False) for channels in (24, 40, COARSE))
        self.heads = nn.ModuleList(Head() for _ in range(heads))
        self.register_buffer("memory", memory.contiguous())
        self.register_buffer("layouts", layouts.contiguous())

    def standardised(self, maps: tuple[torch.Tensor, ...]) -> list[torch.Tensor]:
        return [standardise(part) for standardise, part in zip(self.standardise, maps, strict=True)]

    def forward(self, maps: tuple[torch.Tensor, ...], stranger: Stranger | None = None) -> tuple[torch.Tensor, ...]:
        """`Features`' maps -> (n, h, w) logits at stride 8, and distances to the two memories at 16 and 32."""
        inputs, heads = self.standardised(maps), [self.heads[stranger.head]] if stranger else self.heads
        logits = torch.stack([head(*inputs) for head in heads]).mean(0)
        described = patches(maps[1], maps[2])
        asked, (rows, columns) = rows_of(described), map(int, described.shape[2:])
        distances = _from_memory(asked, self.memory * stranger.patches if stranger else self.memory)
        likeness = places(described).transpose(0, 1) @ self.layouts
        misplaced = 1 - (likeness * stranger.layouts if stranger else likeness).amax(2).transpose(0, 1)
        misplaced = misplaced.reshape(-1, rows // 2, columns // 2)
        if not self.few_frames:
            return logits, distances.reshape(-1, rows, columns), misplaced
        # Most of what a few cars do not show, such as wet paint, a car shows more than once.
        distances = torch.minimum(distances, _OWN_WEIGHT * _from_own_picture(asked, rows, columns))
        distances = distances.reshape(-1, 1, rows, columns)
        # Heads taught on a few frames take some ordinary corners for objects. Those look familiar to the memory.
        novelty = functional.avg_pool2d(distances, 3, 1, 1, count_include_pad=False)
        novelty = functional.interpolate(novelty, scale_factor=2.0, mode="bilinear")
        # Nor do a few cars say what belongs where.
        return logits + _LOGITS_PER_DISTANCE * novelty[:, 0], distances[:, 0], 0 * misplaced
