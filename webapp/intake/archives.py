"""Reads zips one entry at a time, within limits that are checked before anything is unpacked."""

import io
import shutil
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from django.utils.translation import gettext as _

from inspection.errors import InputError
from webapp.intake import limits
from webapp.intake.names import Sort, clean_name, sort_of

_DAMAGE = (zipfile.BadZipFile, zlib.error, EOFError, ValueError, NotImplementedError, OverflowError)
_ENCRYPTED, _UTF8 = 0x1, 0x800  # flag bits


class DamagedEntry(InputError):
    """The archive's other entries may be whole."""


@dataclass(frozen=True)
class Entry:
    name: str
    archive: zipfile.ZipFile
    info: zipfile.ZipInfo

    def extract(self, to: Path) -> Path:
        try:
            with self.archive.open(self.info) as packed, to.open("wb") as out:
                shutil.copyfileobj(packed, out, 2**20)
        except _DAMAGE:
            raise DamagedEntry(_("%s is damaged inside its zip.") % self.name) from None
        return to


class _Bounded(io.BufferedReader):
    """zipfile reads its whole index in one call, before the entries can be counted."""

    def read(self, size: int | None = -1) -> bytes:
        if size and size > limits.ARCHIVE_INDEX_BYTES:
            raise InputError(_("A zip may hold at most %d files.") % limits.FILES)
        return super().read(size)


@contextmanager
def entries(path: Path, name: str) -> Iterator[list[Entry]]:
    """The archive's files, without folders and litter. `name` is what messages call it."""
    with _Bounded(io.FileIO(path)) as file:
        try:
            archive = zipfile.ZipFile(file)
        except _DAMAGE:
            raise InputError(_("%s is not a whole zip file.") % name) from None
        spelt = [(_decoded(info), info) for info in archive.infolist()]
        found = [Entry(clean_name(inner), archive, info) for inner, info in spelt if not inner.endswith(("/", "\\"))]
        found = [entry for entry in found if sort_of(entry.name) != Sort.LITTER]
        _check(found, name, path.stat().st_size)
        yield found


def unpack(path: Path, folder: Path) -> None:
    with entries(path, _("The upload")) as found:
        for entry in found:
            try:
                limits.check_room(entry.info.file_size, folder)
                (folder / entry.name).parent.mkdir(parents=True, exist_ok=True)
                entry.extract(folder / entry.name)
            except OSError as error:
                raise InputError(
                    _("%(name)s cannot be unpacked: %(why)s.") % {"name": entry.name, "why": error.strerror}
                ) from None


def _decoded(info: zipfile.ZipInfo) -> str:
    """A zip does not say what its names are in: macOS writes UTF-8 unmarked, and Chinese Windows GBK."""
    if not info.flag_bits & _UTF8:
        for encoding in ("utf-8", "gbk"):
            with suppress(UnicodeError):
                return info.filename.encode("cp437").decode(encoding)
    return info.filename


def _check(found: list[Entry], name: str, packed: int) -> None:
    if len(found) > limits.FILES:
        raise InputError(_("A zip may hold at most %d files.") % limits.FILES)
    unpacked = sum(entry.info.file_size for entry in found)
    if unpacked > min(limits.ARCHIVE_UNPACKED_BYTES, max(limits.GB, packed * limits.ARCHIVE_RATIO)):
        told = {"name": name, "size": unpacked / limits.GB}
        raise InputError(_("%(name)s would unpack to %(size).1f GB, over the limit for a zip of its size.") % told)
    for entry in found:
        limits.check_file(entry.name, entry.info.file_size)
        if entry.info.header_offset < 0:
            raise InputError(_("%s is not a whole zip file.") % name)
        if entry.info.flag_bits & _ENCRYPTED:
            raise InputError(_("%s needs a password. Unpack it and send the folder.") % name)
        # Python lacks Deflate64, and unpacks bzip2 and LZMA in unbounded memory.
        if entry.info.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
            raise InputError(_("%s is not packed with Deflate. Unpack it and send the folder.") % name)
