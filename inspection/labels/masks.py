"""PNG masks: a pixel's value or colour is its class. Also turns any labels into a map of classes."""

import csv
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from PIL import Image

from inspection.geometry import Outline, area, corners
from inspection.images import FORMATS
from inspection.labels.annotations import Annotation, BadLabel, outlined
from inspection.labels.classes import class_key, is_background, is_fault
from inspection.labels.layout import nearby, text_lines
from inspection.samples import Sample

LEGENDS = ("labelmap.txt", "_classes.csv", "class_names.txt", "label_names.txt", "classes.txt", "labels.txt")
MARKED = "damaged"  # the class of a black and white mask that comes with no names
MOST_CLASSES = 24  # more grey levels than this are the soft edges of a two-class mask


def read_mask(path: Path, name: str = "") -> Annotation:
    """`name` is the class of everything marked, where the folder gives one."""
    layers, size = _layers(path, name)
    regions = (outlined(label, [piece]) for label, layer in layers.items() for piece in trace(layer))
    return Annotation(tuple(regions), size)


def trace(layer: np.ndarray) -> list[Outline]:
    """(h, w) bool -> the outer edge of each piece. Specks too thin for an outline become their boxes."""
    contours, _ = cv2.findContours(layer.astype(np.uint8), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
    outlines = []
    for contour in contours:
        x, y, width, height = cv2.boundingRect(contour)
        # Contours run through the pixels' indices; outlines run round their edges.
        stretch = (width / max(width - 1, 1), height / max(height - 1, 1))
        points = (cv2.approxPolyDP(contour, 0.5, True)[:, 0] - (x, y)) * stretch + (x, y)
        thin = min(width, height) < 2 or len(points) < 3
        outlines.append(corners((x, y, x + width, y + height)) if thin else tuple(map(tuple, points.tolist())))
    return outlines


def _layers(path: Path, name: str = "") -> tuple[dict[str, np.ndarray], tuple[int, int]]:
    """Class -> (h, w) bool, and the mask's size."""
    name = name if name and is_fault(name) else ""
    with Image.open(path, formats=FORMATS) as image:
        legend, by_colour = ({}, False) if name else _legend(path.parent)
        values, size = _values(image, by_colour), image.size
    present = [int(value) for value in np.unique(values) if value]
    if len(present) > MOST_CLASSES and len(legend) <= 2:
        if present[-1] > 0xFFFF:
            raise BadLabel(f"it has {len(present)} colours; a mask has one flat colour a class")
        values, present = np.where(values > present[-1] / 2, 255, 0), [255]
    named = [label for label in legend.values() if not is_background(label)]
    if name or (present == [255] and len(named) <= 1):
        return {name or (named or [MARKED])[0]: values > 0}, size
    layers: dict[str, np.ndarray] = {}
    for value in [0, *present] if legend else present:
        if legend and value not in legend:
            if value == 0 or (
                value in (255, _colour(224, 224, 192)) and present != [255]
            ):  # VOC's "do not care" border
                continue
            raise BadLabel(f"it has pixels of value {_spelled(value)}, which the list of class names does not name")
        label = legend.get(value, f"class {_spelled(value)}")
        if not is_background(label):
            layers[label] = layers.get(label, False) | (values == value)
    return layers, size


def _values(image: Image.Image, by_colour: bool) -> np.ndarray:
    """(h, w) int: the index or grey level, else the colour as 0xRRGGBB."""
    if image.mode in ("L", "I", "I;16") or (image.mode == "P" and not by_colour):
        return np.asarray(image)
    pixels = np.asarray(image.convert("RGBA")).astype(np.int32)
    red, green, blue, alpha = np.moveaxis(pixels, 2, 0)
    if not pixels[..., :3].any() and alpha.min() == 0:  # black paint on a clear sheet
        return alpha
    return np.where((red == green) & (green == blue), red, _colour(red, green, blue)) * (alpha > 0)


def _colour(red: Any, green: Any, blue: Any) -> Any:
    return 1 << 24 | red << 16 | green << 8 | blue


def _spelled(value: int) -> str:
    return f"#{value & 0xFFFFFF:06x}" if value > 0xFFFF else str(value)


def _legend(folder: Path) -> tuple[dict[int, str], bool]:
    """Value -> class from the nearest list of names, and whether its values are colours."""
    path = next(nearby(folder, LEGENDS), None)
    if path is None:
        return {}, False
    lines = [line for line in text_lines(path) if line and not line.startswith("#")]
    try:
        if path.suffix == ".csv":  # Roboflow: "1, crack" under a header
            return {int(row[0]): row[1].strip() for row in list(csv.reader(lines))[1:]}, False
        if path.name == "labelmap.txt":  # CVAT: "crack:250,50,83::"
            colours = {name: [*map(int, rgb.split(","))] for name, rgb, *_ in (line.split(":") for line in lines)}
            return {rgb[0] if len(set(rgb)) == 1 else _colour(*rgb): name for name, rgb in colours.items()}, True
    except (ValueError, IndexError, TypeError) as error:
        raise BadLabel(f"the class names in {path} cannot be read: {error}") from error
    names = [line for line in lines if class_key(line) != "ignore"]
    if len(names) > 1 and not is_background(names[0]):
        raise BadLabel(f"{path} does not say what value 0 is: start it with a line `background`")
    return dict(enumerate(names, start=0 if names and is_background(names[0]) else 1)), False


def class_map(
    sample: Sample, labels: Sequence[str], size: tuple[int, int], shape: tuple[int, int] | None = None
) -> np.ndarray:
    """(h, w) uint8 of a picture of this `size`, drawn at `shape` (h, w): 0 is background, then `labels`.

    Classes that are not in `labels` stay background. Faults are drawn over harmless regions, and small over large.
    """
    height, width = shape or size[::-1]
    index = {class_key(label): position for position, label in enumerate(labels, start=1)}
    classes = np.zeros((height, width), np.uint8)
    if sample.mask:
        only = {region.label for region in sample.regions}
        layers, _ = _layers(sample.mask, sample.whole_label)
        for label, layer in layers.items():
            drawn = cv2.resize(layer.astype(np.uint8), (width, height), interpolation=cv2.INTER_NEAREST_EXACT)
            classes[drawn > 0] = index.get(class_key(min(only) if len(only) == 1 else label), 0)
        return classes
    for region in sorted(sample.regions, key=lambda region: (is_fault(region.label), -area(region.box))):
        if class_key(region.label) in index:
            outline = np.array(region.outline or corners(region.box)) * (width / size[0], height / size[1])
            classes[filled(outline, (height, width))] = index[class_key(region.label)]
    return classes


def filled(outline: np.ndarray, shape: tuple[int, int]) -> np.ndarray:
    """(n, 2) x, y -> (h, w) bool: the pixels whose centres are inside."""
    inside = np.zeros(shape, bool)
    x0, y0 = np.clip(np.floor(outline.min(0)), 0, shape[::-1]).astype(int)
    x1, y1 = np.clip(np.ceil(outline.max(0)), 0, shape[::-1]).astype(int)
    if x1 > x0 and y1 > y0:
        # OpenCV also paints the edge itself, so draw three times as fine and keep each pixel's middle.
        fine = np.zeros((3 * (y1 - y0), 3 * (x1 - x0)), np.uint8)
        cv2.fillPoly(fine, [np.round(((outline - (x0, y0)) * 3 - 0.5) * 16).astype(np.int32)], 1, shift=4)
        inside[y0:y1, x0:x1] = fine[1::3, 1::3]
    return inside
