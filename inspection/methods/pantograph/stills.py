"""The teaching pictures, with what their labels say of the head and of arcs."""

from dataclasses import dataclass, replace
from functools import cached_property

import cv2
import numpy as np

from inspection.errors import InputError
from inspection.geometry import Box, Point, overlap
from inspection.images import read_image
from inspection.lesson import Lesson, Progress
from inspection.networks.trunk import fitted
from inspection.samples import Dataset, Sample
from inspection.scenes import pantograph as scenes

WIDTH = 640
MOST_STILLS = 400  # with boxes, and as many again without
BURNT_OUT = 235


@dataclass(frozen=True)
class Still:
    pixels: np.ndarray  # (h, w, 3) uint8; the boxes are in these pixels
    head: Box | None = None
    arcs: tuple[Box, ...] = ()
    arcing: bool | None = None  # None: nobody said
    labelled: bool = False  # with a box for every head in it
    drawn: bool = False  # rendered, not the depot's own

    @cached_property
    def brightest(self) -> Point:
        x, y = cv2.minMaxLoc(cv2.blur(self.pixels.min(axis=2), (3, 3)))[3]
        return x, y

    @cached_property
    def bright_spots(self) -> tuple[Box, ...]:
        """Whatever is burnt out on the head, the largest first."""
        found = cv2.connectedComponentsWithStats((self.pixels.max(axis=2) >= BURNT_OUT).astype(np.uint8))[2][1:]
        boxes = [(x - 2, y - 2, x + w + 2, y + h + 2) for x, y, w, h, _ in found[np.argsort(-found[:, 4])].tolist()]
        return tuple(box for box in boxes if self.head and overlap(box, self.head) > 0)

    @property
    def doubts(self) -> tuple[Box, ...]:
        """Where there may be an arc that nobody boxed."""
        return () if self.arcing is False else self.bright_spots

    def with_head(self, head: Box) -> "Still":
        """A picture that is called arcing without a box round the flash has it at the head's brightest spot."""
        still = replace(self, head=head)
        return replace(still, arcs=still.bright_spots[:1]) if self.arcing and not self.arcs else still


def working_size(size: tuple[int, int]) -> tuple[int, int]:
    scale = min(1.0, WIDTH / max(size))
    return max(1, round(size[0] * scale)), max(1, round(size[1] * scale))


def brightness(pixels: np.ndarray) -> float:
    return sum(cv2.mean(pixels)) / 3


def head_width(dataset: Dataset) -> float:
    """The median width of a head's box, in the originals' pixels."""
    regions = [region for sample in dataset.samples for region in sample.regions]
    widths = [region.box[2] - region.box[0] for region in regions if not dataset.labels[region.label]]
    if not widths:
        raise InputError("No pantograph head is boxed. Draw a box labelled `normal` round it in ten or more pictures.")
    return float(np.median(widths))


def read_stills(dataset: Dataset, lesson: Lesson, generator: np.random.Generator) -> list[Still]:
    chosen: list[Sample] = []
    for boxed in (True, False):
        samples = [sample for sample in dataset.samples if bool(sample.regions) == boxed]
        shuffled = [samples[row] for row in generator.permutation(len(samples))]
        faulty = [sample for sample in shuffled if dataset.faulty(sample)][: MOST_STILLS // 2]
        chosen += faulty + [sample for sample in shuffled if not dataset.faulty(sample)][: MOST_STILLS - len(faulty)]
    stills, usual_width = [], head_width(dataset)
    for sample in chosen:
        stills.append(_read(sample, dataset, usual_width))
        lesson.report(Progress("Reading frames", len(stills), len(chosen)))
    return stills


def is_head(box: Box, usual_width: float) -> bool:
    """Some people box the whole head as arcing, and some the flash alone."""
    return box[2] - box[0] >= 0.6 * usual_width


def _read(sample: Sample, dataset: Dataset, usual_width: float) -> Still:
    frame = read_image(sample.path, working_size)
    pixels = fitted(frame.pixels, working_size(frame.size)[::-1])
    scale = pixels.shape[1] / frame.size[0]
    head, arcs = None, []
    for region in sample.regions:
        x0, y0, x1, y1 = (edge * scale for edge in region.box)
        if not dataset.labels[region.label] or is_head(region.box, usual_width):
            head = x0, y0, x1, y1
        else:
            arcs.append((x0, y0, x1, y1))
    arcing = dataset.faulty(sample) if sample.labelled else None
    empty = sample.labelled and not sample.regions and not sample.whole_label
    still = Still(pixels, None, tuple(arcs), arcing, labelled=bool(head) or empty)
    return still.with_head(head) if head else still


def drawn_stills(count: int, generator: np.random.Generator) -> list[Still]:
    """Other designs of head in other weather, so that what is learnt is not one camera's view of one pantograph."""
    stills = []
    for place, shot in generator.integers(10**6, 10**7, (count, 2)).tolist():
        scene = scenes.render("roof", place, shot)
        stills.append(Still(scene.pixels, scene.regions[0].box, arcing=False, labelled=True, drawn=True))
    return stills
