"""Compares the stored files with the database."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import PurePosixPath

from django.core.files.storage import Storage

from webapp.captures.models import Original
from webapp.scenarios.models import ModelVersion
from webapp.storage import digest
from webapp.teaching.models import LabelledSet

_NAMED_BY_CONTENT = re.compile(r"[a-z_-]+/([0-9a-f]{2})/\1[0-9a-f]{62}")


@dataclass(frozen=True)
class Fault:
    name: str
    kind: str  # "missing" or "damaged"

    def __str__(self) -> str:
        sha256 = PurePosixPath(self.name).name
        captures = Original.objects.filter(sha256=sha256).values_list("captures__batch__name", "captures__name")[:3]
        users = [f"{batch}: {name}" for batch, name in captures if name]
        users += [str(version) for version in ModelVersion.objects.filter(sha256=sha256)]
        return f"{self.kind}: {self.name}" + (f" ({'; '.join(users)})" if users else "")


def stored_files(storage: Storage, folder: str = "", depth: int = 2) -> Iterator[str]:
    """The files that `webapp.storage.store` wrote. Half-written ones and caches have other names."""
    folders, files = storage.listdir(folder)
    yield from filter(_NAMED_BY_CONTENT.fullmatch, (folder + name for name in files))
    for name in sorted(folders) if depth else ():
        yield from stored_files(storage, f"{folder}{name}/", depth - 1)


def needed_files() -> Iterator[str]:
    for rows in (Original.objects.filter(removed_at=None), ModelVersion.objects.all(), LabelledSet.objects.all()):
        yield from (row.file_name for row in rows.only("sha256").iterator())


def intact(storage: Storage, name: str) -> bool:
    with storage.open(name) as stored:
        return digest(stored) == PurePosixPath(name).name


def missing(storage: Storage) -> list[Fault]:
    # Files are stored before their rows, so the rows are read first. Retention may remove a file meanwhile, so the
    # rows are read again.
    absent = set(needed_files()).difference(stored_files(storage))
    return [Fault(name, "missing") for name in needed_files() if name in absent] if absent else []


def damaged(storage: Storage, names: Iterable[str]) -> Iterator[Fault]:
    for name in names:
        try:
            if not intact(storage, name):
                yield Fault(name, "damaged")
        except FileNotFoundError:
            continue  # `missing` tells whether it is needed
