"""Reports as XLSX and CSV. Whatever people typed stays text, and never becomes a formula."""

import csv
import io
import re
import tempfile
from collections.abc import Iterator
from datetime import datetime
from itertools import batched, chain
from typing import IO, Any

from django.utils import timezone
from django.utils.translation import gettext as _
from openpyxl import Workbook
from openpyxl.cell.cell import ILLEGAL_CHARACTERS_RE, WriteOnlyCell
from openpyxl.styles import Font
from openpyxl.utils import get_column_letter

from webapp.refusals import Refused
from webapp.reports.document import Marked, Report, Table

MOST_XLSX_ROWS = 50_000
_BOLD = Font(bold=True)
# With the full-width forms, which Excel also acts on in East Asian locales.
_FORMULA = re.compile(r"\s*[=+\-@＝＋－＠]|[\t\r\n]")
_NOT_IN_SHEET_NAMES = re.compile(r"[\\/*?:\[\]]")


def plain(cell: Any) -> str | int | float | datetime | None:
    cell = cell.text if isinstance(cell, Marked) else cell
    if isinstance(cell, datetime):
        return timezone.localtime(cell).replace(microsecond=0)
    return cell if cell is None or isinstance(cell, int | float) else str(cell)


def csv_chunks(table: Table) -> Iterator[str]:
    def field(cell: Any) -> Any:
        value = plain(cell)
        return f"'{value}" if isinstance(value, str) and _FORMULA.match(value) else value

    # Without the byte-order mark, Excel reads the file in the local code page.
    yield "\ufeff"
    rows = chain([[column.title for column in table.columns]], table.rows())
    for chunk in batched(rows, 500, strict=False):
        text = io.StringIO()
        # Quoted, so that a semicolon in a name cannot start a new cell where semicolons are the separator.
        csv.writer(text, quoting=csv.QUOTE_NONNUMERIC).writerows(map(field, row) for row in chunk)
        yield text.getvalue()


def workbook(report: Report) -> IO[bytes]:
    if (rows := sum(table.count for table in report.tables)) > MOST_XLSX_ROWS:
        raise Refused(
            _("This report has %(rows)s rows, and a workbook takes %(most)s. Use CSV, or a shorter period.")
            % {"rows": f"{rows:,}", "most": f"{MOST_XLSX_ROWS:,}"}
        )
    book = Workbook(write_only=True)
    summary = book.create_sheet(_("Summary"))
    summary.column_dimensions["A"].width = summary.column_dimensions["B"].width = 36
    summary.append([_cell(summary, text, _BOLD) for text in (report.title, report.subtitle)])
    state = [(_("State"), report.state)] if report.state else []
    made = [(_("Made"), report.made_at), (_("Time zone"), timezone.get_current_timezone_name())]
    for row in [*state, *report.facts, *made, *((note,) for note in report.notes)]:
        summary.append([_cell(summary, each) for each in row])
    for table in report.tables:
        if table.empty or table.count:
            sheet = book.create_sheet(_NOT_IN_SHEET_NAMES.sub("", table.title)[:30])
            for number, column in enumerate(table.columns, 1):
                sheet.column_dimensions[get_column_letter(number)].width = 48 if column.wide else 20
            sheet.freeze_panes = "A2"
            sheet.auto_filter.ref = f"A1:{get_column_letter(len(table.columns))}{table.count + 1}"
            sheet.append([_cell(sheet, column.title, _BOLD) for column in table.columns])
            for cells in table.rows():
                sheet.append([_cell(sheet, each) for each in cells])
    content = tempfile.TemporaryFile()  # noqa: SIM115 (the response closes it)
    book.save(content)
    content.seek(0)
    return content


def _cell(sheet: Any, value: Any, font: Font | None = None) -> Any:
    value = plain(value)
    if isinstance(value, datetime):
        return value.replace(tzinfo=None)
    if not isinstance(value, str):
        return value
    cell = WriteOnlyCell(sheet, ILLEGAL_CHARACTERS_RE.sub("\ufffd", value))
    cell.data_type = "s"
    if _FORMULA.match(value):
        cell.quotePrefix = True  # so that it stays text when somebody edits the cell
    if font:
        cell.font = font
    return cell
