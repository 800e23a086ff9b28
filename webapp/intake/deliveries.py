"""Sorts what one request brought into pictures and videos, tables, and what is of no use."""

from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from tempfile import TemporaryDirectory

from django.conf import settings
from django.utils.translation import gettext as _

from inspection.errors import InputError
from webapp.intake import archives, limits, tables
from webapp.intake.names import Sort, clean_name, natural, sort_of, without_suffix

type File = tuple[str, Path]  # its path in the upload, and where its bytes are now


def incoming() -> Path:
    """Where bytes wait until they are stored. Never the system's temporary folder, which may be memory."""
    folder = settings.HOME / "incoming"
    folder.mkdir(parents=True, exist_ok=True)
    return folder


@dataclass
class Delivery:
    scratch: Path
    media: list[tuple[str, Path | archives.Entry]] = field(default_factory=list)  # in natural order
    sheets: dict[str, bytes] = field(default_factory=dict)
    skipped: list[str] = field(default_factory=list)
    announced: list[str] | None = None  # every picture and video that the sender means to send

    @property
    def names(self) -> list[str]:
        return [*(name for name, _source in self.media), *(self.announced or ())]

    def on_disk(self, source: Path | archives.Entry, slot: int) -> Path:
        """An entry takes the place of the last one in its slot, so a zip needs little room to unpack."""
        if isinstance(source, Path):
            return source
        limits.check_room(source.info.file_size, self.scratch)
        return source.extract(self.scratch / str(slot))


@contextmanager
def delivered(
    files: Iterable[File], sheets: Iterable[File] = (), listing: Iterable[str] | None = None
) -> Iterator[Delivery]:
    """`sheets` are tables whatever their names end in. Whatever is over a limit is refused before anything is kept."""
    with ExitStack() as stack:
        delivery = Delivery(Path(stack.enter_context(TemporaryDirectory(dir=incoming()))))
        for written, path in files:
            name = clean_name(written)
            limits.check_file(name, path.stat().st_size)
            if sort_of(name) == Sort.ARCHIVE:
                for entry in stack.enter_context(archives.entries(path, name)):
                    _sort_in(delivery, f"{without_suffix(name)}/{entry.name}", entry, entry.info.file_size)
            else:
                _sort_in(delivery, name, path, path.stat().st_size)
        for written, path in sheets:
            _sort_in(delivery, clean_name(written), path, path.stat().st_size, Sort.SHEET)
        if listing is not None:
            delivery.announced = [name for name in map(clean_name, listing) if sort_of(name) == Sort.MEDIA]
            limits.check_count(len(delivery.announced))
            limits.check_file(max(delivery.announced, key=len, default=""), 0)
        limits.check_count(len(delivery.media))
        delivery.media.sort(key=lambda file: natural(file[0]))
        yield delivery


def _sort_in(delivery: Delivery, name: str, source: Path | archives.Entry, size: int, sort: Sort | None = None) -> None:
    limits.check_file(name, size)
    sort = sort or sort_of(name)
    if sort == Sort.SHEET:
        if size + sum(map(len, delivery.sheets.values())) > tables.MOST_BYTES:
            told = {"name": name, "most": tables.MOST_BYTES >> 20}
            raise InputError(_("With %(name)s, the tables are larger than %(most)d MB.") % told)
        delivery.sheets[name] = delivery.on_disk(source, 0).read_bytes()
    elif sort == Sort.DOCUMENT:
        delivery.skipped.append(name)
    elif sort != Sort.LITTER:
        delivery.media.append((name, source))
