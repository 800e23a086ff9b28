"""Anchor sizes from k-means over the labelled boxes, with 1 - IoU as the distance."""

import numpy as np

CLUSTERS = 5
LADDER = (0.25, 0.5, 1, 2, 4)  # P2 to P6, as multiples of P4's anchor
_MOST_ROUNDS = 300  # means do not minimise this distance, so the clusters can go round in circles


def overlaps(sizes: np.ndarray, centroids: np.ndarray) -> np.ndarray:
    """(n, 2) and (k, 2) widths and heights -> (n, k) IoU of such boxes when they share a corner."""
    shared = np.minimum(sizes[:, None], centroids).prod(2)
    return shared / (sizes.prod(1)[:, None] + centroids.prod(1) - shared)


def k_means(sizes: np.ndarray, start: np.ndarray) -> np.ndarray:
    """(n, 2) widths and heights, and (k, 2) first centroids -> the (k, 2) on which they settle."""
    centroids = start
    for _ in range(_MOST_ROUNDS):
        nearest = overlaps(sizes, centroids).argmax(1)
        means = np.array([sizes[nearest == k].mean(0) if k in nearest else old for k, old in enumerate(centroids)])
        if np.array_equal(means, centroids):
            break
        centroids = means
    return centroids


def clustered_anchor(sizes: np.ndarray, generator: np.random.Generator) -> float:
    """(n, 2) widths and heights -> P4's anchor: the mean side of squares with the centroids' areas."""
    centroids = k_means(sizes, generator.permutation(np.unique(sizes, axis=0))[:CLUSTERS])
    return float(np.sqrt(centroids.prod(1)).mean())
