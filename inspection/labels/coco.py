"""COCO: one JSON file for many pictures. Read for teaching, and written to hand labels to other tools."""

import json
import os
from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from inspection.geometry import Outline, area, corners
from inspection.images import picture_size
from inspection.labels.annotations import Annotation, BadLabel, class_name, number, outlined, pairs
from inspection.labels.masks import trace
from inspection.samples import Dataset, Region

LARGEST_MASK = 200_000_000  # pixels


def is_coco(document: Any) -> bool:
    return isinstance(document, dict) and "images" in document and bool({"annotations", "categories"} & set(document))


def read_coco(document: dict[str, Any]) -> dict[str, Annotation]:
    """By each picture's file name. Empty for a list of pictures whose labels are withheld."""
    if "annotations" not in document:
        return {}
    names = {str(category["id"]): class_name(category["name"]) for category in document["categories"]}
    images = {str(image["id"]): image for image in document["images"]}
    if len(images) < len(document["images"]):
        raise BadLabel("two images have the same id")
    if len({image["file_name"] for image in images.values()}) < len(images):
        raise BadLabel("two images have the same file_name")
    regions = defaultdict(list)
    for entry in document["annotations"]:
        image, category = str(entry["image_id"]), str(entry["category_id"])
        if image not in images:
            raise BadLabel(f"an annotation is on image {image}, which is not listed")
        if category not in names:
            raise BadLabel(f"an annotation is of category {category}, which is not listed")
        regions[image].append(_region(names[category], entry))
    return {
        image["file_name"]: Annotation(
            tuple(regions[key]), (number(image.get("width") or 0), number(image.get("height") or 0))
        )
        for key, image in images.items()
    }


def _region(label: str, entry: dict[str, Any]) -> Region:
    segmentation = entry.get("segmentation") or []
    pieces = _run_lengths(segmentation) if isinstance(segmentation, dict) else map(pairs, segmentation)
    if outlines := [piece for piece in pieces if len(piece) >= 3]:
        return outlined(label, outlines)
    if len(entry["bbox"]) != 4:
        raise BadLabel(f"a bbox of {label!r} is not [x, y, width, height]")
    x, y, width, height = map(number, entry["bbox"])
    return Region(label, (x, y, x + width, y + height))


def _run_lengths(segmentation: dict[str, Any]) -> list[Outline]:
    (height, width), counts = segmentation["size"], segmentation["counts"]
    if isinstance(counts, str):
        counts = _unpacked(counts)
    if sum(counts) != height * width or sum(counts) > LARGEST_MASK:
        raise BadLabel("a run-length mask does not add up to its size")
    return trace(np.repeat(np.arange(len(counts)) % 2 == 1, counts).reshape(width, height).T)


def _unpacked(text: str) -> list[int]:
    """COCO packs five bits a character with a sixth for "more", as differences from the count two before."""
    counts: list[int] = []
    value = shift = 0
    for bits in (ord(character) - 48 for character in text):
        value |= (bits & 0x1F) << shift
        shift += 5
        if not bits & 0x20:
            value -= (1 << shift) if bits & 0x10 else 0
            counts.append(value + (counts[-2] if len(counts) > 2 else 0))
            value = shift = 0
    return counts


def coco_document(pictures: Iterable[tuple[str, tuple[int, int], Iterable[Region]]]) -> dict[str, Any]:
    """From each picture's file name, size and regions. A picture with no regions is stated to hold nothing."""
    images: list[dict[str, Any]] = []
    annotations: list[dict[str, Any]] = []
    categories: dict[str, int] = {}
    for image_id, (name, (width, height), regions) in enumerate(pictures, start=1):
        images.append({"id": image_id, "file_name": name, "width": width, "height": height})
        for region in regions:
            x0, y0, x1, y1 = map(float, region.box)
            outline = region.outline or corners(region.box)
            annotations.append(
                {
                    "id": len(annotations) + 1,
                    "image_id": image_id,
                    "category_id": categories.setdefault(region.label, len(categories) + 1),
                    "bbox": [x0, y0, x1 - x0, y1 - y0],
                    "area": cv2.contourArea(np.array(outline, np.float32))
                    if region.outline
                    else area((x0, y0, x1, y1)),
                    "segmentation": [[float(value) for point in outline for value in point]],
                    "iscrowd": 0,
                }
            )
    listed = [{"id": key, "name": name} for name, key in categories.items()]
    return {"images": images, "annotations": annotations, "categories": listed}


def write_coco(dataset: Dataset, path: Path) -> None:
    """Unlabelled pictures are left out, and a fault given to a whole picture becomes a box around all of it."""
    pictures = []
    for sample in dataset.samples:
        if sample.labelled:
            width, height = picture_size(sample.path)
            whole = (Region(sample.whole_label, (0, 0, width, height)),) if dataset.faulty(sample) else ()
            name = Path(os.path.relpath(sample.path, path.parent)).as_posix()
            pictures.append((name, (width, height), sample.regions or whole))
    path.write_text(json.dumps(coco_document(pictures)), encoding="utf-8")
