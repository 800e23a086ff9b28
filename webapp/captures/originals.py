"""Keeping uploaded bytes."""

from contextlib import suppress
from pathlib import Path

from django.utils import timezone

from inspection import video
from inspection.images import Unreadable, picture_size
from webapp.captures.models import Original
from webapp.storage import digest, store


def keep_original(path: Path) -> Original:
    """The bytes are in storage when this returns. An unreadable file is kept too; its inspection says why."""
    with path.open("rb") as content:
        sha256 = digest(content)
        # First, so that retention cannot remove an old copy between our finding it and relying on it.
        Original.objects.filter(sha256=sha256).update(stored_at=timezone.now(), removed_at=None)
        store("originals", content, sha256)
    return Original.objects.get_or_create(sha256=sha256, defaults={"bytes": path.stat().st_size, **_header(path)})[0]


def _header(path: Path) -> dict[str, float]:
    with suppress(Unreadable):
        width, height = picture_size(path)
        return {"width": width, "height": height}
    with suppress(Unreadable):
        if info := video.probe(path):
            width, height = info.size
            return {"width": width, "height": height, "duration": info.duration, "frame_rate": info.frame_rate}
    return {}
