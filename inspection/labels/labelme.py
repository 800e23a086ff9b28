"""LabelMe: one JSON file a picture."""

import base64
import io
import json
import math
from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

from inspection.geometry import Outline, bounds, corners
from inspection.labels.annotations import Annotation, BadLabel, class_name, number, outlined
from inspection.labels.masks import trace
from inspection.samples import Region

STROKE = 2  # pixels either side of a point or line, which have no area of their own


def is_labelme(document: Any) -> bool:
    return isinstance(document, dict) and "shapes" in document


def read_labelme(document: Any) -> Annotation:
    if not is_labelme(document):
        raise BadLabel('it is neither LabelMe (no "shapes") nor COCO (no "images")')
    objects: dict[tuple[str, Any], list[Outline]] = defaultdict(list)
    for index, shape in enumerate(document["shapes"]):
        group = shape.get("group_id")
        objects[class_name(shape["label"]), f"shape {index}" if group is None else group] += _pieces(shape)
    ticked = [name for name, value in (document.get("flags") or {}).items() if value is True]
    if len(ticked) > 1 and not objects:
        raise BadLabel(f"the picture is flagged as several classes: {', '.join(ticked)}")
    return Annotation(
        tuple(outlined(label, pieces) for (label, _), pieces in objects.items()),
        (number(document.get("imageWidth") or 0), number(document.get("imageHeight") or 0)),
        ticked[0] if ticked and not objects else "",
    )


def _pieces(shape: dict[str, Any]) -> list[Outline]:
    points = tuple((number(x), number(y)) for x, y in shape["points"])
    kind = shape.get("shape_type") or "polygon"
    if len(points) < {"polygon": 3, "point": 1, "points": 1}.get(kind, 2):
        raise BadLabel(f"a {kind} of {shape['label']!r} has only {len(points)} point(s)")
    x0, y0, x1, y1 = box = bounds(points)
    match kind:
        case "polygon" | "rotation" | "oriented_rectangle":
            return [points]
        case "rectangle":
            return [corners(box)]
        case "circle":
            (x, y), radius = points[0], math.dist(points[0], points[1])
            turns = (step * math.tau / 24 for step in range(24))
            return [tuple((x + radius * math.cos(turn), y + radius * math.sin(turn)) for turn in turns)]
        case "point" | "points":
            return [corners((x0 - STROKE, y0 - STROKE, x1 + STROKE, y1 + STROKE))]
        case "line" | "linestrip":
            dx, dy = (0, STROKE) if x1 - x0 > y1 - y0 else (STROKE, 0)
            return [(*((x - dx, y - dy) for x, y in points), *((x + dx, y + dy) for x, y in reversed(points)))]
        case "mask":
            painted = (
                np.asarray(Image.open(io.BytesIO(base64.b64decode(shape["mask"])), formats=["PNG"]).convert("L")) > 0
            )
            return [tuple((x0 + x, y0 + y) for x, y in piece) for piece in trace(painted)] or [corners(box)]
    raise BadLabel(f"{kind!r} is not a kind of shape that marks a region")


def write_labelme(picture: Path, size: tuple[int, int], regions: Iterable[Region]) -> None:
    """Writes the picture's label file beside it."""
    shapes: list[dict[str, Any]] = [
        {
            "label": region.label,
            "points": [[float(x), float(y)] for x, y in region.outline or (region.box[:2], region.box[2:])],
            "shape_type": "polygon" if region.outline else "rectangle",
            "group_id": None,
            "flags": {},
        }
        for region in regions
    ]
    document: dict[str, Any] = {
        "version": "5.0.1",
        "flags": {},
        "shapes": shapes,
        "imagePath": picture.name,
        "imageData": None,
        "imageWidth": size[0],
        "imageHeight": size[1],
    }
    picture.with_suffix(".json").write_text(json.dumps(document), encoding="utf-8")
