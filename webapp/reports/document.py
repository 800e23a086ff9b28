"""What a report holds, whether it then goes to the screen, a PDF or a spreadsheet."""

import gc
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from functools import cached_property
from itertools import islice
from typing import Any

from django.conf import settings
from django.db.models import QuerySet
from django.utils import timezone
from django.utils.formats import date_format
from django.utils.translation import gettext as _

from webapp.captures.models import Capture

ROWS_SHOWN = 200  # of a table, on screen and in the PDF; spreadsheets have them all
PHOTOS_SHOWN = 24
CHUNK = 1000


@dataclass(frozen=True)
class Marked:
    """Text with a state's tone, or an address. A spreadsheet gets the text alone."""

    text: Any
    tone: str = ""
    url: str = ""

    def __str__(self) -> str:
        return str(self.text)


def shown(cell: Any) -> Marked:
    if isinstance(cell, Marked):
        return Marked(shown(cell.text).text, cell.tone, cell.url)
    if isinstance(cell, datetime):
        return Marked(date_format(timezone.localtime(cell), "DATETIME_FORMAT"))
    if isinstance(cell, float):
        return Marked(f"{cell:,.0f}" if abs(cell) >= 1000 else f"{cell:.3g}")
    return Marked("" if cell is None else f"{cell:,}" if isinstance(cell, int) else str(cell))


@dataclass(frozen=True)
class Column:
    title: str
    read: Callable[[Any], Any]
    wide: bool = False  # it holds prose, and takes the spare width
    printed: bool = True  # False: only in spreadsheets


@dataclass
class Table:
    key: str
    title: str
    columns: Sequence[Column]
    source: QuerySet[Any] | Sequence[Any]
    empty: str = ""  # said when it has no rows; without this it is then left out
    printed: bool = True
    # Turns a stream of the source's rows into what the columns read, for what is looked up many rows at a time.
    prepare: Callable[[Iterable[Any]], Iterable[Any]] = iter

    @cached_property
    def count(self) -> int:
        return self.source.count() if isinstance(self.source, QuerySet) else len(self.source)

    def rows(self) -> Iterator[list[Any]]:
        """All of them, without holding them all."""
        source = self.source.iterator(chunk_size=CHUNK) if isinstance(self.source, QuerySet) else self.source
        for number, row in enumerate(self.prepare(source), 1):
            yield [column.read(row) for column in self.columns]
            if number % CHUNK == 0:
                gc.collect()  # a row and what was prefetched for it refer to each other, and would pile up

    @property
    def printed_columns(self) -> list[Column]:
        return [column for column in self.columns if column.printed]

    @cached_property
    def printed_rows(self) -> list[list[Marked]]:
        first = self.prepare(self.source[:ROWS_SHOWN])
        return [[shown(column.read(row)) for column in self.printed_columns] for row in first]

    @property
    def cut_off(self) -> str:
        words = {"shown": ROWS_SHOWN, "count": f"{self.count:,}"}
        return (
            _("The first %(shown)s of %(count)s. The spreadsheets have them all.") % words
            if self.count > ROWS_SHOWN
            else ""
        )


@dataclass(frozen=True)
class Photo:
    capture: Capture
    box: Sequence[float]
    time: float | None
    title: Marked
    state: Marked
    place: str


@dataclass
class Report:
    title: str
    subtitle: str
    file_name: str  # without its suffix
    facts: list[tuple[str, Any]]
    tables: list[Table]
    main_table: str  # the key of the one that a CSV holds unless another is asked for
    find_photos: Callable[[], Iterable[Photo]]
    note: str
    state: Marked | None = None
    made_at: datetime = field(default_factory=timezone.now)

    @cached_property
    def photos(self) -> list[Photo]:
        return list(islice(self.find_photos(), PHOTOS_SHOWN))

    @property
    def photos_title(self) -> str:
        if len(self.photos) < PHOTOS_SHOWN:
            return _("Pictures")
        return _("Pictures of the %(count)s most severe") % {"count": PHOTOS_SHOWN}

    @property
    def notes(self) -> list[str]:
        return [self.note, *([_("Demo: rendered pictures, simulated verdicts")] if settings.DEMO else [])]

    @property
    def printed_facts(self) -> list[tuple[str, Marked]]:
        return [(name, shown(value)) for name, value in self.facts]

    @property
    def printed_tables(self) -> list[Table]:
        return [table for table in self.tables if table.printed and (table.empty or table.count)]
