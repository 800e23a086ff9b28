"""The paper's six augmentations. Each takes (h, w, 3) uint8 pixels and a box or None, and gives new ones."""

import cv2
import numpy as np

from inspection.geometry import Box, bounds, corners
from inspection.networks.views import moved, warped

type View = tuple[np.ndarray, Box | None]


def salt_and_pepper(pixels: np.ndarray, box: Box | None, rng: np.random.Generator) -> View:
    hit = rng.random(pixels.shape[:2]) < rng.uniform(0.002, 0.02)
    speckled = pixels.copy()
    speckled[hit] = 255 * rng.integers(2, size=(hit.sum(), 1))
    return speckled, box


def gaussian_noise(pixels: np.ndarray, box: Box | None, rng: np.random.Generator) -> View:
    noise = rng.standard_normal(pixels.shape, np.float32) * rng.uniform(3, 15)
    return (pixels + noise).clip(0, 255).astype(np.uint8), box


def strong_light(pixels: np.ndarray, box: Box | None, rng: np.random.Generator) -> View:
    return cv2.convertScaleAbs(pixels, alpha=rng.uniform(1.1, 1.6)), box


def weak_light(pixels: np.ndarray, box: Box | None, rng: np.random.Generator) -> View:
    return cv2.convertScaleAbs(pixels, alpha=rng.uniform(0.4, 0.9)), box


def rotation(pixels: np.ndarray, box: Box | None, rng: np.random.Generator) -> View:
    return _about_the_middle(pixels, box, cv2.getRotationMatrix2D((0, 0), rng.uniform(-8, 8), 1)[:, :2])


def shear(pixels: np.ndarray, box: Box | None, rng: np.random.Generator) -> View:
    return _about_the_middle(pixels, box, np.array([[1, rng.uniform(-0.2, 0.2)], [0, 1]]))


AUGMENTATIONS = (rotation, shear, strong_light, weak_light, gaussian_noise, salt_and_pepper)
CHANCE = 0.25  # of each


def augmented(pixels: np.ndarray, box: Box | None, rng: np.random.Generator) -> View:
    for change in AUGMENTATIONS:
        if rng.random() < CHANCE:
            pixels, box = change(pixels, box, rng)
    return pixels, box


def _about_the_middle(pixels: np.ndarray, box: Box | None, linear: np.ndarray) -> View:
    height, width = pixels.shape[:2]
    middle = np.array([width, height]) / 2
    matrix = np.column_stack([linear, middle - linear @ middle])
    turned = box and bounds(moved(np.array(corners(box)), matrix).tolist())
    return warped(pixels, (width, height), matrix, (height, width)), turned
