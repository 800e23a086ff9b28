"""What a file's path in an upload says about it. Needs no Django, so that senders can use it too."""

import re
import unicodedata
from enum import Enum
from functools import lru_cache
from pathlib import Path

from inspection.labels.layout import name_order

LONGEST = 500

_LITTER = re.compile(r"(.*/)?(\.[^/]*|~\$[^/]*|__macosx|@eadir|\$recycle\.bin|(eh)?thumbs\.db|desktop\.ini)(/.*)?")
_DOCUMENTS = {"txt", "json", "xml", "yaml", "yml", "ini", "log", "md", "html", "pdf", "doc", "docx", "xmp", "sha256"}
_VIDEOS = {"mp4", "m4v", "mov", "avi", "mkv", "webm"}


class Sort(Enum):
    LITTER = "litter"  # left by an operating system
    DOCUMENT = "document"
    SHEET = "sheet"
    ARCHIVE = "archive"
    MEDIA = "media"  # whatever else: if it is no picture or video, it shows as not inspected


def clean_name(path: str) -> str:
    """Relative, with forward slashes, and with no way out of its folder."""
    printable = re.sub(r"[\x00-\x1f\x7f\ud800-\udfff]", "\ufffd", unicodedata.normalize("NFC", path))
    parts = re.sub(r"^[A-Za-z]:(?=[\\/])", "", printable).replace("\\", "/").split("/")
    return "/".join(part for part in parts if part not in ("", ".", ".."))


def _suffix(name: str) -> str:
    return name.rpartition(".")[2].lower() if "." in name else ""


def sort_of(name: str) -> Sort:
    if not name or _LITTER.fullmatch(name.lower()):
        return Sort.LITTER
    if (suffix := _suffix(name)) in ("csv", "tsv", "xlsx", "xlsm", "xls"):
        return Sort.SHEET
    return Sort.ARCHIVE if suffix == "zip" else Sort.DOCUMENT if suffix in _DOCUMENTS else Sort.MEDIA


def is_video(name: str) -> bool:
    return _suffix(name) in _VIDEOS


def without_suffix(name: str) -> str:
    """The dot of a place, as in K12+300.5, starts no suffix."""
    return re.sub(r"(?<=[^/])\.[A-Za-z][A-Za-z0-9]{1,4}$", "", name)


def stem_of(name: str) -> str:
    return without_suffix(name).rpartition("/")[2].casefold()


def namesake(name: str, sha256: str) -> str:
    """Stored bytes never change, so different bytes under a known name get a name of their own."""
    stem = without_suffix(name)
    return f"{stem}~{sha256[:8]}{name.removeprefix(stem)}"


def is_namesake(name: str) -> bool:
    return bool(re.search(r"~[0-9a-f]{8}$", without_suffix(name)))


@lru_cache(maxsize=20_000)
def natural(name: str) -> list[list[tuple[int, str]]]:
    """Sorts frame 2 before frame 10."""
    return name_order(Path(name))
