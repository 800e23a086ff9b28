"""torchvision's Mask R-CNN on a ResNet and a feature pyramid, given pictures that are already at their size."""

from collections import OrderedDict
from typing import Any

import torch
from torch import nn
from torchvision.models.detection.anchor_utils import AnchorGenerator
from torchvision.models.detection.faster_rcnn import FastRCNNPredictor, TwoMLPHead
from torchvision.models.detection.image_list import ImageList
from torchvision.models.detection.mask_rcnn import MaskRCNN, MaskRCNNHeads, MaskRCNNPredictor
from torchvision.ops.feature_pyramid_network import FeaturePyramidNetwork, LastLevelMaxPool

from inspection.methods.published.fastener.anchors import LADDER
from inspection.networks.backbone import Backbone

RATIOS = (0.5, 1.0, 2.0)
PROPOSAL_IOU = 0.7
MOST_DETECTIONS = 200


class Pyramid(nn.Module):
    """As is usual with one picture a batch, the ResNet's batch statistics and its first stage stay as they are."""

    def __init__(self, name: str, width: int, finetune: bool, pretrained: bool) -> None:
        super().__init__()
        self.out_channels = width
        self.resnet = Backbone(name, (4, 8, 16, 32), pretrained)
        for path, module in self.resnet.network.named_modules():
            if finetune and isinstance(module, nn.Conv2d) and path.startswith(("layer2", "layer3", "layer4")):
                module.requires_grad_(True)
        self.pyramid = FeaturePyramidNetwork(self.resnet.channels, width, LastLevelMaxPool())

    def forward(self, pixels: torch.Tensor) -> dict[str, torch.Tensor]:
        """(n, 3, h, w) from 0 to 255 -> P2 to P6, each (n, width, h / stride, w / stride)."""
        return self.pyramid(OrderedDict((str(level), maps) for level, maps in enumerate(self.resnet(pixels))))


class Detector(MaskRCNN):
    def __init__(self, pyramid: Pyramid, classes: int, anchor: float, side: int) -> None:
        """`classes` counts the background. At a width of 256 and a side of 1024, every count is the usual one."""
        width = pyramid.out_channels
        super().__init__(
            pyramid,
            rpn_anchor_generator=AnchorGenerator([(anchor * step,) for step in LADDER], [RATIOS] * len(LADDER)),
            rpn_fg_iou_thresh=PROPOSAL_IOU,
            rpn_nms_thresh=PROPOSAL_IOU,
            rpn_pre_nms_top_n_train=2000 * side // 1024,
            rpn_post_nms_top_n_train=2000 * side // 1024,
            rpn_pre_nms_top_n_test=1000 * side // 1024,
            rpn_post_nms_top_n_test=1000 * side // 1024,
            box_batch_size_per_image=side // 2,
            box_detections_per_img=MOST_DETECTIONS,
            box_head=TwoMLPHead(width * 7 * 7, 4 * width),
            box_predictor=FastRCNNPredictor(4 * width, classes),
            mask_head=MaskRCNNHeads(width, (width,) * 4, 1),
            mask_predictor=MaskRCNNPredictor(width, width, classes),
        )

    def forward(self, pixels: torch.Tensor, targets: list[dict[str, torch.Tensor]] | None = None) -> Any:
        """(n, h, w, 3) uint8 -> the sum of the five losses in training, else each picture's detections.

        Their masks stay (k, 1, 28, 28) over their boxes, where torchvision would give each a picture of its own.
        """
        images = ImageList(pixels.permute(0, 3, 1, 2), [tuple(pixels.shape[1:3])] * len(pixels))
        maps = {level: values.float() for level, values in self.backbone(images.tensors).items()}
        # Anchors and boxes take the maps' precision, and bfloat16 would put them pixels out.
        with torch.autocast(pixels.device.type, enabled=False):
            proposals, first_losses = self.rpn(images, maps, targets)
            detections, second_losses = self.roi_heads(maps, proposals, images.image_sizes, targets)
        return sum((first_losses | second_losses).values()) if self.training else detections
