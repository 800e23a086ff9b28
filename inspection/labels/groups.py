"""Finds the pictures that are too alike to be split between fitting and validation."""

import re
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

import cv2
import numpy as np

from inspection.images import Unreadable, read_image
from inspection.labels.classes import class_key
from inspection.labels.layout import place_of
from inspection.samples import Sample
from inspection.tasks import Task

FEWEST_PLACES = 3  # two folders are more often two kinds of picture than two places
FEWEST_GROUPS = 5
THUMBNAIL = 24
COPY_DIFFERENCE = 3  # grey levels; saving or resizing a picture again stays within it
EXPORT_ENDING = re.compile(r"(_(jpe?g|png|bmp))?\.rf\.\w+$")  # Roboflow
COPY_ENDING = re.compile(r"([ _-]+(copy|副本|aug\w*|flip\w*|rot\w*|crop\w*)( ?\(?\d+\)?)?|(?<=\d)[ _-]?[a-z])+$")
VARIANT_ENDING = re.compile(r"([_-]\d{1,2}| ?\(\d+\))$")


def group_names(task: Task, samples: Sequence[Sample]) -> list[str]:
    """A group for each sample: its folder where folders are places or cars, else its source photo."""
    folders = [Path(*place_of(sample.path)).as_posix() for sample in samples]
    if task == "exterior":
        return folders
    places = {
        folder
        for folder, sample in zip(folders, samples, strict=True)
        if sample.labelled and class_key(Path(folder).name) != class_key(sample.whole_label)
    }
    sources = _source_photos([sample.path for sample in samples])
    by_place = len(places) >= FEWEST_PLACES
    names = [
        folder if by_place and folder in places else source for folder, source in zip(folders, sources, strict=True)
    ]
    joined = _join_copies(names, [sample.path for sample in samples])
    # A fixed camera on an unchanging scene makes every picture a copy, and would leave nothing to hold out.
    return joined if len(set(joined)) >= (2 if by_place else FEWEST_GROUPS) else names


def _source_photos(paths: Sequence[Path]) -> list[str]:
    stems = [EXPORT_ENDING.sub("", path.stem.casefold()) for path in paths]
    sources = [COPY_ENDING.sub("", VARIANT_ENDING.sub("", stem)) for stem in stems]
    sizes = Counter(sources)
    # `photo7_2` is a variant of `photo7`, but `frame_2` is only the second frame.
    return [
        source if len(sizes) >= FEWEST_GROUPS and sizes[source] <= len(paths) / 3 else COPY_ENDING.sub("", stem)
        for source, stem in zip(sources, stems, strict=True)
    ]


def _join_copies(names: list[str], paths: Sequence[Path]) -> list[str]:
    """Gives one name to groups that hold the same picture, whatever the files are called."""
    thumbnails = {index: pixels for index, path in enumerate(paths) if (pixels := _thumbnail(path)) is not None}
    order = sorted(thumbnails, key=lambda index: thumbnails[index].mean())
    stack = np.array([thumbnails[index] for index in order], np.int16).reshape(-1, THUMBNAIL**2)
    ends = np.searchsorted(stack.mean(1), stack.mean(1) + 1)
    joined = np.array(names, object)
    for position, index in enumerate(order):
        close = np.abs(stack[position + 1 : ends[position]] - stack[position]).max(1) <= COPY_DIFFERENCE
        for other in np.flatnonzero(close):
            first, second = sorted((joined[index], joined[order[position + 1 + other]]))
            if first != second:
                joined[joined == second] = first
    return joined.tolist()


def _thumbnail(path: Path) -> np.ndarray | None:
    try:
        pixels = read_image(path, lambda size: (4 * THUMBNAIL, 4 * THUMBNAIL)).pixels
    except Unreadable:
        return None
    return cv2.cvtColor(cv2.resize(pixels, (THUMBNAIL, THUMBNAIL), interpolation=cv2.INTER_AREA), cv2.COLOR_RGB2GRAY)
