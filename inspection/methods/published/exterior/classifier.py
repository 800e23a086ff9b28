"""Stage three: what each piece of a changed region is."""

from collections.abc import Sequence

import cv2
import numpy as np
import torch
from scipy.special import softmax

from inspection.geometry import Box, centre
from inspection.lesson import Lesson
from inspection.methods.exterior.crops import Crops
from inspection.methods.published.base import adam, batch_of
from inspection.methods.published.exterior.changes import Changes, cells, changed_pieces
from inspection.methods.published.exterior.networks import PieceNetwork, fault_weighted_entropy, triplet_loss
from inspection.networks.runner import Runner
from inspection.networks.spotter import CROP
from inspection.networks.training import train

STEPS = 4000
SIDE = 64
LEAST_SIDE, CONTEXT = 32, 1.25  # the square round a piece: in pixels, and as a multiple of its longer side
LEAST_SHARE = 0.2  # of a piece, that a harmless class must cover to name it
INVERTED = 0.1
_AT_ONCE = 64


class Classifier:
    """Class 0 is a harmless change without a name; the labels follow."""

    def __init__(self, faults: Sequence[bool], width: int, device: str) -> None:
        self.faults = np.array([False, *faults])
        self.network = PieceNetwork(len(self.faults), width)
        self.runner = Runner(self.network, device)

    def teach(self, crops: Crops, changes: Changes, triplets: bool, lesson: Lesson) -> None:
        """On one piece of each crop: what stage two found there, false alarms included, or a labelled change."""
        faults = torch.from_numpy(self.faults).to(lesson.device)

        def draw(rng: np.random.Generator) -> tuple[torch.Tensor, torch.Tensor]:
            pairs, classes = zip(*crops.draw(rng), strict=True)
            with torch.no_grad():
                found = changes.network(batch_of(pairs, lesson.device))[:, 0].cpu().numpy() > 0
            boxes = [self._any_piece(*maps, rng) for maps in zip(found, classes, strict=True)]
            views = [_augmented(scaled(pair, box), rng) for pair, box in zip(pairs, boxes, strict=True)]
            truth = [self._class_of(own[cells(box)]) for own, box in zip(classes, boxes, strict=True)]
            return batch_of(views, lesson.device), torch.tensor(truth, device=lesson.device)

        def loss(batch: tuple[torch.Tensor, torch.Tensor]) -> torch.Tensor:
            logits, embeddings = self.network(batch[0])
            entropy = fault_weighted_entropy(logits, batch[1], faults)
            return entropy + triplet_loss(embeddings, batch[1]) if triplets else entropy

        train(self.network, draw, [adam(self.network, loss)], lesson, STEPS, "Learning to name changes")

    def _any_piece(self, found: np.ndarray, classes: np.ndarray, rng: np.random.Generator) -> Box:
        boxes = changed_pieces(found) + changed_pieces(self.faults[classes])
        return boxes[rng.integers(len(boxes))] if boxes else (CROP / 3, CROP / 3, CROP * 2 / 3, CROP * 2 / 3)

    def _class_of(self, classes: np.ndarray) -> int:
        """(h, w) cells of a piece -> any fault among them, or else their commonest class."""
        counts = np.bincount(classes.ravel(), minlength=len(self.faults))
        if counts[self.faults].any():
            return int((counts * self.faults).argmax())
        return 1 + int(counts[1:].argmax()) if counts[1:].max() >= LEAST_SHARE * classes.size else 0

    def chances(self, pair: np.ndarray, boxes: Sequence[Box]) -> np.ndarray:
        """(h, w, 6) uint8 and its pieces -> (pieces, classes) probabilities."""
        logits = [
            self.runner(np.stack([scaled(pair, box) for box in boxes[start : start + _AT_ONCE]]))[0]
            for start in range(0, len(boxes), _AT_ONCE)
        ]
        return softmax(np.concatenate(logits), axis=1) if logits else np.zeros((0, len(self.faults)))


def scaled(pair: np.ndarray, box: Box) -> np.ndarray:
    """(h, w, 6) -> (SIDE, SIDE, 6): the square round the box, so that the piece keeps its proportions."""
    side = round(max(LEAST_SIDE, CONTEXT * (box[2] - box[0]), CONTEXT * (box[3] - box[1])))
    x, y = (round(middle - side / 2) for middle in centre(box))
    inside = pair[max(y, 0) : y + side, max(x, 0) : x + side]
    top, left = max(-y, 0), max(-x, 0)
    bottom, right = side - top - inside.shape[0], side - left - inside.shape[1]
    return cv2.resize(cv2.copyMakeBorder(inside, top, bottom, left, right, cv2.BORDER_REFLECT), (SIDE, SIDE))


def _augmented(piece: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Contrast, brightness, inversion and quarter turns. The crops come already flipped and slightly turned."""
    contrast = rng.uniform(0.8, 1.25) * (-1 if rng.random() < INVERTED else 1)
    levels = ((np.arange(256) - 127.5) * contrast + 127.5 + rng.uniform(-20, 20)).clip(0, 255).astype(np.uint8)
    return np.rot90(cv2.LUT(piece, levels), int(rng.integers(4)))
