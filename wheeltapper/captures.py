"""Finds the pictures and videos among the files and folders named on the command line."""

import sys
from collections.abc import Iterable
from pathlib import Path

from inspection import containers, images
from inspection.errors import InputError
from inspection.findings import Reason
from inspection.labels.layout import LABEL_SUFFIXES, is_mask, name_order, walk

# A file with one of these endings is reported as not inspected, never skipped, when its bytes cannot be read.
_EXPECTED = images.SUFFIXES | {".mp4", ".m4v", ".avi", ".mkv", ".mov", ".heic", ".avif", ".gif", ".jp2", ".dng"}


def find_captures(paths: Iterable[Path], skipping: Path | None = None) -> list[Path]:
    """Each once. `skipping` is a folder of our own output, which may lie inside one of the others."""
    found: dict[Path, Path] = {}
    for path in paths:
        if not path.exists():
            raise InputError(f"{path} does not exist.")
        files = _in_folder(path, skipping) if path.is_dir() else [path]
        found |= {file.absolute(): file for file in files}
    return list(found.values())


def _in_folder(folder: Path, skipping: Path | None) -> list[Path]:
    files = [file for file in sorted(walk(folder), key=name_order) if file.suffix.lower() not in LABEL_SUFFIXES]
    if skipping and folder.resolve() in skipping.resolve().parents:
        files = [file for file in files if skipping.resolve() not in file.resolve().parents]
    stems = {file.with_suffix("") for file in files}
    captures = {file: None for file in files if _is_capture(file) and not is_mask(file, folder, stems)}
    if not captures:
        raise InputError(f"{folder} holds no pictures or videos.")
    if others := [file.name for file in files if file not in captures]:
        print(f"Skipped {len(others)} masks and other files in {folder}, such as {others[0]}.", file=sys.stderr)
    return list(captures)


def _is_capture(file: Path) -> bool:
    if file.suffix.lower() in _EXPECTED:
        return True
    if not file.is_file():
        return False
    try:
        images.picture_size(file)
    except images.Unreadable as error:
        with file.open("rb") as stream:
            return error.reason in (Reason.TRUNCATED, Reason.TOO_LARGE) or containers.recognise(stream) is not None
    return True
