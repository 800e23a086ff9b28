"""torchvision's SSD on a MobileNet, with the paper's two additions."""

from collections import OrderedDict
from collections.abc import Callable
from itertools import pairwise
from typing import Any

import torch
from timm.layers.norm_act import freeze_batch_norm_2d
from torch import nn
from torch.nn import functional
from torchvision.models.detection.anchor_utils import DefaultBoxGenerator
from torchvision.models.detection.ssd import SSD
from torchvision.models.detection.ssdlite import SSDLiteHead
from torchvision.ops import Conv2dNormActivation

from inspection.networks.backbone import MOBILENET, create

NORMAL, ARCING = 1, 2  # 0 is the background
EXTRA_WIDTHS = (512, 256, 256, 128)
DILATIONS = (1, 3, 5)
_BRANCH = 32  # channels

type Norm = Callable[..., nn.Module] | None


class ReceptiveField(nn.Module):
    """Adds what convolutions of several dilations see, and keeps the map's size."""

    def __init__(self, channels: int, norm: Norm) -> None:
        super().__init__()
        self.branches = nn.ModuleList(
            nn.Sequential(
                Conv2dNormActivation(channels, _BRANCH, 1, norm_layer=norm),
                Conv2dNormActivation(_BRANCH, _BRANCH, 3, dilation=dilation, norm_layer=norm),
            )
            for dilation in DILATIONS
        )
        self.join = Conv2dNormActivation(_BRANCH * len(DILATIONS), channels, 1, norm_layer=norm, activation_layer=None)

    def forward(self, maps: torch.Tensor) -> torch.Tensor:
        """(n, c, h, w) -> the same."""
        return functional.relu(maps + self.join(torch.cat([branch(maps) for branch in self.branches], 1)))


class SixMaps(nn.Module):
    """Without batch norm, the added layers have none and MobileNet's is a fixed scale and shift."""

    def __init__(self, norm: Norm, receptive_field: bool, finetune: bool, pretrained: bool) -> None:
        super().__init__()
        mobilenet = create(MOBILENET, pretrained, features_only=True, out_indices=(3, 4))
        own = mobilenet.feature_info.channels()
        self.out_channels = [*own, *EXTRA_WIDTHS]
        self.mobilenet = (mobilenet if norm and finetune else freeze_batch_norm_2d(mobilenet)).requires_grad_(finetune)
        self.wider = nn.ModuleList(ReceptiveField(c, norm) if receptive_field else nn.Identity() for c in own)
        self.extras = nn.ModuleList(
            nn.Sequential(
                Conv2dNormActivation(channels, out // 2, 1, norm_layer=norm),
                Conv2dNormActivation(out // 2, out // 2, 3, 2, groups=out // 2, norm_layer=norm),
                Conv2dNormActivation(out // 2, out, 1, norm_layer=norm),
            )
            for channels, out in pairwise(self.out_channels[1:])
        )

    def forward(self, pictures: torch.Tensor) -> dict[str, torch.Tensor]:
        """(n, 3, 300, 300) -> maps of 19, 10, 5, 3, 2 and 1 cells a side."""
        maps = [widen(values) for widen, values in zip(self.wider, self.mobilenet(pictures), strict=True)]
        for extra in self.extras:
            maps.append(extra(maps[-1]))
        # The default boxes take the maps' precision.
        return OrderedDict((str(level), values.float()) for level, values in enumerate(maps))


class Detector(SSD):
    def __init__(self, side: int, batch_norm: bool, receptive_field: bool, finetune: bool, pretrained: bool) -> None:
        norm = nn.BatchNorm2d if batch_norm else None
        maps = SixMaps(norm, receptive_field, finetune, pretrained)
        boxes = DefaultBoxGenerator([[2, 3]] * len(maps.out_channels), min_ratio=0.2, max_ratio=0.95)
        head = SSDLiteHead(maps.out_channels, boxes.num_anchors_per_location(), 1 + ARCING, norm)
        super().__init__(maps, boxes, (side, side), 1 + ARCING, head=head, detections_per_img=20)

    def compute_loss(
        self, targets: list[dict[str, torch.Tensor]], head_outputs: dict[str, torch.Tensor], *matching: Any
    ) -> dict[str, torch.Tensor]:
        """SSD mines three false boxes for each true one, so by itself it learns nothing from a picture with no head."""
        empty = [row for row, target in enumerate(targets) if not len(target["boxes"])]
        wrongness = -head_outputs["cls_logits"][empty].float().log_softmax(2)[..., 0]
        headless = wrongness.topk(round(self.neg_to_pos_ratio)).values.sum() / len(targets)
        return super().compute_loss(targets, head_outputs, *matching) | {"headless": headless}
