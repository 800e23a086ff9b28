"""Geometry for the trend charts, in percentages of the plot so that text and dots keep their size."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import date
from typing import Any

from django.utils.formats import date_format

from webapp.rates.intervals import Rate
from webapp.rates.wording import counts, headline, interval, percent

MOST_DATES = 6  # along the bottom of a chart


def across(share: float) -> str:
    return f"{100 * min(max(share, 0), 1):.2f}%"


def round_top(highest: float) -> float:
    """The next of 1, 2, 4, 6, 10... so that half of it is round too."""
    if highest <= 0:
        return 1
    unit = 10 ** math.floor(math.log10(highest))
    return next(step * unit for step in (1, 2, 4, 6, 10) if step * unit >= highest * (1 - 1e-9))


@dataclass(frozen=True)
class Reading:
    """One step of a trend. With neither a value nor a range, it is drawn as unknown."""

    text: str
    value: float | None = None
    span: tuple[float, float] | None = None

    @classmethod
    def of(cls, rate: Rate) -> Reading:
        text = " · ".join(filter(None, [headline(rate), counts(rate), interval(rate)]))
        return cls(text, rate.value, (rate.low, rate.high)) if rate.known else cls(text)


def trend(
    steps: Sequence[tuple[date, Reading | None, str]],
    tick: Callable[[float], str] = percent,
    dates: str = "MONTH_DAY_FORMAT",
) -> dict[str, Any]:
    """Each step has its first day, its reading (None: nothing came in) and the address of its pictures."""
    readings = [reading for _, reading, _ in steps if reading]
    # An interval that reaches 100% says only "no upper bound", and would flatten all the others.
    ends = [end for each in readings for end in each.span or () if end < 1]
    top = round_top(max([*ends, *(each.value or 0 for each in readings)], default=0))
    every = math.ceil(len(steps) / MOST_DATES)
    marks = []
    for index, (start, reading, url) in enumerate(steps):
        mark: dict[str, Any] = {
            "x": across((index + 0.5) / len(steps)),
            "left": across(index / len(steps)),
            "date": date_format(start, dates),
            "dated": (len(steps) - 1 - index) % every == 0,
            "reading": reading,
            "url": url,
        }
        if reading and reading.value is not None:
            mark["y"] = across(1 - reading.value / top)
        if reading and reading.span:
            mark["low"], mark["high"] = (across(1 - end / top) for end in reading.span)
        marks.append(mark)
    ticks = [(across(1 - share), tick(share * top)) for share in (0, 0.5, 1)]
    return {"marks": marks, "ticks": ticks, "width": across(1 / len(steps))}
