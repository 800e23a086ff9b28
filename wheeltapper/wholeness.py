"""Whether a file that has stopped growing is finished, or its writer has only paused."""

import os
import signal
import sys
import zipfile
from pathlib import Path

from inspection import containers
from inspection.findings import Reason
from inspection.images import Unreadable, read_image
from inspection.video import probe

_UNFINISHED = {".part", ".partial", ".filepart", ".tmp", ".temp", ".crdownload"}


def open_for_writing(path: Path) -> bool:
    """Linux refuses a read lease on such a file. Elsewhere, and for another user's files, there is no telling."""
    if sys.platform != "linux":
        return False
    import fcntl

    descriptor = os.open(path, os.O_RDONLY)
    try:
        fcntl.fcntl(descriptor, fcntl.F_SETSIG, signal.SIGURG)  # a lease that is broken would send a fatal SIGIO
        fcntl.fcntl(descriptor, fcntl.F_SETLEASE, fcntl.F_RDLCK)
    except OSError as error:
        # Network file systems refuse leases in the same way whoever has the file open.
        return isinstance(error, BlockingIOError) and _on_local_disk(descriptor)
    finally:
        os.close(descriptor)
    return False


def _on_local_disk(descriptor: int) -> bool:
    device = os.fstat(descriptor).st_dev
    number = f"{os.major(device)}:{os.minor(device)}"
    mounts = (line.split(" - ") for line in Path("/proc/self/mountinfo").read_text(errors="replace").splitlines())
    return not any(kind.startswith(("nfs", "cifs", "smb")) for mount, kind in mounts if mount.split()[2] == number)


def looks_whole(path: Path) -> bool:
    """By its own format. A CSV file has no end mark, but is sent again if it grows."""
    suffix = path.suffix.lower()
    if suffix in _UNFINISHED or not path.stat().st_size:
        return False
    if suffix in (".zip", ".xlsx", ".xlsm"):
        return zipfile.is_zipfile(path)
    if suffix in (".csv", ".tsv", ".xls"):
        return True
    try:
        with path.open("rb") as content:
            if container := containers.recognise(content):
                return not containers.cut_short(content, container) and probe(path) is not None
        read_image(path, lambda size: (64, 64))
    except Unreadable as error:
        return error.reason == Reason.TOO_LARGE
    return True
