"""Files that are named by their content and never change: originals, models and labelled sets."""

import hashlib
import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from io import BufferedIOBase
from pathlib import Path
from typing import IO, cast

from botocore.exceptions import BotoCoreError, ClientError
from django.core.files import File
from django.core.files.storage import FileSystemStorage, default_storage

BUCKET_ERRORS = (BotoCoreError, ClientError)
OUTAGES = (OSError, *BUCKET_ERRORS)


class DurableStorage(FileSystemStorage):
    """A file appears whole or not at all, and survives a power cut once `save` returns."""

    def get_available_name(self, name: str, max_length: int | None = None) -> str:
        return name

    def _save(self, name: str, content: File) -> str:
        path = Path(self.path(name))
        new_folders = [folder for folder in path.parents if not folder.exists()]
        path.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.NamedTemporaryFile(dir=path.parent, suffix=".part", delete=False) as part:
            try:
                part.writelines(content.chunks())
                part.flush()
                os.fsync(part.fileno())
                Path(part.name).replace(path)
            finally:
                Path(part.name).unlink(missing_ok=True)
        for entry in (path, *new_folders):
            folder = os.open(entry.parent, os.O_RDONLY)
            try:
                os.fsync(folder)
            finally:
                os.close(folder)
        return name


def stored_name(kind: str, sha256: str) -> str:
    return f"{kind}/{sha256[:2]}/{sha256}"


def digest(content: IO[bytes]) -> str:
    content.seek(0)
    return hashlib.file_digest(cast(BufferedIOBase, content), "sha256").hexdigest()


def store(kind: str, content: IO[bytes], sha256: str | None = None) -> str:
    """Keeps the bytes, once, and returns their SHA-256."""
    sha256 = sha256 or digest(content)
    if not default_storage.exists(name := stored_name(kind, sha256)):
        content.seek(0)
        default_storage.save(name, File(content))
    return sha256


@contextmanager
def local_path(name: str) -> Iterator[Path]:
    """A stored file as a path on this host. Raises FileNotFoundError if it is not in storage."""
    if isinstance(default_storage, FileSystemStorage):
        yield Path(default_storage.path(name)).resolve(strict=True)
        return
    with default_storage.open(name) as remote, tempfile.NamedTemporaryFile() as copy:
        shutil.copyfileobj(remote, copy)
        copy.flush()
        yield Path(copy.name)
