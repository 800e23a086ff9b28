"""Reads folders of pictures, with whatever labels they come with, into a Dataset."""

import json
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cache
from pathlib import Path
from xml.etree import ElementTree

from inspection.errors import InputError
from inspection.images import Unreadable, picture_size
from inspection.labels import yolo
from inspection.labels.annotations import Annotation
from inspection.labels.classes import class_key, is_fault, spellings
from inspection.labels.folders import class_folder
from inspection.labels.groups import group_names
from inspection.labels.labelme import read_labelme
from inspection.labels.layout import LABEL_SUFFIXES, Listing, listing, name_order, place_of
from inspection.labels.masks import MARKED, read_mask
from inspection.labels.pairing import Pairing, Problems
from inspection.labels.splits import Split, choose, file_split, folder_split, listed_splits
from inspection.labels.voc import read_voc
from inspection.samples import Dataset, Sample
from inspection.tasks import Task

NORMAL_UNLESS_LABELLED: tuple[Task, ...] = ("bogie", "exterior")
MOST_NAMED = 10  # bad files in one message


def read_dataset(task: Task, paths: Iterable[Path], split: Split, normal: Collection[str] = ()) -> Dataset:
    """`normal` names classes that are harmless besides the usual ones."""
    listings = [listing(Path(path)) for path in paths]
    problems = Problems()
    found = {}
    for each in listings:
        for sample in _samples(task, each, split, [other.root for other in listings], normal, problems):
            found[sample.path] = sample
    if problems.causes:
        lines = [f"{path}: {cause}." for path, cause in sorted(problems.causes.items())]
        more = [f"... and {len(lines) - MOST_NAMED} more files."] if len(lines) > MOST_NAMED else []
        raise InputError("\n".join(lines[:MOST_NAMED] + more))
    samples = _respelled([found[path] for path in sorted(found, key=name_order)])
    grouped = (replace(sample, group=name) for sample, name in zip(samples, group_names(task, samples), strict=True))
    return Dataset(tuple(grouped), {name: is_fault(name, normal) for name in sorted(set(_names(samples)))})


def _samples(
    task: Task, files: Listing, split: Split, roots: Sequence[Path], normal: Collection[str], problems: Problems
) -> Iterator[Sample]:
    pairing = Pairing(files, split, problems)
    listed = listed_splits(files) | {picture: file_split(path) for picture, (path, _) in pairing.coco.items()}
    in_folders = {picture: folder_split(picture, files.root) for picture in files.pictures}
    # Once the user has named a split's own folder, the COCO file's name must not divide it again.
    divided = len(set(listed.values()) - {""}) > 1
    splits = {picture: side or (listed.get(picture, "") if divided else "") for picture, side in in_folders.items()}
    class_of = cache(lambda folder: class_folder(folder, roots, normal))
    yolo_names = cache(yolo.class_names)
    bare = set()
    for picture in choose(splits, split, files.root):
        folder = class_of(picture.parent)
        whole_label = folder.name if folder else ""
        path = _best(task, pairing.files.get(picture, []))
        if picture in pairing.coco and (path is None or path.suffix.lower() in (".xml", ".txt")):
            path = pairing.coco[picture][0]
        if path is None:
            bare.add(place_of(picture))
            yield Sample(
                picture, "", labelled=bool(whole_label) or task in NORMAL_UNLESS_LABELLED, whole_label=whole_label
            )
            continue
        with problems.reading(path):
            mask = None
            if picture in pairing.coco and path == pairing.coco[picture][0]:
                annotation = pairing.coco[picture][1]
            elif path.suffix.lower() == ".json":
                annotation = read_labelme(json.loads(path.read_bytes()))
            elif path.suffix.lower() == ".xml":
                annotation = read_voc(ElementTree.fromstring(path.read_bytes()))
            elif path.suffix.lower() == ".txt":
                annotation = yolo.read_yolo(path, yolo_names(path.parent, files.root))
            else:
                mask, annotation = path, read_mask(path, whole_label)
            yield _labelled(picture, annotation, whole_label, mask)
    for path, name in pairing.orphans.items():
        # Left-over label files are common and harmless, unless their picture may be here under another name.
        if any(place[: len(place_of(path))] == place_of(path) for place in bare):
            problems.causes[path] = f"its picture, {name}, is not there; rename it to match its picture, or remove it"


def _best(task: Task, paths: list[Path]) -> Path | None:
    """Where a picture is labelled in several formats, the one that says most to this task."""
    order = ["mask", ".json", ".xml", ".txt"] if task == "trough" else [".json", ".xml", ".txt", "mask"]
    return min(
        paths,
        key=lambda path: order.index(path.suffix.lower() if path.suffix.lower() in LABEL_SUFFIXES else "mask"),
        default=None,
    )


def _labelled(picture: Path, annotation: Annotation, folder_class: str, mask: Path | None) -> Sample:
    try:
        regions = annotation.fitted(picture_size(picture))
    except Unreadable as error:
        raise ValueError(f"its picture, {picture.name}, cannot be read ({error.reason.replace('_', ' ')})") from error
    # Regions say more than a folder's name, unless they would clear a picture that was filed as faulty.
    explained = any(is_fault(region.label) for region in regions) and not mask
    return Sample(
        picture, "", regions, whole_label="" if explained else annotation.whole_label or folder_class, mask=mask
    )


def _names(samples: Iterable[Sample]) -> list[str]:
    return [name for sample in samples for name in sample.names]


def _respelled(samples: list[Sample]) -> list[Sample]:
    stored = spellings(_names(samples))
    unnamed = {region.label for sample in samples if sample.mask for region in sample.regions} - {MARKED}
    if len(unnamed) == 1 and class_key(only := unnamed.pop()).startswith("class "):
        stored[only] = MARKED  # 0 and 1, or black and red, mean what 0 and 255 mean
    return [sample.renamed(stored) for sample in samples]
