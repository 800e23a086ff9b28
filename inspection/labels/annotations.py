"""What one label file says about one picture, and the checks that every format shares."""

import math
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

from inspection.geometry import Outline, Point, area, bounds, corners
from inspection.labels.classes import is_background
from inspection.samples import Region

LONGEST_NAME = 200


class BadLabel(ValueError):
    """The cause, without the file's name, which the caller adds."""


@dataclass(frozen=True)
class Annotation:
    regions: tuple[Region, ...]
    size: tuple[float, float] = (0, 0)  # of the picture that was labelled; zero where the file does not say
    whole_label: str = ""

    def fitted(self, size: tuple[int, int]) -> tuple[Region, ...]:
        """The regions on the picture as it is now, which may have been resized since it was labelled."""
        width, height = size
        x_scale, y_scale = (width / self.size[0], height / self.size[1]) if all(self.size) else (1, 1)
        if self.size != RELATIVE and not math.isclose(x_scale, y_scale, rel_tol=0.02):
            raise BadLabel(
                f"it labels a {self.size[0]:g}x{self.size[1]:g} picture, but the picture is {width}x{height}"
            )

        def placed(points: Iterable[Point]) -> Outline:
            return tuple((min(max(x * x_scale, 0.0), width), min(max(y * y_scale, 0.0), height)) for x, y in points)

        regions = []
        for region in self.regions:
            if is_background(region.label):
                continue
            box = bounds(placed(corners(region.box)))
            if not area(box):
                cause = f"lies outside the {width}x{height} picture" if area(region.box) else "has no area"
                raise BadLabel(f"a region of {region.label!r} {cause}")
            regions.append(Region(class_name(region.label), box, placed(region.outline)))
        return tuple(dict.fromkeys(regions))


RELATIVE = (1, 1)  # the size of an annotation whose coordinates are shares of the picture


def number(value: Any) -> float:
    try:
        result = float(value)
    except (TypeError, ValueError, OverflowError):
        result = math.nan
    if not math.isfinite(result):
        raise BadLabel(f"{value!r} is not a number")
    return result


def class_name(value: Any) -> str:
    if not isinstance(value, str | int) or not str(value).strip():
        raise BadLabel("there is no class name where one should be")
    if len(str(value)) > LONGEST_NAME or re.search(r"[\x00-\x08\x0e-\x1f\x7f\ud800-\udfff]", str(value)):
        raise BadLabel(f"the class name {str(value)[:40]!r} is over {LONGEST_NAME} characters or has a control code")
    return str(value)


def pairs(values: Sequence[Any]) -> Outline:
    if len(values) % 2:
        raise BadLabel("an outline has an odd number of coordinates")
    return tuple(zip(map(number, values[::2]), map(number, values[1::2]), strict=True))


def outlined(label: str, pieces: Sequence[Outline]) -> Region:
    """One object from its pieces, joined by seams of no width. An upright rectangle is only a box."""
    points = pieces[0]
    for piece in pieces[1:]:
        points += (pieces[0][0], *piece, piece[0], pieces[0][0])
    box = bounds(points)
    return Region(label, box, () if set(points) == set(corners(box)) else points)
