"""A data set's own division into pictures to teach from and pictures to test on."""

import re
from collections.abc import Mapping
from pathlib import Path, PureWindowsPath
from typing import Literal

from inspection.errors import InputError
from inspection.labels.layout import Listing, text_lines

Split = Literal["train", "test"]
# A number is part of a split's name only as COCO's year: `train12` is a vehicle.
SPLIT_NAME = re.compile(
    r"(?:(train)(?:ing|val)?|(val)(?:id|idation)?|(test)(?:ing)?)(?:[_ -]?set|2014|2017)?", re.IGNORECASE
)


def split_named(name: str) -> str:
    """ "train", "val", "test", or "" for a name that is no split's."""
    match = SPLIT_NAME.fullmatch(name)
    return match[match.lastindex or 0].lower() if match else ""


def folder_split(path: Path, root: Path) -> str:
    names = path.relative_to(root).parts[:-1] if path.is_relative_to(root) else ()
    splits = set(map(split_named, names))
    return next((split for split in ("test", "val", "train") if split in splits), "")


def file_split(path: Path) -> str:
    """The split in a name such as `instances_val2017.json`."""
    return next(filter(None, map(split_named, reversed(re.split(r"[_.-]", path.stem)))), "")


def listed_splits(listing: Listing) -> dict[Path, str]:
    """From lists of names: VOC's `ImageSets/Main/test.txt` and Darknet's `test.txt`."""
    lists = [path for path in listing.label_files if path.suffix == ".txt" and split_named(path.stem)]
    by_stem: dict[str, str] = {}
    for path in sorted(lists, key=lambda path: ("train", "val", "test").index(split_named(path.stem))):
        try:
            names = [PureWindowsPath(line) for line in text_lines(path)]
        except UnicodeError as error:
            raise InputError(f"{path}: it is not UTF-8 text.") from error
        by_stem |= {stem: split_named(path.stem) for name in names for stem in (name.name, name.stem)}
    return {picture: by_stem[picture.stem] for picture in listing.pictures if picture.stem in by_stem}


def choose(splits: Mapping[Path, str], wanted: Split, root: Path) -> list[Path]:
    """A set with no test split is tested on its validation split; one with neither is used whole."""
    present = set(splits.values())
    held = next((split for split in ("test", "val") if split in present), None)
    if held is None:
        if wanted == "test" and present == {"train"}:
            raise InputError(f"{root} has only a train split. To evaluate on it all the same, name that folder.")
        return list(splits)
    # Beside a train split, loose pictures belong to neither side.
    taught = {"train", "val"} - {held} if "train" in present else present - {held}
    chosen = [path for path, split in splits.items() if split in ({held} if wanted == "test" else taught)]
    if not chosen:
        raise InputError(f"{root} has only a {held} split, which is never taught from.")
    return chosen
