"""Reads a manifest's rows, and finds the file that each one means."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import takewhile

from django.utils.translation import gettext as _

from inspection.errors import InputError
from webapp.intake import limits
from webapp.intake.names import clean_name, stem_of, without_suffix
from webapp.intake.tables import Row, Table, plain, read_table

PLACE_HEADERS = (
    *("start", "from", "start place", "chainage", "start chainage", "mileage", "location", "km", "kilometre"),
    *("kilometer", "miles", "mile", "position km", "position m", "里程", "起点里程", "起始里程", "起点", "公里标"),
)
COLUMNS = {
    "file": (
        *("file name", "path", "file path", "image", "image name", "image path", "image file", "picture", "photo"),
        *("video", "文件", "文件名", "文件名称", "路径", "文件路径", "图片", "图片名", "图片名称", "图片路径", "图像"),
    ),
    "folder": ("directory", "文件夹", "目录"),
    "camera": ("camera name", "camera id", "cam", "相机", "相机名称", "相机编号", "摄像机", "摄像头"),
    "scenario": ("场景",),
    "train": ("train number", "train no", "train id", "车次", "列车", "列车号", "车组号"),
    "car": (
        *("car number", "car no", "car id", "vehicle", "vehicle number", "wagon", "wagon number", "coach", "uic"),
        *("车号", "车辆号", "车辆编号", "车厢号", "车厢"),
    ),
    "position": ("car position", "辆序", "顺位", "编组位置"),
    "facing": ("reversed", "orientation", "朝向", "反向"),
    "end": ("car end", "端", "端位", "车端"),
    "side": ("car side", "侧", "侧别", "左右"),
    "shot": ("shot number", "图序"),
    "line": ("line name", "线路", "线名"),
    "track": ("行别", "股道"),
    "place": PLACE_HEADERS,
    "metres": ("m", "meters", "米"),
    "chains": ("ch", "chain"),
    "yards": ("yd", "yds"),
    "end place": ("to", "end km", "end m", "end mi", "end miles", "end metres", "end chainage", "终点里程", "终点"),
    "date": ("日期", "拍摄日期"),
    "time": ("taken at", "timestamp", "date time", "captured at", "capture time", "时间", "拍摄时间", "采集时间"),
}
TEMPLATE = {
    "pass": ("file", "camera", "car", "facing", "end", "shot", "time"),
    "run": ("file", "camera", "place", "end place", "time"),
}
_NO_FILE = {"", "total", "totals", "grandtotal", "sum", "合计", "总计"}
_UNIT_WORDS = {"km": "km", "m": "metres", "mi": "miles"}


@dataclass(frozen=True, eq=False)
class Listed:
    """A manifest's row."""

    sheet: str
    number: int
    path: str
    cells: dict[str, str]  # the filled ones; each place carries its unit


def read_manifest(content: bytes, name: str, encoding: str = "") -> list[Listed]:
    table = read_table(content, name, COLUMNS, ["file"], encoding)
    written = ["/".join(filter(None, (row.cells["folder"], row.cells["file"]))) for row in table.rows]
    # The folder that absolute paths share is on the camera's host, and says nothing here.
    rooted = {path: clean_name(path).split("/") for path in written if re.match(r"[A-Za-z]:[\\/]|[\\/]", path)}
    levels = zip(*(parts[:-1] for parts in rooted.values()), strict=False)
    shared = len(list(takewhile(lambda names: len(set(names)) == 1, levels)))
    listed = []
    for row, path in zip(table.rows, written, strict=True):
        if row.cells["car"] and not row.cells["file"]:
            path = _("(no file in row %d)") % row.number
        elif plain(row.cells["file"]) in _NO_FILE:
            continue
        path = "/".join(rooted[path][shared:]) if path in rooted else clean_name(path)
        limits.check_file(path, 0)
        listed.append(Listed(name, row.number, path, _cells(row, table)))
    return listed


def _cells(row: Row, table: Table) -> dict[str, str]:
    cells = {key: text for key, text in row.cells.items() if text and key not in ("file", "folder")}
    if "place" in table.headers and re.search(r"\d.", cells.get("end", "")) and "car" not in table.headers:
        cells["end place"] = cells.pop("end")
    if place := place_in(row, table):
        cells["place"] = place
    if "end place" in cells:
        cells["end place"] = _with_unit(cells["end place"], table.unit("end place") or table.unit("place"), table)
    if day := cells.pop("date", ""):
        clock = cells.get("time", "")
        whole = clock and not re.match(r"\D{0,3}\d\d?[:时点]", clock)
        cells["time"] = clock if whole else f"{day.removesuffix('T00:00:00')} {clock}".strip()
    return cells


def place_in(row: Row, table: Table) -> str:
    """One text for `parse_place`, where a table has a column for each part of a place, or its unit in the header."""
    place, metres = row.cells["place"], row.cells["metres"]
    if place and (part := next((key for key in ("chains", "yards") if row.cells.get(key)), None)):
        return f"{place} mi {row.cells[part]} {part}"
    if place and metres and place.isdecimal() and table.unit("place") == "km":
        return f"K{place}+{metres}"
    return _with_unit(place, table.unit("place"), table) if place else _with_unit(metres, "m", table)


def _with_unit(text: str, unit: str | None, table: Table) -> str:
    text = unicodedata.normalize("NFKC", text)
    if unit not in _UNIT_WORDS or not re.fullmatch(r"\+?[\d.,'’\s]+([eE][+-]?\d+)?", text):
        return text
    with suppress(InputError):
        text = f"{table.number(text):.6f}".rstrip("0").rstrip(".")
    return f"{text} {_UNIT_WORDS[unit]}"


def closeness(path: str, sheet: str, name: str) -> int:
    """How surely a row's path means this file: 0 is not at all. Either may leave out folders at its front."""
    path, name = path.casefold(), name.casefold()
    if without_suffix(path) == path:
        name = without_suffix(name)
    if name == "/".join(filter(None, (sheet.casefold().rpartition("/")[0], path))):
        return 1000
    shorter, longer = sorted((f"/{path}", f"/{name}"), key=len)
    if longer.endswith(shorter):
        return shorter.count("/")
    beside = name.removeprefix(sheet.casefold().rpartition("/")[0] + "/")
    return beside.count("/") + 1 if "/" in beside and path.endswith(f"/{beside}") else 0


def rows_for(rows: Sequence[Listed], names: Iterable[str]) -> dict[str, list[Listed]]:
    """Each file's rows. A row goes to the files that it names best, which is more than one if it is ambiguous."""
    # By the stem alone for a bare name, else with its folder: thousands of folders may each hold a 1.jpg.
    files: dict[tuple[str, str | None], list[str]] = defaultdict(list)
    for name in names:
        files[stem_of(name), None].append(name)
        files[stem_of(name), _folder(name)].append(name)
    found: dict[str, list[Listed]] = defaultdict(list)
    for row in rows:
        stem, folder = stem_of(row.path), _folder(row.path)
        near = [*files[stem, folder], *files[stem, ""]] if folder else files[stem, _folder(row.sheet)]
        scores = {name: closeness(row.path, row.sheet, name) for name in near}
        if not folder and 1000 not in scores.values():
            scores = {name: closeness(row.path, row.sheet, name) for name in files[stem, None][:100]}
        best = max(scores.values(), default=0)
        for name, score in scores.items():
            if score and score == best:
                found[name].append(row)
    return found


def _folder(path: str) -> str:
    return path.rpartition("/")[0].rpartition("/")[2].casefold()
