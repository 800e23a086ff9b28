"""Boxes and outlines, always in the pixels of the upright original."""

from collections.abc import Iterable

type Point = tuple[float, float]
type Box = tuple[float, float, float, float]  # x0, y0, x1, y1
type Outline = tuple[Point, ...]


def area(box: Box) -> float:
    return max(0.0, box[2] - box[0]) * max(0.0, box[3] - box[1])


def intersection(a: Box, b: Box) -> float:
    return area((max(a[0], b[0]), max(a[1], b[1]), min(a[2], b[2]), min(a[3], b[3])))


def iou(a: Box, b: Box) -> float:
    shared = intersection(a, b)
    return shared / (area(a) + area(b) - shared) if shared else 0.0


def overlap(a: Box, b: Box) -> float:
    """The share of the smaller box that lies inside the other."""
    shared = intersection(a, b)
    return shared / min(area(a), area(b)) if shared else 0.0


def centre(box: Box) -> Point:
    return (box[0] + box[2]) / 2, (box[1] + box[3]) / 2


def bounds(points: Iterable[Point]) -> Box:
    xs, ys = zip(*points, strict=True)
    return min(xs), min(ys), max(xs), max(ys)


def corners(box: Box) -> Outline:
    x0, y0, x1, y1 = box
    return (x0, y0), (x1, y0), (x1, y1), (x0, y1)
