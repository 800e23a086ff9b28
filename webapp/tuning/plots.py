"""Geometry for the histogram and the curve, in percentages of the plot."""

import math
from typing import Any

from webapp.rates.charts import across, round_top
from webapp.rates.estimators import Estimate
from webapp.rates.wording import percent
from webapp.tuning.history import Dial
from webapp.tuning.previews import BINS, Preview

AXIS = 0.6  # of the histogram's height: normal captures stand on it, and faulty ones hang from it
LEAST_FALSE_ALARMS = 1e-4  # the left edge of the curve's logarithmic axis


def histogram(preview: Preview) -> dict[str, Any]:
    """Heights go by the square root, so that one fault still shows beside thousands of normal captures."""
    counts = preview.histogram
    upper = [normal + unverified for normal, unverified in zip(counts.normal, counts.unverified, strict=True)]

    def height(count: int, among: list[int], room: float) -> float:
        return max(room * math.sqrt(count / max(among[1:])), 0.015) if count else 0

    bars = []
    for index in range(1, BINS + 1):
        whole, seen = (height(count, upper, AXIS) for count in (upper[index], counts.normal[index]))
        hanging = height(counts.faulty[index], counts.faulty, 0.97 - AXIS)
        for kind, top, size in (
            ("unverified", AXIS - whole, whole),
            ("normal", AXIS - seen, seen),
            ("faulty", AXIS, hanging),
        ):
            if size:
                place = {"x": across((index - 0.93) / BINS), "y": across(top), "height": across(size)}
                bars.append({"kind": kind, "count": getattr(counts, kind)[index], **place})
    low, high = counts.edges[0], counts.edges[-1]
    step = round_top((high - low) / 9)
    ticks = [step * number for number in range(math.ceil(low / step), math.floor(high / step) + 1)]
    return {
        "bars": bars,
        "width": across(0.86 / BINS),
        "axis": across(AXIS),
        "ticks": [(across((tick - low) / (high - low or 1)), f"{tick:.3g}") for tick in ticks],
        "now": across((preview.version.rule.value - low) / (high - low or 1)),
        "totals": {kind: sum(getattr(counts, kind)) for kind in ("normal", "faulty", "unverified")},
        "under": {"others": upper[0], "faulty": counts.faulty[0]},
        "held_out": counts.held_out,
    }


def curve(preview: Preview) -> dict[str, Any] | None:
    """Misses against false alarms. None until some fault is known."""
    if not preview.history.faults:
        return None
    captures = preview.history.captures
    least = min(max(10 ** math.floor(math.log10(1 / captures)), LEAST_FALSE_ALARMS), 0.01)

    def place(dial: Dial, value: float, found: Estimate) -> tuple[float, float, float]:
        """Where no figure can be given, the line follows what is known: every other alarm false, no other miss."""
        false = found.false_alarm.value
        if false is None:
            false = max(dial.alarmed(value) - found.caught.least, 0) / max(captures - found.miss.of, 1)
        miss = found.miss.count / found.miss.of if found.miss.value is None else found.miss.value
        return 1 - math.log(min(max(false, least), 1)) / math.log(least), miss, found.miss.high

    points = [place(preview.dial, *each) for each in zip(preview.stops, preview.curve, strict=True)]
    top = min(round_top(max(high for _x, _miss, high in points)), 1)
    lows = [(x, found.miss.low) for (x, _miss, _high), found in zip(points, preview.curve, strict=True)]

    def path(pairs: Any) -> str:
        return " ".join(f"{100 * x:.2f},{100 - 100 * y / top:.2f}" for x, y in pairs)

    def dot(dial: Dial, value: float) -> dict[str, str]:
        x, miss, _high = place(dial, value, dial.estimate(value))
        return {"x": across(x), "y": across(1 - miss / top)}

    decades = round(-math.log10(least))
    return {
        "line": path((x, miss) for x, miss, _high in points),
        "band": path([*((x, high) for x, _miss, high in points), *reversed(lows)]),
        "tried": dot(preview.dial, preview.rule.value),
        "now": dot(Dial(preview.history, preview.version.rule.per_label), preview.version.rule.value),
        "left": [(across(1 - share), percent(share * top)) for share in (0, 0.5, 1)],
        "below": [(across(step / decades), f"{100 * least * 10**step:g}%") for step in range(decades + 1)],
    }
