"""Stage three: what each change is, judged from the picture and a reference side by side."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Self

import cv2
import numpy as np
import torch
from torch import nn
from torch.nn import functional

from inspection.lesson import Lesson
from inspection.methods.exterior.lookalikes import Lookalikes
from inspection.methods.exterior.muon import Muon
from inspection.methods.exterior.passes import Pair
from inspection.networks.runner import Runner
from inspection.networks.spotter import GRID, STRIDE, Spotter, adam, padded
from inspection.networks.training import seeded

STEPS = 1600
HURRIED = 600  # steps below which Adam has not yet told the faults apart. Given longer, it does better at new places
DOUBT = -1.0  # log odds of a fault from which recent passes are consulted
TILE, MARGIN = 2048, 64
# Half of all teaching crops hold a fault, so the network's own odds are too high and too sure for a whole picture.
PRIOR, TEMPERATURE = 0.6, 2.5


class _Contrasts(nn.Module):
    def forward(self, pair: torch.Tensor) -> torch.Tensor:
        """(n, 6, h, w) grey levels -> (n, 8, h, w): the picture, its change, and each one's fine detail.

        Logarithms make a mark in a shadow as plain as the same mark in the light.
        """
        logs = torch.log(pair + 16) - 4.6
        new, old = logs[:, :3], logs[:, 3:]
        greens = logs[:, 1::3]
        around = functional.interpolate(functional.avg_pool2d(greens, 4), scale_factor=4, mode="bilinear")
        return torch.cat([new, 2 * (new - old), torch.tanh(12 * (greens - around))], 1)


class Classifier:
    def __init__(self, labels: Mapping[str, bool], prior: float, device: str) -> None:
        self.labels, self.prior = list(labels), prior
        self.faults = np.array([False, *labels.values()])
        self.network = Spotter(_Contrasts(), 8, self.faults.tolist())
        self.runner = Runner(self.network, device, any_size=True)

    @classmethod
    def fit(cls, pairs: Sequence[Pair], labels: Mapping[str, bool], lesson: Lesson) -> Self:
        generator, steps = seeded(lesson), lesson.steps or STEPS
        # A short teaching leaves the network unsure of real faults too, so it has less to be talked out of.
        classifier = cls(labels, PRIOR * min(1.0, steps / HURRIED), lesson.device)
        crops = Lookalikes(pairs, labels, generator, classifier._present_odds)
        optimiser = Muon if steps < HURRIED else adam
        classifier.network.teach(crops.draw, lesson, STEPS, "Learning changes", crops.judged, optimiser)
        return classifier

    @torch.no_grad()
    def _present_odds(self, pair: Pair) -> np.ndarray:
        """(h / 4, w / 4) untempered log odds of a fault, in the middle of teaching."""
        network, both, teaching = self.network, cv2.merge([pair.pixels, pair.reference]), self.network.training
        logits = network.eval()(torch.from_numpy(padded(both)[None]).to(self.runner.device))[0].cpu().numpy()
        network.train(teaching)
        return _cropped(self.fault_odds(logits), both) * TEMPERATURE + self.prior

    def logits(self, pixels: np.ndarray, reference: np.ndarray) -> np.ndarray:
        """Two (h, w, 3) uint8 -> (1 + labels, h / 4, w / 4). Long pictures go through in overlapping tiles."""
        height, width = pixels.shape[:2]
        rows = []
        for y in range(0, height, TILE):
            row = []
            for x in range(0, width, TILE):
                top, left = min(y, MARGIN), min(x, MARGIN)
                window = np.s_[y - top : y + TILE + MARGIN, x - left : x + TILE + MARGIN]
                (logits,) = self.runner(padded(cv2.merge([pixels[window], reference[window]]))[None])
                row.append(logits[0, :, top // STRIDE :, left // STRIDE :][:, : TILE // STRIDE, : TILE // STRIDE])
            rows.append(row)
        return _cropped(np.block(rows), pixels)

    def fault_odds(self, logits: np.ndarray) -> np.ndarray:
        """(1 + labels, h, w) -> (h, w) log odds of a fault of any class."""
        odds = np.exp(logits - logits.max(axis=0)) + np.float32(1e-12)
        return (np.log(odds[self.faults].sum(axis=0) / odds[~self.faults].sum(axis=0)) - self.prior) / TEMPERATURE

    def weighed(
        self, odds: np.ndarray, pixels: np.ndarray, baseline: np.ndarray, recent: Iterable[np.ndarray]
    ) -> np.ndarray:
        """(h / 4, w / 4) log odds of a fault against the baseline -> against the aligned recent passes as well.

        A recent pass can always confirm a doubt. It can excuse one only where it agrees with the baseline itself:
        a fault that grows a little on every pass looks like nothing beside those passes.
        """
        weighed, doubts = odds.copy(), _doubts(odds)
        others = list(recent) if doubts else []
        for x, y, width, height in doubts:
            left, top = (max(0, STRIDE * edge - MARGIN) // GRID * GRID for edge in (x, y))
            window = np.s_[top : STRIDE * (y + height) + MARGIN, left : STRIDE * (x + width) + MARGIN]
            cells = np.s_[y : y + height, x : x + width]
            x, y = x - left // STRIDE, y - top // STRIDE
            inner = np.s_[y : y + height, x : x + width]
            opinions, trusted = [odds[cells]], [np.ones((height, width), bool)]
            for number, other in enumerate(others):
                # Each look is mirrored another way, so that the network's whims average out too.
                opinions.append(self._between(pixels[window], other[window], (number % 2,))[inner])
                drift = self._between(other[window], baseline[window], ())[inner]
                trusted.append(cv2.dilate(drift, np.ones((7, 7), np.uint8)) < DOUBT)
            weighed[cells] = np.maximum(np.mean(opinions, 0), np.average(opinions, 0, trusted))
        return weighed

    def _between(self, new: np.ndarray, old: np.ndarray, mirrored: tuple[int, ...]) -> np.ndarray:
        """Two (h, w, 3) uint8 -> at least (h / 4, w / 4) log odds of a fault, as seen mirrored on these axes."""
        new, old = (np.flip(padded(picture), mirrored) for picture in (new, old))
        return np.flip(self.fault_odds(self.logits(new, old)), mirrored)


def _cropped(cells: np.ndarray, pixels: np.ndarray) -> np.ndarray:
    """(..., rows, columns) without the cells that only pad these (h, w, c) pixels."""
    return cells[..., : -(-pixels.shape[0] // STRIDE), : -(-pixels.shape[1] // STRIDE)]


def _doubts(odds: np.ndarray) -> list[Sequence[int]]:
    """The x, y, width and height in cells of each group of doubts that is worth a window of its own."""
    doubtful = (odds > DOUBT).astype(np.uint8)
    reach = MARGIN // STRIDE
    grown = cv2.dilate(np.pad(doubtful, reach), np.ones((2 * reach + 1,) * 2, np.uint8))
    windows = cv2.connectedComponentsWithStats(grown)[2][1:, :4]
    if len(windows) > 1 and windows[:, 2:].prod(axis=1).sum() > np.prod(cv2.boundingRect(grown)[2:]):
        return [cv2.boundingRect(doubtful)]
    return (windows - (0, 0, 2 * reach, 2 * reach)).tolist()
