"""How well pixels were classed."""

from collections.abc import Sequence
from typing import Any

import cv2
import numpy as np

BACKGROUND = "background"


def pixel_confusion(truth: np.ndarray, found: np.ndarray, classes: int) -> np.ndarray:
    """Two (h, w) maps of class numbers -> (classes, classes) counts, a row for each true class.

    `found` may be coarser; it is enlarged, so that every labelled pixel counts.
    """
    found = cv2.resize(found, truth.shape[::-1], interpolation=cv2.INTER_NEAREST_EXACT)
    return np.bincount((truth.astype(np.int64) * classes + found).ravel(), minlength=classes**2).reshape(classes, -1)


def segmentation_metrics(confusion: np.ndarray, labels: Sequence[str]) -> dict[str, Any]:
    """From the sum of all pictures' confusions. Class 0 is the background and `labels` name the rest.

    The means include the background, and leave out a class that was neither labelled nor found.
    """
    names = [BACKGROUND, *labels]
    right, labelled = confusion.diagonal(), confusion.sum(1)
    union = labelled + confusion.sum(0) - right
    overlaps = right / np.maximum(union, 1)
    total = int(labelled.sum())
    present = np.flatnonzero(union)
    return {
        "pixels": total,
        "pixel_accuracy": float(right.sum() / total) if total else None,
        "mean_pixel_accuracy": float((right[labelled > 0] / labelled[labelled > 0]).mean()) if total else None,
        "mean_iou": float(overlaps[present].mean()) if total else None,
        "frequency_weighted_iou": float((overlaps * labelled).sum() / total) if total else None,
        "iou": {names[index]: float(overlaps[index]) for index in present},
        "confusion": {
            names[row]: {names[column]: int(confusion[row, column]) for column in present} for row in present
        },
    }
