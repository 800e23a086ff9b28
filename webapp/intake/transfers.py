"""A large file arrives in pieces, and goes on from where it stopped after a dropped connection."""

import fcntl
import os
import shutil
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import IO

from django.http import UnreadablePostError
from django.utils.translation import gettext as _

from inspection.errors import InputError
from webapp.accounts.models import User
from webapp.captures.models import Batch
from webapp.intake import limits
from webapp.intake.deliveries import File, incoming

KEY = r"[A-Za-z0-9_-]{8,64}"


def _path(user: User, key: str, stage: str) -> Path:
    return incoming() / f"transfer-{user.pk}-{key}.{stage}"


@contextmanager
def _held(user: User, key: str) -> Iterator[None]:
    """A sender may try again while its first request still runs."""
    with _path(user, key, "lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        yield


def received(user: User, key: str) -> int:
    for stage in ("part", "whole"):
        with suppress(FileNotFoundError):
            return _path(user, key, stage).stat().st_size
    return 0


def append(user: User, key: str, offset: int, size: int, piece: IO[bytes], length: int) -> int:
    """Returns how much has arrived. A piece that does not start there is ignored."""
    limits.check_file(_("The file"), size)
    if offset + length > size:
        raise InputError(_("The piece reaches past the end of the file."))
    limits.check_room(size - offset, incoming())
    # Read first: a connection that has gone silent must not hold the lock against its own retry.
    with tempfile.TemporaryFile(dir=incoming()) as spool:
        with suppress(UnreadablePostError):  # what came before the break is good
            shutil.copyfileobj(piece, spool, 2**20)
        spool.seek(0)
        with _held(user, key):
            whole, part = _path(user, key, "whole"), _path(user, key, "part")
            if not whole.exists() and offset == received(user, key):
                with part.open("ab") as out:
                    shutil.copyfileobj(spool, out, 2**20)
                    out.flush()
                    os.fsync(out.fileno())
                if part.stat().st_size == size:
                    part.rename(whole)
            return received(user, key)


@contextmanager
def finished(user: User, transfers: Iterable[tuple[str, str]], into: Batch | None = None) -> Iterator[list[File]]:
    """The files for (key, path) pairs. Once they are safely `into` a batch they go, and repeating that is harmless."""
    with ExitStack() as stack:
        files, taken = [], f"batch-{into.pk}" if into else "untaken"
        paths = dict(sorted(transfers))
        for key, name in paths.items():
            stack.enter_context(_held(user, key))
            if _path(user, key, "whole").exists():
                files.append((name, _path(user, key, "whole")))
            elif not _path(user, key, taken).exists():
                raise InputError(_("%s has not arrived whole. Send it again.") % name)
        yield files
        for key in paths if into else ():
            _path(user, key, taken).touch()
            _path(user, key, "whole").unlink(missing_ok=True)
