"""Between continuous metres along a line and what its posts say, through the line's chainage breaks.

A long chain repeats values, which are told apart as "K12+300 (1)" and "K12+300 (2)". A short chain skips values.
"""

import re
import unicodedata
from dataclasses import dataclass
from itertools import pairwise

from django.utils.translation import gettext as _

from inspection.errors import InputError
from webapp.lines import notation
from webapp.lines.models import Line

ROUNDING = 0.11  # metres: the most by which a label differs from its place
_OCCURRENCE = re.compile(r"(.*?) ?\(([1-9][0-9]?)\)")


@dataclass(frozen=True)
class Chain:
    """A stretch along which the posts count up evenly."""

    start_m: float
    end_m: float
    chainage: float  # at its start

    @property
    def end_chainage(self) -> float:
        return self.chainage + self.end_m - self.start_m


def chains(line: Line) -> list[Chain]:
    """Prefetch `breaks` when labelling a list."""
    starts = [(line.start_m, line.start_m), *((each.at_m, each.chainage) for each in line.breaks.all())]
    ends = [*(start for start, _chainage in starts[1:]), line.end_m]
    return [Chain(start, end, chainage) for (start, chainage), end in zip(starts, ends, strict=True)]


def in_miles(line: Line) -> bool:
    return line.posts == Line.Posts.MILES


def label(line: Line, metres: float) -> str:
    """Such as "K123+456.7". `parse_place` reads it back."""
    table = chains(line)
    chain = next((chain for chain in reversed(table) if chain.start_m <= metres), table[0])
    chainage = notation.rounded(chain.chainage + metres - chain.start_m, in_miles=in_miles(line))
    text = notation.written(chainage, in_miles=in_miles(line))
    places = _places(table, chainage)
    if len(places) < 2:
        return text
    return f"{text} ({1 + places.index(min(places, key=lambda place: abs(place - metres)))})"


def stretch_label(line: Line, start_m: float, end_m: float) -> str:
    first, last = label(line, start_m), label(line, end_m)
    return first if first == last else f"{first} – {last}"


def possible_places(line: Line, text: str) -> list[float]:
    """Every place on the line that the text can mean. Raises InputError if it is not a place at all."""
    chainages, occurrence = _read(line, text)
    table = chains(line)
    found = [_places(table, chainage) for chainage in chainages]
    if occurrence:
        found = [places[occurrence - 1 : occurrence] for places in found]
    return sorted(place for places in found for place in places)


def parse_place(line: Line, text: str) -> float:
    """Continuous metres. Raises InputError with the cause."""
    places = possible_places(line, text)
    if len(places) == 1:
        return places[0]
    words = {"text": text, "line": line.name}
    if places:
        words["places"] = _(" or ").join(label(line, place) for place in places)
        raise InputError(_("“%(text)s” could be more than one place on %(line)s. Write %(places)s.") % words)
    table, chainages = chains(line), _read(line, text)[0]
    for back, ahead in pairwise(table):
        if any(back.end_chainage + ROUNDING < chainage < ahead.chainage - ROUNDING for chainage in chainages):
            words["back"] = notation.written(back.end_chainage, in_miles=in_miles(line))
            words["ahead"] = notation.written(ahead.chainage, in_miles=in_miles(line))
            raise InputError(
                _("“%(text)s” does not exist on %(line)s: a short chain skips from %(back)s to %(ahead)s.") % words
            )
    words["stretch"] = stretch_label(line, line.start_m, line.end_m)
    raise InputError(_("“%(text)s” is not on %(line)s, which runs %(stretch)s.") % words)


def _read(line: Line, text: str) -> tuple[set[float], int | None]:
    found = _OCCURRENCE.fullmatch(unicodedata.normalize("NFKC", text).strip())
    chainages = notation.readings(found[1] if found else text, in_miles=in_miles(line))
    return chainages, int(found[2]) if found else None


def _places(table: list[Chain], chainage: float) -> list[float]:
    places: list[float] = []
    for chain in table:
        if chain.chainage - ROUNDING <= chainage <= chain.end_chainage + ROUNDING:
            place = round(min(max(chain.start_m + chainage - chain.chainage, chain.start_m), chain.end_m), 4)
            if not places or place > places[-1]:
                places.append(place)
    return places
