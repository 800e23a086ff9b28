"""A small U-Net that gives a class to every 4x4 cell. It finds what pretrained features pass over: a speck, a flash."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import cv2
import numpy as np
import torch
from torch import nn
from torch.nn import functional

from inspection.geometry import Box
from inspection.lesson import Lesson
from inspection.networks.segmentation import UNKNOWN
from inspection.networks.training import Objective, train
from inspection.networks.trunk import convolution, halving

STRIDE = 4
GRID = 16  # both sides of an input are multiples of this
CROP = 96  # the side of a training crop, about as far as a cell can see

type Crop = tuple[np.ndarray, np.ndarray]  # (CROP, CROP, c) uint8 pixels and (CROP / 4, CROP / 4) uint8 classes


@dataclass(frozen=True)
class Spot:
    box: Box  # in the input's pixels
    score: float  # its highest probability
    cells: tuple[np.ndarray, np.ndarray]  # rows and columns


def adam(network: nn.Module) -> torch.optim.Optimizer:
    return torch.optim.AdamW(network.parameters(), lr=5e-3, betas=(0.9, 0.98), weight_decay=0.05, fused=True)


class Spotter(nn.Module):
    faults: torch.Tensor

    def __init__(self, front: nn.Module, channels: int, faults: Sequence[bool]) -> None:
        """`front` turns (n, c, h, w) grey levels into `channels` inputs. `faults` starts with the background's."""
        super().__init__()
        self.front = front
        self.register_buffer("faults", torch.tensor(list(faults)), persistent=False)
        self.fine = nn.Sequential(halving(channels, 16), halving(16, 32))
        self.middle = nn.Sequential(halving(32, 48), convolution(48, 48))
        self.coarse = nn.Sequential(halving(48, 64), convolution(64, 64), convolution(64, 48))
        self.narrow = convolution(48, 32)
        self.output = nn.Sequential(nn.Conv2d(32, 32, 1), nn.ReLU(), nn.Conv2d(32, len(faults), 1))
        self.output[2].bias = nn.Parameter(torch.tensor([3.0] + [0.0] * (len(faults) - 1)))

    def forward(self, pixels: torch.Tensor) -> torch.Tensor:
        """(n, h, w, c) uint8 -> (n, classes, h / 4, w / 4) logits, each pooled over 12x12 pixels."""
        inputs = self.front(pixels.permute(0, 3, 1, 2).contiguous().float())
        fine = self.fine(inputs.contiguous(memory_format=torch.channels_last) if self.training else inputs)
        middle = self.middle(fine)
        middle = self.narrow(middle + functional.interpolate(self.coarse(middle), scale_factor=2))
        logits = self.output(fine + functional.interpolate(middle, scale_factor=2))
        return functional.avg_pool2d(logits, 3, 1, 1, count_include_pad=False)

    def losses(self, pixels: torch.Tensor, classes: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
        """For (n, h / 4, w / 4) classes: the loss, and (n,) how near each crop came to a false alarm.

        A picture alarms on its highest cell. So each crop's worst sound cells are punished apart from the rest, each
        fault needs a few cells that are sure, and a small fault weighs as much as a large one.
        """
        logits = self(pixels).float()
        known = classes != UNKNOWN
        faulty = self.faults[classes * known] & known
        sound = known & ~(functional.max_pool2d(faulty.float(), 5, 1, 2) > 0)
        entropy = functional.cross_entropy(logits, classes, ignore_index=UNKNOWN, reduction="none")
        odds = logits[:, self.faults].logsumexp(1) - logits[:, ~self.faults].logsumexp(1)
        worst = functional.softplus(odds.masked_fill(~sound, -30).flatten(1).topk(4).values).mean(1)
        best = functional.softplus(-odds.masked_fill(~faulty, -30).flatten(1).amax(1))
        cells = faulty.sum((1, 2))
        missed = (entropy * faulty).sum((1, 2)) / cells.clamp(min=1) + 0.5 * best * (cells > 0)
        rest = (entropy * sound * (1 + 2 * (classes > 0))).mean((1, 2))
        return (missed + 1.5 * worst + 2 * rest).mean(), worst.detach()

    def teach(
        self,
        draw: Callable[[np.random.Generator], Sequence[Crop]],
        lesson: Lesson,
        steps: int,
        stage: str,
        judged: Callable[[np.ndarray], None] = lambda worst: None,
        optimiser: Callable[[nn.Module], torch.optim.Optimizer] = adam,
    ) -> None:
        """`judged` hears how near each crop of the last batch came to a false alarm."""

        def loss(crops: Sequence[Crop]) -> torch.Tensor:
            pixels, classes = (torch.from_numpy(np.stack(part)).to(lesson.device) for part in zip(*crops, strict=True))
            total, worst = self.losses(pixels, classes.long())
            judged(worst.cpu().numpy())
            return total

        self.to(lesson.device).to(memory_format=torch.channels_last)
        train(self, draw, [Objective(optimiser(self), loss, clip=3.0)], lesson, steps, stage)


def padded(pixels: np.ndarray) -> np.ndarray:
    """(h, w, c) -> the same with rows and columns added up to multiples of GRID."""
    return np.pad(pixels, ((0, -pixels.shape[0] % GRID), (0, -pixels.shape[1] % GRID), (0, 0)), mode="edge")


def cell_classes(classes: np.ndarray) -> np.ndarray:
    """(h, w) -> (h / 4, w / 4)."""
    return classes[STRIDE // 2 :: STRIDE, STRIDE // 2 :: STRIDE].copy()


def spots(probability: np.ndarray, levels: Sequence[float]) -> list[Spot]:
    """(h, w) -> each patch at the highest of `levels` that it reaches."""
    found: list[Spot] = []
    taken = np.zeros(probability.shape, bool)
    for level in levels:
        above = probability >= level
        _, patches, boxes, _ = cv2.connectedComponentsWithStats(above.astype(np.uint8))
        old = {0, *np.unique(patches[taken]).tolist()}
        for patch, (x, y, width, height, _) in enumerate(boxes.tolist()):
            if patch not in old:
                rows, columns = np.nonzero(patches[y : y + height, x : x + width] == patch)
                box = STRIDE * x, STRIDE * y, STRIDE * (x + width), STRIDE * (y + height)
                found.append(Spot(box, float(probability[rows + y, columns + x].max()), (rows + y, columns + x)))
        taken = above
    return found


def peaks(probability: np.ndarray, levels: Sequence[float]) -> list[Spot]:
    """As `spots`, the likeliest first; where there is none, the likeliest cell, so that every picture has a score."""
    return (
        sorted(spots(probability, levels), key=lambda spot: -spot.score) or spots(probability, [probability.max()])[:1]
    )
