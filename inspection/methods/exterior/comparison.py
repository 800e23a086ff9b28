"""Stage two: where a picture differs from an aligned reference. It needs no labels."""

import cv2
import numpy as np

from inspection.networks.trunk import fitted

LEVEL = 14  # grey levels of difference at which a pixel counts as changed
SHORT_SIDE = 1024  # larger pictures are reduced to this, however long they are


def working_size(size: tuple[int, int]) -> tuple[int, int]:
    scale = min(1.0, SHORT_SIDE / min(size))
    return round(size[0] * scale), round(size[1] * scale)


def working_pixels(pixels: np.ndarray, size: tuple[int, int]) -> np.ndarray:
    """`pixels` show a picture of this width and height, at whatever resolution they were decoded."""
    shape = working_size(size)[::-1]
    return pixels if pixels.shape[:2] == shape else fitted(pixels, shape)


def difference(pixels: np.ndarray, reference: np.ndarray) -> np.ndarray:
    """(h, w, 3) uint8 twice -> (h, w) uint8: how far either lies outside the other's range nearby.

    Comparing with a range forgives a pixel of slip along every edge.
    """
    new, old = (cv2.GaussianBlur(picture, (3, 3), 0) for picture in (pixels, reference))
    near = np.ones((3, 3), np.uint8)
    gap = np.zeros_like(new)
    for one, other in ((new, old), (old, new)):
        np.maximum(gap, cv2.subtract(one, cv2.dilate(other, near)), out=gap)
        np.maximum(gap, cv2.subtract(cv2.erode(other, near), one), out=gap)
    return cv2.blur(np.maximum.reduce(cv2.split(gap)), (3, 3))
