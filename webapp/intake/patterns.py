"""Reads a file's camera, car or place from its folder and name."""

import re
from collections.abc import Callable, Iterable

from django.utils.translation import gettext as _

from inspection.errors import InputError
from webapp.intake.names import without_suffix

_ANY, _NUMBER = ".+?", r"\d+(?:[.,]\d+)?"
FIELDS = {
    "camera": _ANY,
    "train": _ANY,
    "car": _ANY,
    "position": r"\d+",
    "facing": r"[^\W_]+?",
    "end": r"[^\W_]+?",
    "side": r"[^\W\d_]+?",
    "shot": r"\d+",
    "place": _ANY,
    "km": _NUMBER,
    "m": _NUMBER,
    "date": r"\d{8}|\d{1,4}[-.]\d\d?[-.]\d{1,4}",
    "time": r"\d[\dT_. -]*\d",
}
MOST_OPEN = 4  # fields of any text in one folder or file name; matching takes the name's length to this power

type Cells = dict[str, str]


def compile_pattern(template: str, cameras: Iterable[str] = ()) -> Callable[[str], Cells | None]:
    """The reader gives a path's fields, or None if its end does not fit. Raises InputError for a bad template."""
    fields = re.findall(r"\{(.*?)\}", template)
    if unknown := [field for field in fields if field.lower() not in FIELDS]:
        told = {"field": unknown[0], "known": " ".join(f"{{{field}}}" for field in FIELDS)}
        raise InputError(_("A pattern has no field {%(field)s}. It may use %(known)s and *.") % told)
    if not fields or len({field.lower() for field in fields}) < len(fields):
        raise InputError(_("A pattern needs at least one field, each once, as in {camera}/{car}_{shot}."))
    # Cameras' names hold hyphens themselves, so the known ones are tried first.
    known = [re.sub(r"[\W_]+", "[-_ ]?", name) for name in sorted(cameras, key=len, reverse=True)]
    shapes = FIELDS | {"camera": "|".join([*known, _ANY])}
    bare = without_suffix(template.strip().replace("\\", "/").strip("/").removesuffix(".*"))
    levels = [_level(part, shapes) for part in bare.split("/")]

    def read(name: str) -> Cells | None:
        parts = without_suffix(name).split("/")[-len(levels) :]
        matches = [level.fullmatch(part) for level, part in zip(levels, parts, strict=False)]
        if len(parts) < len(levels) or not all(matches):
            return None
        return _as_columns({field: text for found in matches if found for field, text in found.groupdict().items()})

    return read


def _level(part: str, shapes: dict[str, str]) -> re.Pattern[str]:
    pieces = re.split(r"(\{\w+\}|\*+)", part)
    if sum(piece.startswith("*") or FIELDS.get(piece[1:-1].lower()) == _ANY for piece in pieces[1::2]) > MOST_OPEN:
        raise InputError(_("One folder or file name in a pattern may have at most %d text fields and *.") % MOST_OPEN)
    pieces[::2] = map(re.escape, pieces[::2])
    pieces[1::2] = [
        ".*?" if piece.startswith("*") else f"(?P<{piece[1:-1].lower()}>{shapes[piece[1:-1].lower()]})"
        for piece in pieces[1::2]
    ]
    return re.compile("".join(pieces), re.IGNORECASE)


def _as_columns(cells: Cells) -> Cells:
    """The same fields as a manifest's row has."""
    km, metres = cells.pop("km", ""), cells.pop("m", "")
    if km or metres:
        cells["place"] = f"K{km}+{metres}" if km and metres else f"{km} km" if km else f"{metres} metres"
    if clock := re.fullmatch(r"(\d\d)[-_.]?(\d\d)[-_.]?(\d\d)", cells.get("time", "")):
        cells["time"] = ":".join(clock.groups())
    if day := cells.pop("date", ""):
        cells["time"] = f"{day} {cells.get('time', '')}".strip()
    return cells
