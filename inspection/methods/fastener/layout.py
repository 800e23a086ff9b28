"""Where fasteners ought to be, learnt from the taught pictures' counts and spacing.

A rule is kept only if the taught labels themselves obey it. Boxes are (k, 4), as shares of the picture.
"""

import math
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

type Picture = tuple[np.ndarray, Sequence[str]]  # boxes and their classes

MOST_EXCEPTIONS = 0.03  # the share of taught pictures that may break a rule
FEWEST_PICTURES = 5  # that must bear a rule out
MOST_BOXES = 60  # more than this are not laid out in rows
_NEAR = 0.6  # of a fastener's size: how far from its expected place it may stand


@dataclass(frozen=True)
class Layout:
    """Of one kind of part, whose states are `labels`."""

    labels: list[str]
    steps: list[list[float]]  # from a fastener to a neighbour that is always there when its place is in view
    rectangular: bool  # three corners of a rectangle always have the fourth
    fewest: int  # in a picture

    def gaps(self, boxes: np.ndarray, firm: np.ndarray | slice = slice(None)) -> np.ndarray:
        """The boxes of the places that should hold a fastener and do not. Only the `firm` ones imply neighbours."""
        sure = boxes[firm]
        places = [_stepped(sure, np.array(step)) for step in self.steps] + [_cornered(sure)] * self.rectangular
        gaps = _vacant(np.concatenate([np.zeros((0, 4)), *places]), boxes)
        # Nothing says where the others should be, so the whole picture is in question.
        return np.array([[0.0, 0.0, 1.0, 1.0]]) if 0 < len(boxes) < self.fewest and not len(gaps) else gaps


def learn_layouts(pictures: Sequence[Picture]) -> list[Layout]:
    layouts = []
    for labels in _kinds(pictures):
        sets = [boxes[np.isin(names, labels)] for boxes, names in pictures]
        sets = [boxes for boxes in sets if 0 < len(boxes) <= MOST_BOXES]
        steps = [step.tolist() for step in _steps(sets) if _holds([_stepped(boxes, step) for boxes in sets], sets)]
        counts = np.array([len(boxes) for boxes in sets] or [0])
        fewest = int(np.quantile(counts, MOST_EXCEPTIONS, method="lower"))
        # A low count that was seldom seen is the tail of a spread, and the next picture may well have fewer.
        usual = np.sum(counts == fewest) >= max(FEWEST_PICTURES, 0.2 * len(counts))
        layouts.append(Layout(labels, steps, _holds([_cornered(boxes) for boxes in sets], sets), fewest * bool(usual)))
    return layouts


def _kinds(pictures: Sequence[Picture]) -> list[list[str]]:
    """Classes of about one size are states of one part; clips and sleepers are two."""
    sizes = defaultdict(list)
    for boxes, names in pictures:
        for box, name in zip(boxes, names, strict=True):
            sizes[name].append(math.sqrt(np.prod(box[2:] - box[:2])))
    typical = {name: np.median(values) for name, values in sizes.items()}
    kinds: list[list[str]] = []
    for name in sorted(typical, key=typical.__getitem__):
        if kinds and typical[name] < 1.8 * typical[kinds[-1][-1]]:
            kinds[-1].append(name)
        else:
            kinds.append([name])
    return kinds


def _middles(boxes: np.ndarray) -> np.ndarray:
    return (boxes[:, :2] + boxes[:, 2:]) / 2


def _size(boxes: np.ndarray) -> np.ndarray:
    return np.median(boxes[:, 2:] - boxes[:, :2], 0)


def _steps(sets: Sequence[np.ndarray]) -> list[np.ndarray]:
    """The usual distance to the next fastener in the same row or column, each way."""
    steps = []
    for axis in (0, 1):
        distances = []
        for boxes in sets:
            offsets = _middles(boxes)[None] - _middles(boxes)[:, None]
            in_line = (np.abs(offsets[..., 1 - axis]) < _NEAR * _size(boxes)[1 - axis]) & (offsets[..., axis] > 0)
            distances += [row[ahead, axis].min() for row, ahead in zip(offsets, in_line, strict=True) if ahead.any()]
        if distances:
            steps += [sign * np.eye(2)[axis] * np.median(distances) for sign in (1, -1)]
    return steps


def _stepped(boxes: np.ndarray, step: np.ndarray) -> np.ndarray:
    return _in_view(_middles(boxes) + step, boxes)


def _cornered(boxes: np.ndarray) -> np.ndarray:
    """A fastener, its nearest neighbour and its nearest at right angles to that imply a fourth, however turned."""
    middles, fourths = _middles(boxes), []
    for middle in middles if len(boxes) >= 3 else []:
        nearest, *others = sorted(middles - middle, key=lambda offset: float(np.hypot(*offset)))[1:]
        square = (other for other in others if abs(other @ nearest) < 0.15 * np.hypot(*other) * np.hypot(*nearest))
        if (other := next(square, None)) is not None:
            fourths.append(middle + nearest + other)
    return _in_view(np.reshape(fourths, (-1, 2)), boxes)


def _in_view(middles: np.ndarray, boxes: np.ndarray) -> np.ndarray:
    """Boxes at those of these places that lie clear of the picture's edge."""
    if not len(middles):
        return np.zeros((0, 4))
    size = _size(boxes)
    middles = middles[((middles > _NEAR * size) & (middles < 1 - _NEAR * size)).all(1)]
    return np.concatenate([middles - size / 2, middles + size / 2], 1)


def _vacant(places: np.ndarray, boxes: np.ndarray) -> np.ndarray:
    taken = _middles(boxes)
    vacant = []
    for place, middle in zip(places, _middles(places), strict=True):
        if not (np.abs(taken - middle) < _NEAR * (place[2:] - place[:2])).all(1).any():
            vacant.append(place)
            taken = np.vstack([taken, middle])
    return np.reshape(vacant, (-1, 4))


def _holds(places: Sequence[np.ndarray], sets: Sequence[np.ndarray]) -> bool:
    broken = [len(_vacant(expected, boxes)) > 0 for expected, boxes in zip(places, sets, strict=True) if len(expected)]
    return len(broken) >= max(FEWEST_PICTURES, len(sets) / 2) and sum(broken) <= MOST_EXCEPTIONS * len(broken)
