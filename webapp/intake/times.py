"""Dates and times as manifests and file names spell them. One without a zone is in the depot's."""

import re
import unicodedata
from collections.abc import Iterable
from contextlib import suppress
from datetime import UTC, date, datetime, timedelta, tzinfo
from datetime import timezone as fixed_zone

from dateutil import parser
from django.utils import timezone
from django.utils.translation import gettext as _

from inspection.errors import InputError

_THREE_NUMBERS = re.compile(r"(\d{1,4}) ?([-/.]) ?(\d{1,2}) ?\2 ?(\d{1,4})(?![\d:])\.?(.*)")
_COMPACT = re.compile(
    r"((?:19|20)\d\d)[-_]?(\d\d)[-_]?(\d\d)[-_T ]?(\d\d)[-_.]?(\d\d)(?:[-_.]?(\d\d)(?:[-_.]?(\d{1,6}))?)?"
)
_SPREADSHEET_EPOCH = datetime(1899, 12, 30)


def date_order(texts: Iterable[str]) -> str:
    """The one order of day, month and year that fits a whole column, or ""."""
    fitting = {"dmy", "mdy", "ymd"}
    for text in texts:
        if (found := _THREE_NUMBERS.fullmatch(_plain(text))) and len(found[1]) <= 2:
            fitting &= set(_dates(found)) or fitting
    return fitting.pop() if len(fitting) == 1 else ""


def parse_time(text: str, order: str = "", day: date | None = None) -> datetime:
    """`day` completes a bare time of day. Raises InputError."""
    try:
        moment = _parsed(_plain(text), order, day or timezone.localdate())
        moment.utcoffset()  # refuses an offset of more than a day
    except ValueError, ArithmeticError:
        moment = None
    if moment is None or not 1990 <= moment.year <= 2100:
        raise InputError(_("“%s” is not a date or time. Write it like 2026-12-31 14:30:00.") % text[:60])
    return moment if moment.tzinfo else timezone.make_aware(moment)


def _plain(text: str) -> str:
    text = unicodedata.normalize("NFKC", text[:100]).strip()
    text = re.sub(r"(\d+) ?年 ?(\d+) ?月 ?(\d+) ?[日号]?", r"\1-\2-\3 ", text)
    text = re.sub(r"(\d+)[时点](\d+)分(?:(\d+)秒)?", lambda found: ":".join(filter(None, found.groups())), text)
    text = re.sub(r"([上下])午 ?([\d:.]+)", lambda found: f" {found[2]} {'AM' if found[1] == '上' else 'PM'}", text)
    # dateutil would read GMT+8 as POSIX does, eight hours behind.
    return re.sub(r"(?:UTC|GMT) ?(?=[+-]\d)", "", text).strip()


def _parsed(text: str, order: str, day: date) -> datetime:
    if re.fullmatch(r"1\d{9}(\d{3})?(\.\d+)?", text):
        return datetime.fromtimestamp(float(text) / (1000 if float(text) > 1e11 else 1), UTC)
    if re.fullmatch(r"\d{5}([.,]\d+)?", text):
        return _SPREADSHEET_EPOCH + timedelta(seconds=round(float(text.replace(",", ".")) * 86_400))
    if found := _COMPACT.fullmatch(text):
        text = "{}-{}-{} {}:{}:{}.{}".format(*found.groups("00"))
    elif found := _THREE_NUMBERS.fullmatch(text):
        dates = _dates(found)
        if len(set(dates.values())) > 1 and order not in dates:
            raise InputError(_("“%s” could be more than one date. State the date order.") % text)
        if not dates:
            raise ValueError(text)
        clock = re.sub(r"^\W*(\d\d?)\.(\d\d)(?:\.(\d\d))?$", lambda dotted: ":".join(dotted.groups("00")), found[5])
        text = f"{dates.get(order) or next(iter(dates.values()))} {clock.lstrip('T_, ')}"
    elif re.fullmatch(r"\d\d?:\d\d.*", text) and not re.search(r"(19|20)\d\d\b", text.partition(".")[0]):
        text = f"{day} {text}"
    # A part that the text leaves out would be taken from the default, so two defaults must agree.
    one, other = (parser.parse(text, default=datetime(2000 + n, n, n), tzinfos=_zone) for n in (1, 3))
    if one != other:
        raise ValueError(text)
    return one


def _dates(found: re.Match[str]) -> dict[str, date]:
    first, mark, second, third = found.groups()[:4]
    orders = ["ymd"] if len(first) > 2 else ["dmy"] if mark == "." else ["dmy", "mdy"]
    dates = {}
    for order in [*orders, *(["ymd"] if len(first) == len(third) == 2 and mark != "." else [])]:
        parts = dict(zip(order, map(int, (first, second, third)), strict=True))
        with suppress(ValueError):
            dates[order] = date(parts["y"] + (2000 if parts["y"] < 100 else 0), parts["m"], parts["d"])
    return dates


def _zone(name: str | None, offset: int | None) -> tzinfo | None:
    if offset is not None:
        return fixed_zone(timedelta(seconds=offset))
    if name:
        raise InputError(_("The zone “%s” means different things in different countries. Write it like +08:00.") % name)
    return None
