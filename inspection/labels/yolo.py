"""YOLO: one text file a picture, a line an object, with the class names in a file of their own."""

from collections.abc import Iterator, Mapping
from pathlib import Path

import yaml

from inspection.labels.annotations import RELATIVE, Annotation, BadLabel, class_name, number, outlined, pairs
from inspection.labels.layout import nearby, text_lines
from inspection.samples import Region

NAME_LISTS = ("classes.txt", "*.names", "_darknet.labels")


def read_yolo(path: Path, names: Mapping[int, str]) -> Annotation:
    regions = []
    for line_number, line in enumerate(text_lines(path), start=1):
        if line:
            try:
                regions.append(_region(line.split(), names))
            except BadLabel as error:
                raise BadLabel(f"line {line_number}: {error}") from error
    return Annotation(tuple(regions), RELATIVE)


def _region(fields: list[str], names: Mapping[int, str]) -> Region:
    if len(fields) < 5:
        raise BadLabel("expected a class number and then x, y, width and height, with spaces between them")
    index, *values = map(number, fields)
    if not names:
        raise BadLabel("the class names are unknown: add data.yaml with `names`, or classes.txt with one name a line")
    if not index.is_integer() or int(index) not in names:
        raise BadLabel(f"class {fields[0]} is not one of the {len(names)} named classes, which count from 0")
    if not all(-0.5 <= value <= 1.5 for value in values):
        raise BadLabel("coordinates must be shares of the picture, from 0 to 1, not pixels")
    if len(values) > 5:
        return outlined(names[int(index)], [pairs(values)])
    x, y, width, height = values[:4]  # a fifth value is a detector's confidence
    return Region(names[int(index)], (x - width / 2, y - height / 2, x + width / 2, y + height / 2))


def class_names(folder: Path, root: Path) -> dict[int, str]:
    """The names that the nearest list gives to the label files in this folder."""
    for path in nearby(folder, ("*.yaml", "*.yml", *NAME_LISTS), root):
        try:
            names = dict(_listed(path))
        except (ValueError, yaml.YAMLError) as error:
            raise BadLabel(f"the class names in {path} cannot be read: {' '.join(str(error).split())}") from error
        if names:
            return names
    return {}


def _listed(path: Path) -> Iterator[tuple[int, str]]:
    if path.suffix not in (".yaml", ".yml"):
        # A blank line between names is refused, since some tools count it as a class and others do not.
        yield from enumerate(map(class_name, "\n".join(text_lines(path)).strip().splitlines()))
        return
    # BaseLoader keeps `no` and `010` as the text that was typed.
    document = yaml.load(path.read_bytes(), yaml.BaseLoader)
    names = document.get("names", []) if isinstance(document, dict) else []
    if isinstance(names, str):
        raise BadLabel("`names` must be a list")
    for index, name in names.items() if isinstance(names, dict) else enumerate(names):
        yield int(index), class_name(name)
