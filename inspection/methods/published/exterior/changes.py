"""Stage two: where a picture differs from its reference, by the pair network."""

import numpy as np
import torch

from inspection.geometry import Box
from inspection.lesson import Lesson
from inspection.methods.exterior import pieces
from inspection.methods.exterior.crops import Crops
from inspection.methods.published.base import adam, batch_of
from inspection.methods.published.exterior.networks import PairNetwork, similarity_loss
from inspection.networks.runner import Runner
from inspection.networks.spotter import CROP, STRIDE
from inspection.networks.training import train

STEPS = 4000
MARGIN = 16  # of a tile, which gives context and is then cut off
CORE = CROP - 2 * MARGIN


class Changes:
    def __init__(self, width: int, transformer: bool, device: str) -> None:
        self.network = PairNetwork(width, transformer)
        self.runner = Runner(self.network, device)

    def teach(self, crops: Crops, lesson: Lesson) -> None:
        def draw(rng: np.random.Generator) -> list[torch.Tensor]:
            return [batch_of(part, lesson.device) for part in zip(*crops.draw(rng), strict=True)]

        objective = adam(self.network, lambda batch: similarity_loss(self.network(batch[0]), batch[1][:, None] > 0))
        train(self.network, draw, [objective], lesson, STEPS, "Learning to compare")

    def find(self, pair: np.ndarray) -> np.ndarray:
        """(h, w, 6) uint8 -> (h / 4, w / 4) from 0, unchanged, to 1.

        It goes through in tiles as large as the teaching crops, since attention depends on how much it is shown.
        """
        height, width = pair.shape[:2]
        padded = np.pad(pair, [(MARGIN, MARGIN + -side % CORE) for side in (height, width)] + [(0, 0)], "reflect")
        edge, rows = MARGIN // STRIDE, []
        for y in range(0, height, CORE):
            (outputs,) = self.runner(np.stack([padded[y : y + CROP, x : x + CROP] for x in range(0, width, CORE)]))
            rows.append(list(outputs[:, 0, edge:-edge, edge:-edge]))
        return (np.block(rows)[: -(-height // STRIDE), : -(-width // STRIDE)] + 1) / 2


def changed_pieces(changed: np.ndarray) -> list[Box]:
    """(h / 4, w / 4) bool -> its regions in pixels, with the large ones cut up."""
    regions = pieces.regions(changed.repeat(STRIDE, 0).repeat(STRIDE, 1))
    return [piece for region in regions for piece in pieces.cut(region, CORE)]


def cells(box: Box) -> tuple[slice, slice]:
    """The cells that a box of pixels reaches into."""
    x0, y0, x1, y1 = np.divide(box, STRIDE)
    return np.s_[int(y0) : int(np.ceil(y1)), int(x0) : int(np.ceil(x1))]
