"""Keeping uploaded bytes."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

from django.utils import timezone

from inspection import video
from inspection.images import Unreadable, picture_size
from webapp.captures.models import Original
from webapp.storage import digest, store

WRITERS = 8  # a write mostly waits for the disk or the object store


def keep_originals(paths: Sequence[Path]) -> list[Original]:
    """The bytes are in storage when this returns. An unreadable file is kept too; its inspection says why."""
    hashes = [_hash(path) for path in paths]
    files = dict(sorted(zip(hashes, paths, strict=True)))  # one order for all writers, so that none deadlock
    rows = Original.objects.filter(sha256__in=files)
    # First, so that retention cannot remove an old copy between our finding it and relying on it.
    rows.update(stored_at=timezone.now(), removed_at=None)
    with ThreadPoolExecutor(WRITERS) as writers:
        list(writers.map(_store, files.items()))
    known = set(rows.values_list("sha256", flat=True))
    new = [
        Original(sha256=h, bytes=path.stat().st_size, **_header(path)) for h, path in files.items() if h not in known
    ]
    Original.objects.bulk_create(new, ignore_conflicts=True)
    kept = {original.sha256: original for original in rows}
    return [kept[sha256] for sha256 in hashes]


def _hash(path: Path) -> str:
    with path.open("rb") as content:
        return digest(content)


def _store(file: tuple[str, Path]) -> None:
    with file[1].open("rb") as content:
        store("originals", content, file[0])


def _header(path: Path) -> dict[str, float]:
    with suppress(Unreadable):
        width, height = picture_size(path)
        return {"width": width, "height": height}
    with suppress(Unreadable):
        if info := video.probe(path):
            width, height = info.size
            return {"width": width, "height": height, "duration": info.duration, "frame_rate": info.frame_rate}
    return {}
