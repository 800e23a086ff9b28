"""A teaching set's passes, each laid over a clean pass of the same place."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache

import numpy as np

from inspection.errors import InputError
from inspection.geometry import Box
from inspection.images import read_image
from inspection.labels.masks import class_map
from inspection.lesson import Lesson, Progress
from inspection.methods.exterior.alignment import align
from inspection.methods.exterior.comparison import working_pixels, working_size
from inspection.methods.exterior.pieces import cut
from inspection.references import FIRST_PASSES, places
from inspection.samples import Dataset, Sample

MOST_PASSES = 150  # clean ones, and as many again with labelled faults
MOST_PIXELS = 80_000_000  # kept of each of those two kinds, at 7 bytes each
TILE = 1280


@dataclass(frozen=True)
class Pair:
    pixels: np.ndarray  # (h, w, 3) uint8
    reference: np.ndarray  # the same, aligned
    classes: np.ndarray  # (h, w) uint8: 0 is no labelled change, then the labels
    coming: tuple[Box, ...] = ()  # about where the place's next faulty pass has its faults


def pairs(dataset: Dataset, labels: Sequence[str], lesson: Lesson, generator: np.random.Generator) -> list[Pair]:
    """Long pictures come in tiles. Past the limits above, a random share of them is kept."""
    chosen = _chosen(dataset, generator)
    faults = np.array([False, *(dataset.labels.get(label, False) for label in labels)])
    coming = coming_faults(dataset)
    kept: dict[bool, list[tuple[float, Pair]]] = {False: [], True: []}

    @lru_cache(2 * FIRST_PASSES)
    def read(sample: Sample) -> tuple[np.ndarray, tuple[int, int]]:
        frame = read_image(sample.path, working_size)
        return working_pixels(frame.pixels, frame.size), frame.size

    for done, (sample, reference) in enumerate(chosen, start=1):
        pixels, size = read(sample)
        aligned = align(pixels, read(reference)[0])
        if aligned.usable:
            classes = class_map(replace(sample, mask=None), labels, size, pixels.shape[:2])
            boxes = np.reshape(coming[sample], (-1, 4)) * pixels.shape[1] / size[0]
            for tile in _tiles(pixels, aligned.pixels, classes, boxes):
                pile = kept[bool(faults[tile.classes].any())]
                pile.append((generator.random(), tile))
                pile.sort(key=lambda entry: entry[0])
                while sum(pair.classes.size for _, pair in pile) > MOST_PIXELS:
                    pile.pop()
        lesson.report(Progress("Aligning passes", done, len(chosen)))
    if not any(kept.values()):
        raise InputError(
            "No pass could be laid over a clean one. Each place (one car and view) needs at least three passes, "
            "starting with a clean one: a batch for each pass, or a folder a place with its passes in name order."
        )
    return [pair for pile in kept.values() for _, pair in pile]


def _chosen(dataset: Dataset, generator: np.random.Generator) -> list[tuple[Sample, Sample]]:
    """Passes with one of their place's first clean passes, or with another place's where it has none.

    Two clean cars differ in their fittings, and as a pair teach that a changed fitting is nothing. So they are paired
    only when no place has two clean passes.
    """
    clean = [sample for sample in dataset.samples if not dataset.faulty(sample)]
    all_alone = len(places(clean)) == len(clean)
    options: dict[bool, list[tuple[Sample, Sample]]] = {False: [], True: []}
    for passes in places(dataset.samples):
        first = [sample for sample in passes if not dataset.faulty(sample)][:FIRST_PASSES]
        for sample in passes:
            strangers = clean[:2] if all_alone or dataset.faulty(sample) else []
            others = [other for other in first if other is not sample] or [s for s in strangers if s is not sample]
            # A picture that is called faulty, but not where, can teach neither what a fault is nor what it is not.
            if others and dataset.faulty(sample) == any(dataset.labels.get(r.label) for r in sample.regions):
                reference = others[0 if generator.random() < 0.5 else generator.integers(len(others))]
                options[dataset.faulty(sample)].append((sample, reference))
    return [kind[row] for kind in options.values() for row in sorted(generator.permutation(len(kind))[:MOST_PASSES])]


def coming_faults(dataset: Dataset) -> dict[Sample, list[Box]]:
    """For each pass, the faults that are marked on its place's next faulty pass."""
    coming = {}
    for passes in places(dataset.samples):
        boxes: list[Box] = []
        for sample in reversed(passes):
            coming[sample] = boxes
            boxes = [region.box for region in sample.regions if dataset.labels.get(region.label)] or boxes
    return coming


def _tiles(pixels: np.ndarray, reference: np.ndarray, classes: np.ndarray, coming: np.ndarray) -> Iterator[Pair]:
    """`coming` is (n, 4) boxes."""
    height, width = classes.shape
    for box in cut((0, 0, width, height), TILE):
        x0, y0, x1, y1 = map(round, box)
        new, old, labelled = (array[y0:y1, x0:x1].copy() for array in (pixels, reference, classes))
        yield Pair(new, old, labelled, tuple(map(tuple, (coming - (x0, y0, x0, y0)).tolist())))
