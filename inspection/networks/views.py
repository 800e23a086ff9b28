"""Training views: a picture as it might look on another day, from nearer, further or askew."""

import math
from collections import Counter
from collections.abc import Sequence

import cv2
import numpy as np

from inspection.images import picture_size
from inspection.networks.trunk import Shape, fitted
from inspection.samples import Region, Sample


def usual_size(samples: Sequence[Sample]) -> tuple[int, int]:
    """The median width and height, from a few hundred headers."""
    width, height = np.median([picture_size(sample.path) for sample in samples[:500]], 0)
    return round(width), round(height)


def allot(samples: Sequence[Sample], count: int, generator: np.random.Generator) -> list[tuple[Sample, int]]:
    """Shares `count` views among the pictures, giving more to those that hold a rare class."""
    pictures = Counter(label for sample in samples for label in {region.label for region in sample.regions})
    rarity = [min((pictures[region.label] for region in sample.regions), default=len(samples)) for sample in samples]
    shares = spread(np.array(rarity) ** -0.5, count, generator)
    return [(sample, int(share)) for sample, share in zip(samples, shares, strict=True) if share]


def spread(weights: np.ndarray, count: int, generator: np.random.Generator) -> np.ndarray:
    """Whole numbers that add up to `count`, each within one of its weight's share."""
    edges = np.cumsum(weights)
    marks = (np.arange(count) + generator.random()) * edges[-1] / count
    return np.bincount(np.searchsorted(edges, marks), minlength=len(weights))


def placement(
    size: tuple[float, float],
    shape: Shape,
    generator: np.random.Generator,
    zoom: float = 1.0,
    degrees: float = 0.0,
    shift: float = 0.0,
    quarter_turn: bool = False,
) -> np.ndarray:
    """(2, 3) matrix from a picture of this width and height to a view of this shape, flipped at random.

    The picture fills the view, is enlarged by `zoom`, turned, and moved by up to `shift` of the view.
    """
    view = np.array(shape[::-1])
    angle = math.radians(degrees + 90 * quarter_turn)
    turn = np.array([[math.cos(angle), -math.sin(angle)], [math.sin(angle), math.cos(angle)]])
    linear = turn * (zoom * view / size * generator.choice([-1, 1], 2))
    middle = view * (0.5 + generator.uniform(-shift, shift, 2))
    return np.column_stack([linear, middle - linear @ size / 2])


def moved(points: np.ndarray, matrix: np.ndarray) -> np.ndarray:
    """(k, 2) -> (k, 2)."""
    return points @ matrix[:, :2].T + matrix[:, 2]


def warped(
    pixels: np.ndarray,
    size: tuple[float, float],
    matrix: np.ndarray,
    shape: Shape,
    behind: np.ndarray | None = None,
    classes: bool = False,
) -> np.ndarray:
    """The view of `pixels`, which show a picture of `size` at any resolution.

    What lies outside the picture is `behind`, else its mirror image. A map of `classes` is not blended.
    """
    wanted = np.linalg.norm(matrix[:, :2], axis=0) * size
    if not classes and (pixels.shape[1::-1] > 1.5 * wanted).all():
        pixels = fitted(pixels, (math.ceil(1.2 * wanted[1]), math.ceil(1.2 * wanted[0])))
    linear = matrix[:, :2] * size / pixels.shape[1::-1]
    # OpenCV puts a pixel's centre at whole numbers, and our coordinates put its corner there.
    centred = np.column_stack([linear, matrix[:, 2] + linear.sum(1) / 2 - 0.5])
    flags = cv2.INTER_NEAREST if classes else cv2.INTER_LINEAR
    if behind is None:
        return cv2.warpAffine(pixels, centred, shape[::-1], flags=flags, borderMode=cv2.BORDER_REFLECT)
    return cv2.warpAffine(pixels, centred, shape[::-1], behind.copy(), flags, cv2.BORDER_TRANSPARENT)


def relit(pixels: np.ndarray, generator: np.random.Generator) -> np.ndarray:
    """(h, w, 3) uint8 under other light: exposure, gamma, tint, colour, a hard shadow, blur and grain."""
    light: np.ndarray = (pixels.astype(np.float32) / 255) ** np.float32(math.exp(generator.uniform(-0.35, 0.35)))
    grey = light.mean(2, keepdims=True)
    colour = 0.0 if generator.random() < 0.15 else generator.uniform(0.6, 1.4)
    gains = math.exp(generator.uniform(-0.5, 0.35)) * generator.uniform(0.93, 1.07, 3)
    light = (grey + (light - grey) * np.float32(colour)) * gains.astype(np.float32)
    if generator.random() < 0.3:
        field = cv2.resize(
            generator.normal(size=(3, 3)).astype(np.float32), grey.shape[1::-1], None, 0, 0, cv2.INTER_CUBIC
        )
        shadow = np.clip(field * generator.uniform(1, 30), 0, 1)
        light *= (1 - generator.uniform(0.2, 0.6) * shadow)[..., None]
    if generator.random() < 0.2:
        light = cv2.GaussianBlur(light, (0, 0), generator.uniform(0.4, 1.0))
    if generator.random() < 0.2:
        light += generator.standard_normal(grey.shape, np.float32) * generator.uniform(0, 0.02)
    return (light * 255 + 0.5).clip(0, 255).astype(np.uint8)


def backdrop(
    pixels: np.ndarray, size: tuple[int, int], regions: Sequence[Region], shape: Shape, generator: np.random.Generator
) -> np.ndarray:
    """(*shape, 3) of track with no object in it: the largest of some random free patches, mirrored over the view."""
    taken = np.array([region.box for region in regions]).reshape(-1, 2, 2) / size
    patches = np.sort(generator.uniform(-0.3, 1.3, (60, 2, 2)).clip(0, 1), 1)
    apart = ((patches[:, None, 1] <= taken[:, 0]) | (patches[:, None, 0] >= taken[:, 1])).any(2).all(1)
    extent = patches[:, 1] - patches[:, 0]
    (x0, y0), (x1, y1) = (patches[(extent.prod(1) * apart).argmax()] * pixels.shape[1::-1]).astype(int)
    if not apart.any() or min(x1 - x0, y1 - y0) < 8 or generator.random() < 0.15:
        return np.full((*shape, 3), cv2.mean(pixels)[:3], np.uint8)
    scale = generator.uniform(0.5, 1.2) * shape[0] / pixels.shape[0]
    patch = fitted(pixels[y0:y1, x0:x1], (math.ceil((y1 - y0) * scale), math.ceil((x1 - x0) * scale)))
    return cv2.copyMakeBorder(patch, 0, shape[0], 0, shape[1], cv2.BORDER_REFLECT)[: shape[0], : shape[1]].copy()
