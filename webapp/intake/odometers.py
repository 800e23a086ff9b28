"""Reads the file that says where a video's camera was at each moment."""

import re

from django.utils.translation import gettext as _

from inspection.errors import InputError
from webapp.intake.manifests import COLUMNS, PLACE_HEADERS, place_in
from webapp.intake.tables import Row, Table, read_table
from webapp.lines.chainage import parse_place
from webapp.lines.models import Line

_COLUMNS = {
    "time": ("seconds", "s", "t", "ms", "video time", "elapsed", "timestamp", "时间", "秒"),
    "place": (*PLACE_HEADERS, "position"),
    "distance": ("odometer", "travelled", "距离", "走行距离"),
    **{key: COLUMNS[key] for key in ("metres", "chains", "yards")},
}
# Seconds between the readings that are kept. Braking at 1 m/s², a straight line between two is 0.125 m out.
_STEP = 1.0
_METRES = {"m": 1, "km": 1000}


def read_odometer(
    content: bytes, name: str, encoding: str, line: Line | None, start_m: float | None, *, down: bool
) -> list[list[float]]:
    """[seconds, metres] pairs in time order. A `distance` column counts from `start_m`."""
    table = read_table(content, name, _COLUMNS, ["time"], encoding)
    if not {"place", "metres", "distance"} & table.headers.keys():
        raise InputError(_("%s has neither a “file” column nor a “place” or “distance” column.") % name)
    if line is None:
        raise InputError(_("%s is an odometer file, but the batch has no track.") % name)
    readings = []
    for row in table.rows:
        try:
            place = place_in(row, table)
            metres = parse_place(line, place) if place else _travelled(row, table, start_m, down)
            readings.append([_seconds(row.cells["time"], table), metres])
        except InputError as error:
            raise InputError(
                _("%(name)s, row %(row)d: %(why)s") % {"name": name, "row": row.number, "why": error}
            ) from None
    readings.sort()
    if len(readings) < 2 or readings[0][0] == readings[-1][0]:
        raise InputError(_("%s needs readings at two times at least.") % name)
    kept = readings[:1]
    for reading in readings[1:-1]:
        if reading[0] - kept[-1][0] >= _STEP:
            kept.append(reading)
    return [*kept, readings[-1]]


def _travelled(row: Row, table: Table, start_m: float | None, down: bool) -> float:
    if start_m is None or table.unit("distance") not in _METRES:
        raise InputError(_("A distance needs the run's start place, and (m) or (km) in its header."))
    metres = table.number(row.cells["distance"]) - table.number(table.rows[0].cells["distance"])
    return start_m + metres * _METRES[table.unit("distance") or ""] * (-1 if down else 1)


def _seconds(text: str, table: Table) -> float:
    if clock := re.fullmatch(r"(?:(\d{1,2}):)?(\d{1,2}):(\d\d(?:[.,]\d+)?)", text):
        hours, minutes, seconds = (float(part.replace(",", ".")) for part in clock.groups("0"))
        return 3600 * hours + 60 * minutes + seconds
    seconds = table.number(text) / (1000 if table.unit("time") == "ms" else 1)
    if not 0 <= seconds < 1e6:
        raise InputError(_("“%s” is not a time from the start of the video.") % text)
    return seconds
