"""The detection head: each cell says how well it has boxed an object, where that box is, and of which class.

After FCOS (Tian et al., 2019) on one level, with the quality focal loss of Li et al. (2020).
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch
from torch import nn
from torch.nn import functional
from torchvision.ops import generalized_box_iou_loss

from inspection.geometry import iou
from inspection.networks.trunk import Neck, convolution

WIDTH = 48
SAME_OBJECT = 0.35  # IoU
_CELLS_AN_OBJECT = 30


@dataclass(frozen=True)
class Boxes:
    corners: np.ndarray  # (k, 4) x0, y0, x1, y1 in the input's pixels
    classes: np.ndarray  # (k,) class numbers; -1 is neither object nor background, such as a sliver at the edge


@dataclass(frozen=True)
class Detection:
    box: np.ndarray  # (4,) in the input's pixels
    quality: float  # the IoU that the head expects its box to have with a real object
    classes: np.ndarray  # (classes,) probabilities


class DetectionHead(nn.Module):
    def __init__(self, channels: Sequence[int], classes: int, stride: int = 8) -> None:
        """`channels` are those of the trunk's maps, and `stride` is the first map's."""
        super().__init__()
        self.stride = stride
        self.neck = Neck(channels, [WIDTH, *[64] * (len(channels) - 1)])
        self.tower = convolution(WIDTH, WIDTH, dilation=2)
        self.output = nn.Conv2d(WIDTH, 5 + classes, 1)
        nn.init.normal_(self.output.weight, std=0.01)
        self.output.bias = nn.Parameter(torch.tensor([-3.0, *[1.0] * 4, *[0.0] * classes]))

    def forward(self, maps: Sequence[torch.Tensor]) -> torch.Tensor:
        """-> (n, h, w, 5 + classes): quality's logit, log cells to the left, top, right and bottom, class logits."""
        joined = self.neck(maps)
        return self.output(joined + self.tower(joined)).permute(0, 2, 3, 1)

    def loss(self, maps: Sequence[torch.Tensor], targets: Sequence[Boxes], crowded: bool = False) -> torch.Tensor:
        """In `crowded` frames each object counts alike, or a sliver's one cell would be lost beside the others'."""
        output = self(maps).float()
        cells = _cell_centres(output.shape[1], output.shape[2], self.stride)
        assigned = [_assign(cells, boxes, self.stride) for boxes in targets]
        reach, label, share, counted = (
            torch.from_numpy(np.concatenate(part)).to(output.device) for part in zip(*assigned, strict=True)
        )
        output, inside = output.flatten(0, 2), share > 0
        signs = output.new_tensor([-1, -1, 1, 1])
        found, true = output[inside, 1:5].clamp(max=7).exp() * self.stride, reach[inside]
        shared = torch.minimum(found, true)
        areas = [(sides[:, 0] + sides[:, 2]) * (sides[:, 1] + sides[:, 3]) for sides in (found, true, shared)]
        quality = torch.zeros_like(share)
        quality[inside] = (areas[2] / (areas[0] + areas[1] - areas[2])).detach().clamp(min=0.3)
        focal = functional.binary_cross_entropy_with_logits(output[:, 0], quality, reduction="none")
        focal = focal * (output[:, 0].sigmoid() - quality) ** 2 * counted
        placing = generalized_box_iou_loss(found * signs, true * signs)
        naming = functional.cross_entropy(output[inside, 5:], label[inside], reduction="none", label_smoothing=0.02)
        objects = share.sum().clamp(min=1)
        positives = inside.sum().clamp(min=8)
        finding = (
            focal[~inside].sum() / positives + 2 * (focal * share).sum() / objects
            if crowded
            else focal.sum() / positives
        )
        return finding + (share[inside] * (2 * placing + naming / 2)).sum() / objects


def _cell_centres(rows: int, columns: int, stride: int) -> np.ndarray:
    """(rows * columns, 2) x, y."""
    return ((np.mgrid[:rows, :columns][::-1].reshape(2, -1).T + 0.5) * stride).astype(np.float32)


def _assign(cells: np.ndarray, boxes: Boxes, stride: int) -> tuple[np.ndarray, ...]:
    """For each cell: its distances (4,) to its object's sides, that object's class, the cell's share of the object,
    and whether its quality is judged. An object owns the cells near its middle; the rest of its core is left free."""
    reach, label = np.zeros((len(cells), 4), np.float32), np.zeros(len(cells), np.int64)
    share, counted = np.zeros(len(cells), np.float32), np.ones(len(cells), np.float32)
    sizes = boxes.corners[:, 2:] - boxes.corners[:, :2]
    for index in np.argsort(-sizes.prod(1)):
        box, size = boxes.corners[index], sizes[index]
        offset = np.abs(cells - (box[:2] + box[2:]) / 2)
        counted[(offset <= size * (0.5 if boxes.classes[index] < 0 else 0.25)).all(1)] = 0
        own = (offset <= np.clip(size * 0.18, 0.75 * stride, 2.5 * stride)).all(1)
        if boxes.classes[index] >= 0 and own.any():
            reach[own] = np.concatenate([cells[own] - box[:2], box[2:] - cells[own]], 1).clip(min=0.5)
            label[own], share[own] = boxes.classes[index], 1 / own.sum()
    return reach, label, share, np.maximum(counted, share > 0)


def decode(output: np.ndarray, least: float, most: int, stride: int = 8) -> list[Detection]:
    """One picture's (h, w, 5 + classes) -> up to `most` objects of at least this quality, the best first.

    The cells that agree on an object vote on its box and class.
    """
    cells = _cell_centres(output.shape[0], output.shape[1], stride)
    output = output.reshape(len(cells), -1)
    quality = 1 / (1 + np.exp(-output[:, 0].clip(-30, 30)))
    order = np.argsort(-quality, kind="stable")[: min(_CELLS_AN_OBJECT * most, int((quality >= least).sum()))]
    reach = np.exp(output[order, 1:5].clip(max=7)) * stride
    boxes = np.concatenate([cells[order] - reach[:, :2], cells[order] + reach[:, 2:]], 1)
    quality, logits = quality[order], output[order, 5:]
    areas = (boxes[:, 2:] - boxes[:, :2]).prod(1)
    waiting = np.ones(len(order), bool)
    detections: list[Detection] = []
    while waiting.any() and len(detections) < most:
        best = waiting.argmax()
        shared = (np.minimum(boxes[:, 2:], boxes[best, 2:]) - np.maximum(boxes[:, :2], boxes[best, :2])).clip(0).prod(1)
        overlap = shared / (areas + areas[best] - shared)
        votes = waiting * (overlap > 0.55) * quality**2
        box, mean = (np.average(values, 0, votes) for values in (boxes, logits))
        odds = np.exp(mean - mean.max())
        # Voting can move a box onto one that its own cell was clear of.
        if all(iou(tuple(box), tuple(other.box)) < SAME_OBJECT for other in detections):
            detections.append(Detection(box, float(quality[best]), odds / odds.sum()))
        # A box that lies within a better one of its class is a piece of the same object.
        piece = (shared > 0.7 * np.minimum(areas, areas[best])) & (logits.argmax(1) == mean.argmax())
        waiting &= (overlap < SAME_OBJECT) & ~piece
    return detections
