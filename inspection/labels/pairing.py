"""Pairs each picture with the file that labels it."""

import json
import os
import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from itertools import takewhile
from operator import eq
from pathlib import Path, PureWindowsPath
from xml.etree import ElementTree

from PIL.Image import DecompressionBombError

from inspection.labels.annotations import Annotation
from inspection.labels.coco import is_coco, read_coco
from inspection.labels.labelme import is_labelme
from inspection.labels.layout import LABEL_SUFFIXES, MASK_ENDING, MASK_FOLDERS, PICTURE_SUFFIXES, Listing, place_of
from inspection.labels.splits import Split, file_split, folder_split, split_named
from inspection.labels.voc import is_voc

OTHER_LABELS = re.compile(rb'"(regions|annotations|bbox|points)"|<annotations>')
YOLO_LINE = re.compile(rb"\W*\d+(\s+[-\d.e]+){4}")


@dataclass
class Problems:
    """Gathered rather than raised one by one, so that a user mends them all in one go."""

    causes: dict[Path, str] = field(default_factory=dict)

    @contextmanager
    def reading(self, path: Path) -> Iterator[None]:
        try:
            yield
        except json.JSONDecodeError as error:
            self.causes[path] = f"it is not valid JSON: {error}" if error.doc.strip() else "it is empty"
        except ElementTree.ParseError as error:
            self.causes[path] = f"it is not valid XML: {error}"
        except UnicodeError:
            self.causes[path] = "it is not UTF-8 text; save it as UTF-8"
        except KeyError as error:
            self.causes[path] = f"an entry has no {error}"
        except (TypeError, AttributeError, RecursionError) as error:
            self.causes[path] = f"an entry has the wrong form ({error})"
        except (ValueError, LookupError, OSError, SyntaxError, DecompressionBombError) as error:
            self.causes[path] = str(error)


class Pairing:
    def __init__(self, listing: Listing, wanted: Split, problems: Problems) -> None:
        self.files: dict[Path, list[Path]] = defaultdict(list)  # picture -> its label files
        self.coco: dict[Path, tuple[Path, Annotation]] = {}  # picture -> the COCO file, and what that says of it
        self.orphans: dict[Path, str] = {}  # label file -> the picture that it lacks
        self._root = listing.root
        self._places = set(map(place_of, listing.pictures))
        self._pictures = defaultdict(list)
        for picture in listing.pictures:
            self._pictures[_plain(picture.stem)].append(picture)
        for path in listing.label_files:
            if pictures := self._pictures_of(path):
                for picture in pictures:
                    self.files[picture].append(path)
            elif wanted == "test" or folder_split(path, listing.root) != "test":
                with problems.reading(path):
                    self._open_unpaired(path)

    def _pictures_of(self, path: Path) -> list[Path]:
        """By name: in the label file's own place, else the only picture of that name."""
        stems = (path.stem, MASK_ENDING.sub("", path.stem), _without_suffix(path.stem))
        named = next((self._pictures[stem] for stem in map(_plain, stems) if stem in self._pictures), [])
        for alike in (
            lambda picture: picture.parent == path.parent,
            lambda picture: place_of(picture) == place_of(path),
            lambda picture: _is_ground_truth(path, picture),
        ):
            if pictures := list(filter(alike, named)):
                return pictures
        # A label file left behind in one place must not be given to a namesake in another.
        if len(named) == 1 and path.is_relative_to(self._root) and place_of(path) not in self._places:
            sides = {folder_split(path, self._root), folder_split(named[0], self._root)}
            return named if len(sides - {""}) < 2 else []
        return []

    def _open_unpaired(self, path: Path) -> None:
        """It labels many pictures, names its picture inside, has lost its picture, or is no label file."""
        suffix, name = path.suffix.lower(), None
        if suffix == ".json":
            document = json.loads(path.read_bytes())
            if is_coco(document):
                for file_name, annotation in read_coco(document).items():
                    self._add_coco(path, file_name, annotation)
            elif is_labelme(document):
                name = document.get("imagePath") or path.stem
            else:
                _refuse_other_format(path)
        elif suffix == ".xml":
            if is_voc(root := ElementTree.fromstring(path.read_bytes())):
                name = root.findtext("filename") or path.stem
            else:
                _refuse_other_format(path)
        elif suffix not in LABEL_SUFFIXES or (suffix == ".txt" and YOLO_LINE.match(path.read_bytes())):
            name = path.stem
        if name is not None and path.is_relative_to(self._root):
            named = self._pictures.get(_plain(PureWindowsPath(name).stem), [])
            if pictures := [picture for picture in named if place_of(picture) == place_of(path)]:
                self.files[pictures[0]].append(path)
            else:
                self.orphans[path] = name

    def _add_coco(self, path: Path, file_name: str, annotation: Annotation) -> None:
        name = PureWindowsPath(file_name)
        exact = Path(os.path.normpath(path.parent / name.as_posix()))
        side = folder_split(path, self._root) or file_split(path)
        inside = path.is_relative_to(self._root)

        def fit(picture: Path) -> tuple[bool, int, bool, int]:
            tail = _shared(picture.parts[::-1], name.parts[::-1])
            head = _shared(picture.parts, path.parts)
            return picture == exact, tail, folder_split(picture, self._root) == side, head

        candidates = [
            picture
            for picture in self._pictures.get(_plain(name.stem), [])
            if not side or (folder_split(picture, self._root) or split_named(self._root.name)) in ("", side)
        ]
        ranked = sorted(candidates, key=fit, reverse=True)
        if len(ranked) > 1 and fit(ranked[0]) == fit(ranked[1]):
            raise ValueError(f"{file_name} could be {ranked[0]} or {ranked[1]}; give its folder in file_name")
        if ranked and (fit(ranked[0])[0] or not exact.exists()):
            if ranked[0] in self.coco and self.coco[ranked[0]][0] == path:
                raise ValueError(f"two of its images are both {ranked[0]}")
            # COCO's own downloads hold other kinds of annotation beside the objects.
            if ranked[0] not in self.coco or len(annotation.regions) > len(self.coco[ranked[0]][1].regions):
                self.coco[ranked[0]] = path, annotation
        elif inside and annotation.regions:
            self.orphans[path] = file_name


def _refuse_other_format(path: Path) -> None:
    """Passing over labels that we cannot read would teach their faults as normal."""
    if OTHER_LABELS.search(path.read_bytes()):
        raise ValueError("it seems to hold labels, but not as LabelMe, Pascal VOC, COCO or YOLO; export one of those")


def _shared(first: Sequence[str], second: Sequence[str]) -> int:
    """How many parts two paths start with in common."""
    return sum(takewhile(bool, map(eq, first, second)))


def _without_suffix(name: str) -> str:
    """Some tools label `a.jpg` in `a.jpg.json`."""
    return Path(name).stem if Path(name).suffix.lower() in PICTURE_SUFFIXES else name


def _plain(stem: str) -> str:
    """macOS and Windows archives spell the same name differently."""
    return unicodedata.normalize("NFC", stem).casefold()


def _is_ground_truth(mask: Path, picture: Path) -> bool:
    """MVTec keeps `test/scratch/1.png`'s mask as `ground_truth/scratch/1_mask.png`."""
    return mask.parent.parent.name.lower() in MASK_FOLDERS and (
        picture.parent == mask.parent.parent.parent / "test" / mask.parent.name
    )
