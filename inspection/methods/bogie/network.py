"""One frozen backbone with two judges on it: a memory of normal patches, and heads that know objects."""

import torch
from torch import nn
from torch.nn import functional

from inspection.networks.backbone import MOBILENET, Backbone

STRIDE = 8  # of the heads' maps
COARSE, PATCH = 112, 40 + 112  # channels
_WIDTH = 16
_FAMILIAR, _LOGITS_PER_DISTANCE = 0.2, 35.0


class Features(nn.Module):
    def __init__(self, pretrained: bool) -> None:
        super().__init__()
        self.backbone = Backbone(MOBILENET, (4, 8, 16), pretrained)

    def forward(self, pixels: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor, torch.Tensor]:
        """(n, h, w, 3) uint8 -> maps at strides 4, 8 and 16."""
        finest, fine, coarse = self.backbone(pixels.permute(0, 3, 1, 2))
        return finest, fine, coarse


def patches(fine: torch.Tensor, coarse: torch.Tensor, step: int) -> torch.Tensor:
    """Maps at strides 8 and 16 -> (n, h, w, PATCH) unit vectors at every `step`-th cell of stride 16."""
    pooled = (
        functional.avg_pool2d(fine, 4, 2, 1, count_include_pad=False),
        functional.avg_pool2d(coarse, 3, 1, 1, count_include_pad=False),
    )
    picked = [part[:, :, step - 1 :: step, step - 1 :: step].permute(0, 2, 3, 1) for part in pooled]
    return torch.cat([functional.normalize(part, dim=3) for part in picked], 3) * 0.5**0.5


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


class Judges(nn.Module):
    memory: torch.Tensor  # (PATCH, patches)

    def __init__(self, heads: int, remembered: int, few_frames: bool) -> None:
        super().__init__()
        self.few_frames = few_frames
        self.standardise = nn.ModuleList(nn.BatchNorm2d(channels, affine=False) for channels in (24, 40, COARSE))
        self.heads = nn.ModuleList(Head() for _ in range(heads))
        self.register_buffer("memory", torch.zeros(PATCH, remembered))

    def standardised(self, maps: tuple[torch.Tensor, ...]) -> list[torch.Tensor]:
        return [standardise(part) for standardise, part in zip(self.standardise, maps, strict=True)]

    def forward(
        self, maps: tuple[torch.Tensor, ...], head: int | None = None, forgotten: torch.Tensor | None = None
    ) -> tuple[torch.Tensor, torch.Tensor]:
        """`Features`' maps -> logits (n, h / 8, w / 8) and distances to the memory (n, h / 32, w / 32).

        Cross-validation asks one `head` instead of all, and leaves out the `forgotten` (patches,) of the memory.
        """
        inputs = self.standardised(maps)
        logits = torch.stack([one(*inputs) for one in (self.heads if head is None else [self.heads[head]])]).mean(0)
        asked = patches(maps[1], maps[2], 1 if self.few_frames else 2)
        memory = self.memory if forgotten is None else self.memory * ~forgotten
        distances = 1 - (asked.reshape(-1, PATCH) @ memory).amax(1).view(asked.shape[:3])
        if not self.few_frames:
            return logits, distances
        # Heads taught on a few frames take some ordinary corners for objects. Those are small, and look familiar.
        smoothed = functional.avg_pool2d(logits[:, None], 3, 1, 1, count_include_pad=False)
        novelty = functional.interpolate(distances[:, None], scale_factor=2.0, mode="bilinear") - _FAMILIAR
        return (smoothed + _LOGITS_PER_DISTANCE * novelty)[:, 0], distances[:, 1::2, 1::2]
