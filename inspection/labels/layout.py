"""Where a data set keeps its pictures and label files."""

import os
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

from inspection.errors import InputError
from inspection.images import SUFFIXES as PICTURE_SUFFIXES

LABEL_SUFFIXES = frozenset({".json", ".xml", ".txt"})
PICTURE_FOLDERS = frozenset({"images", "image", "img", "imgs", "img_dir", "jpegimages", "pictures", "photos"})
MASK_FOLDERS = frozenset({"masks", "mask", "ground_truth", "groundtruth", "gt", "segmentationclass", "ann_dir"})
LABEL_FOLDERS = MASK_FOLDERS | {"labels", "label", "annotations", "annotation", "ann", "json", "jsons", "xml", "xmls"}
# Other tools' litter, and drawings of the labels that are neither pictures to learn from nor masks.
SKIPPED = re.compile(r"\..*|__macosx|@eadir|segmentationobject.*|segmentationclass.+|.*visuali[sz]ation", re.IGNORECASE)
MASK_ENDING = re.compile(r"[_-](mask|label|gt)$", re.IGNORECASE)


@dataclass(frozen=True)
class Listing:
    root: Path  # the folder that was named, or the named picture's folder
    pictures: list[Path]
    label_files: list[Path]  # masks too; some may lie beside the root


def listing(path: Path) -> Listing:
    if not path.exists():
        raise InputError(f"{path} does not exist.")
    path = Path(os.path.normpath(path.absolute()))
    root = path if path.is_dir() else path.parent
    files = list(walk(root)) if path.is_dir() else _files_in(root)
    stems = {file.with_suffix("") for file in files if file.suffix.lower() in PICTURE_SUFFIXES}
    if not path.is_dir():
        others = stems - {path.with_suffix("")}
        files = [file for file in files if file.with_suffix("") not in others or is_mask(file, root, stems)]
    pictures, label_files = [], []
    for file in files:
        if file.suffix.lower() in LABEL_SUFFIXES or is_mask(file, root, stems):
            label_files.append(file)
        elif file.suffix.lower() in PICTURE_SUFFIXES:
            pictures.append(file)
    if not pictures:
        raise InputError(f"{path} holds no pictures. Name the folder that has the pictures and their labels.")
    return Listing(root, pictures, label_files + list(_beside(root)))


def _files_in(folder: Path) -> list[Path]:
    return sorted(file for file in folder.iterdir() if file.is_file() and not SKIPPED.fullmatch(file.name))


def walk(root: Path) -> Iterator[Path]:
    def refuse(error: OSError) -> None:
        raise InputError(f"{error.filename} cannot be read: {error.strerror}.")

    seen = set()
    for folder, folders, files in os.walk(root, onerror=refuse, followlinks=True):
        real = Path(folder).resolve()
        folders[:] = [] if real in seen else sorted(name for name in folders if not SKIPPED.fullmatch(name))
        if real not in seen:
            yield from (Path(folder, name) for name in sorted(files) if not name.startswith("."))
        seen.add(real)


def is_mask(file: Path, root: Path, stems: set[Path]) -> bool:
    if file.suffix.lower() not in PICTURE_SUFFIXES:
        return False
    folders = {name.lower() for name in file.relative_to(root).parts[:-1]}
    if folders & MASK_FOLDERS or (folders & LABEL_FOLDERS and file.suffix.lower() == ".png"):
        return True
    return bool(MASK_ENDING.search(file.stem)) and file.parent / MASK_ENDING.sub("", file.stem) in stems


def _beside(root: Path) -> Iterator[Path]:
    """Label files outside the named folder, as when it is `images`, `images/train` or MVTec's `test`."""
    for level, ancestor in enumerate(root.parents[:2]):
        inner = root.parts[-1 - level].lower()
        if not _is_inner(inner):
            continue
        for entry in sorted(ancestor.iterdir()) if os.access(ancestor, os.R_OK) else []:
            if entry.name.lower() in LABEL_FOLDERS and entry.is_dir():
                yield from (file for file in walk(entry) if file.suffix.lower() in LABEL_SUFFIXES | PICTURE_SUFFIXES)
            elif inner in PICTURE_FOLDERS and entry.suffix.lower() == ".json":
                yield entry


def place_of(path: Path) -> tuple[str, ...]:
    """The file's folder without the parts that only tell pictures from labels, so a pair has the same place."""
    return tuple(name for name in path.parent.parts if name.lower() not in PICTURE_FOLDERS | LABEL_FOLDERS)


def nearby(folder: Path, patterns: Iterable[str], root: Path | None = None) -> Iterator[Path]:
    """Matching files in this folder and above it, nearest first, as far as the data set's own folder or `root`."""
    for ancestor in (folder, *folder.parents):
        for pattern in patterns:
            yield from sorted(path for path in ancestor.glob(pattern) if not path.name.startswith("."))
        if not _is_inner(ancestor.name) and root not in ancestor.parents:
            break


def _is_inner(name: str) -> bool:
    """Is a folder of this name a part of a data set, such as `labels` or `train`, rather than the whole?"""
    return name.lower() in PICTURE_FOLDERS | LABEL_FOLDERS or bool(re.match("(obj_)?(train|val|test)", name.lower()))


def text_lines(path: Path) -> list[str]:
    return [line.strip() for line in path.read_text(encoding="utf-8-sig").splitlines()]


def name_order(path: Path) -> list[list[tuple[int, str]]]:
    """Sorts `pass2` before `pass10`."""
    return [
        [
            (int(piece), piece) if index % 2 else (0, piece)
            for index, piece in enumerate(re.split(r"(\d+)", part.casefold()))
        ]
        for part in (*path.parent.parts, path.stem, path.suffix)
    ]
