"""Reads a CSV or XLSX table by its headers, as spreadsheets and people save it."""

import csv
import io
import math
import re
import unicodedata
import zipfile
from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from datetime import date, time
from functools import cached_property
from itertools import chain, islice
from typing import Any

import openpyxl
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from inspection.errors import InputError

MOST_BYTES = 20 * 2**20
MOST_UNPACKED = 200 * 2**20  # of a workbook
MOST_ROWS = 100_000
MOST_COLUMNS = 200
HEADER_WITHIN = 30  # rows, so that titles and notes may stand above it

ENCODINGS = [
    ("", "UTF-8"),
    ("gb18030", gettext_lazy("GBK (Chinese Windows)")),
    ("cp1252", gettext_lazy("Windows-1252 (Western Europe)")),
    ("cp1250", gettext_lazy("Windows-1250 (Central Europe)")),
    ("utf-16", gettext_lazy("UTF-16 (Excel's Unicode text)")),
]
_UNITS = {
    "km": "km|kilomet(?:re|er)s?|公里(?!标)|千米",
    "mi": "mi|miles?|英里",
    "m": "m|met(?:re|er)s?|米",
    "ms": "ms|milliseconds?|毫秒",
    "s": "s|secs?|seconds?|秒",
}
_GROUPED = {".": r"[+-]?[1-9]\d{0,2}(,\d{3})+(\.\d*)?", ",": r"[+-]?[1-9]\d{0,2}(\.\d{3})+(,\d*)?"}

type Columns = Mapping[str, Collection[str]]


class NoHeader(InputError):
    """The file is a table, but not of the kind that was asked for."""


@dataclass(frozen=True)
class Row:
    number: int  # as a spreadsheet shows it
    cells: dict[str, str]  # every column that was asked for; "" where the table has none


@dataclass(frozen=True)
class Table:
    headers: dict[str, str]  # of the columns that were found, as the file spells them
    rows: list[Row]
    delimiter: str  # "" in a workbook

    def unit(self, column: str) -> str | None:
        """The unit that ends the column's header: km, m, mi, s or ms."""
        return _split_unit(self.headers.get(column, ""))[1]

    def number(self, text: str) -> float:
        """A cell as a number, with the decimal mark that the table uses."""
        digits = re.sub(r"[\s'’]", "", unicodedata.normalize("NFKC", text)).replace("−", "-")
        mark = _decimal_mark(digits) or self._mark
        if not mark and "," in digits:
            raise InputError(_("“%s” could be thousands or decimals. Write it without a comma.") % text)
        if re.fullmatch(_GROUPED[mark or "."], digits):
            digits = digits.replace("." if mark == "," else ",", "")
        try:
            value = float(digits.replace(",", "."))
        except ValueError:
            value = math.nan
        if not math.isfinite(value):
            raise InputError(_("“%s” is not a number.") % text)
        return value

    @cached_property
    def _mark(self) -> str | None:
        """What 1,234 and 1.234 mean here, going by the numbers that leave no doubt."""
        cells = [cell for row in self.rows for cell in row.cells.values() if re.fullmatch(r"[+-]?[\d.,]+", cell)]
        if len(marks := set(map(_decimal_mark, cells)) - {None}) == 1:
            return marks.pop()
        return "," if self.delimiter == ";" and any("," in cell for cell in cells) else None


def _decimal_mark(digits: str) -> str | None:
    marks = re.findall("[.,]", digits)
    if len(marks) > 1:
        return next((mark for mark, pattern in _GROUPED.items() if re.fullmatch(pattern, digits)), None)
    return marks[0] if marks and not re.fullmatch(r"[+-]?[1-9]\d{0,2}[.,]\d{3}", digits) else None


def plain(text: str) -> str:
    """A header or keyword without its case, spaces and punctuation."""
    return re.sub(r"[\W_]", "", unicodedata.normalize("NFKC", text).casefold())


def check_size(name: str, size: int, most: int = MOST_BYTES) -> None:
    if size > most:
        raise InputError(_("%(name)s is larger than %(most)d MB.") % {"name": name, "most": most >> 20})


def read_table(content: bytes, name: str, columns: Columns, required: Collection[str], encoding: str = "") -> Table:
    """`columns` gives each column's other spellings. The header is the first row that has the `required` ones."""
    check_size(name, len(content))
    if content.startswith(b"\xd0\xcf\x11\xe0"):
        raise InputError(_("%s is an old or password-protected Excel file. Save it as .xlsx or .csv.") % name)
    spellings = {plain(word): key for key, words in columns.items() for word in (key, *words)}
    readings = _worksheets(content, name) if content.startswith(b"PK\x03\x04") else _splittings(content, name, encoding)
    best = None
    for delimiter, lines in readings:
        top = list(islice(lines, HEADER_WITHIN))
        for index, line in enumerate(top):
            found = _columns_in(line, spellings)
            if found and set(required) <= found.keys() and (best is None or len(found) > len(best[0])):
                best = found, line, delimiter, enumerate(chain(top[index + 1 :], lines), index + 2)
    if best is None:
        wanted = ", ".join(f"“{key}”" for key in required)
        raise NoHeader(_("%(name)s has no header row with %(columns)s.") % {"name": name, "columns": wanted})
    found, header, delimiter, body = best
    for places in found.values():
        if len(places) > 1:
            both = {"name": name, "one": header[places[0]], "other": header[places[1]]}
            raise InputError(_("%(name)s has two columns for one thing: “%(one)s” and “%(other)s”.") % both)
    rows = _rows(body, header, {key: found.get(key, [MOST_COLUMNS])[0] for key in columns}, name, delimiter)
    return Table({key: header[places[0]] for key, places in found.items()}, rows, delimiter)


def _split_unit(header: str) -> tuple[str, str | None]:
    words = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", unicodedata.normalize("NFKC", header))
    words = re.sub(r"[\W_]+", " ", words).strip().casefold()
    for unit, spelt in _UNITS.items():
        if match := re.fullmatch(rf"(?:(.*?) (?:in )?)?(?:{spelt})", words):
            return match[1] or "", unit
    return words, None


def _columns_in(line: list[str], spellings: dict[str, str]) -> dict[str, list[int]]:
    found: dict[str, list[int]] = {}
    for place, header in enumerate(line):
        if len(header) > 100:
            continue
        forms = header, _split_unit(header)[0], re.sub(r"[(（\[].*", "", header)
        if key := next((spellings[word] for word in map(plain, forms) if word in spellings), None):
            found.setdefault(key, []).append(place)
    return found


def _rows(
    body: Iterable[tuple[int, list[str]]], header: list[str], places: dict[str, int], name: str, delimiter: str
) -> list[Row]:
    rows: list[Row] = []
    for number, line in body:
        if line == header or not any(line):
            continue
        if delimiter and any(line[len(header) :]):
            told = {"name": name, "row": number, "delimiter": delimiter}
            raise InputError(
                _("Row %(row)d of %(name)s has more cells than the header. Quote values that hold “%(delimiter)s”.")
                % told
            )
        if len(rows) == MOST_ROWS:
            raise InputError(_("%(name)s has more than %(most)d rows.") % {"name": name, "most": MOST_ROWS})
        cells = {key: line[place] if place < len(line) else "" for key, place in places.items()}
        if any(cells.values()):
            rows.append(Row(number, cells))
    return rows


def _splittings(content: bytes, name: str, encoding: str) -> list[tuple[str, Iterator[list[str]]]]:
    """The text split at each usual delimiter; the right one is the one that shows the most known headers."""
    try:
        text = content.decode(encoding or "utf-8-sig")
    except UnicodeError, LookupError:
        told = {"name": name, "encoding": encoding or "UTF-8"}
        raise InputError(
            _("%(name)s is not %(encoding)s text. State its encoding, or save it as CSV UTF-8 or .xlsx.") % told
        ) from None
    if "\0" in text:
        raise InputError(_("%s is not plain text. State its encoding, or save it as CSV UTF-8 or .xlsx.") % name)

    def lines(delimiter: str) -> Iterator[list[str]]:
        # An unclosed quotation mark swallows the rest of the file, and so this last line too.
        source = chain(io.StringIO(text, newline=""), ["\0"])
        with suppress(csv.Error):
            for line in csv.reader(source, delimiter=delimiter, skipinitialspace=True):
                if line == ["\0"]:
                    return
                yield [_trimmed(cell) for cell in line[:MOST_COLUMNS]]
        raise InputError(_("%s has a quotation mark that is never closed.") % name)

    return [(delimiter, lines(delimiter)) for delimiter in ",;\t|"]


def _trimmed(cell: str) -> str:
    """Without the ="0101" and '0101 that keep a spreadsheet from dropping leading zeros."""
    cell = cell.strip().strip("\u200b\ufeff")
    return cell[2:-1] if cell.startswith('="') and cell.endswith('"') else re.sub(r"^'(?=\d[^']*$)", "", cell)


def _worksheets(content: bytes, name: str) -> list[tuple[str, Iterator[list[str]]]]:
    damaged = InputError(_("%s is not a whole .xlsx workbook.") % name)

    def lines(sheet: Any) -> Iterator[list[str]]:
        sheet.reset_dimensions()  # some programs state a wrong size
        try:
            for line in sheet.iter_rows(max_row=2**20):
                yield [_trimmed(_shown(cell)) for cell in line[:MOST_COLUMNS]]
        except Exception:  # openpyxl lets the errors of every layer under it through
            raise damaged from None

    try:
        unpacked = sum(entry.file_size for entry in zipfile.ZipFile(io.BytesIO(content)).infolist())
        check_size(name, unpacked, MOST_UNPACKED)
        book = openpyxl.load_workbook(io.BytesIO(content), True, data_only=True)
    except InputError:
        raise
    except Exception:
        raise damaged from None
    return [("", lines(sheet)) for sheet in book.worksheets if sheet.sheet_state == "visible"]


def _shown(cell: Any) -> str:
    value = cell.value
    if isinstance(value, date | time):
        return value.isoformat()
    if isinstance(value, int | float) and not isinstance(value, bool) and value % 1 == 0:
        zeros = cell.number_format if re.fullmatch("0+", cell.number_format or "") else ""
        return str(int(value)).zfill(len(zeros))
    return "" if value is None else str(value)
