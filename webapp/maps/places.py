"""Where a capture, alarm or defect is, in words and on a map."""

from collections.abc import Sequence
from typing import TYPE_CHECKING
from urllib.parse import urlencode

from django.db.models import Model, QuerySet
from django.utils.translation import gettext as _

from webapp.captures.models import Capture
from webapp.fleet.models import End, Side
from webapp.lines.chainage import label, stretch_label
from webapp.lines.models import Track
from webapp.scenarios.models import Camera

if TYPE_CHECKING:
    from webapp.defects.models import Defect
    from webapp.triage.models import Alarm

    Placed = Capture | Alarm | Defect

POINT = 2.0  # metres: anything shorter is named by its middle


def with_places[Row: Model](rows: QuerySet[Row], capture: str = "") -> QuerySet[Row]:
    """Loads what `place` reads. `capture` is the rows' path to their capture: "capture" for alarms and defects."""
    path = f"{capture}__" if capture else ""
    related = (f"{path}{name}" for name in ("car", "camera__scenario", "batch__track__line"))
    return rows.select_related(*related).prefetch_related(f"{path}batch__track__line__breaks")


def place_on_car(capture: Capture) -> str:
    """Such as "A end · Left · Bogie side"."""
    # Not `get_view_display`, which translates every choice each time, for every row of a list.
    view = capture.camera and Camera.View(capture.camera.view).label
    return _joined([capture.end and End(capture.end).label, capture.side and Side(capture.side).label, view])


def place(thing: Placed) -> str:
    """Such as "Car 0101 · A end · Left · Bogie side" or "North line · Up · K12+300"."""
    capture = _capture(thing)
    words = []
    if _on_car(thing):
        words += [_("Car %(number)s") % {"number": capture.car}, place_on_car(capture)]
    if (track := capture.batch.track) and (span := _span(thing)):
        low, high = span
        words += [
            str(track),
            label(track.line, (low + high) / 2) if high - low < POINT else stretch_label(track.line, low, high),
        ]
    return _joined(words) or _joined([_("No car or place"), place_on_car(capture)])


def place_url(thing: Placed) -> str:
    """The map that shows it, or its batch if it has no place."""
    capture = _capture(thing)
    if (track := capture.batch.track) and (span := _span(thing)):
        return line_url(track, *span)
    if capture.car and _on_car(thing):
        return f"{capture.car.get_absolute_url()}?pass={capture.batch_id}"
    return capture.batch.get_absolute_url()


def line_url(track: Track, start_m: float, end_m: float, **choices: int) -> str:
    """The kilometre map of a stretch, with some line to either side. `run` shows one run alone."""
    query = {"track": track.pk, **window_around(start_m, end_m), **choices}
    return f"{track.line.get_absolute_url()}?{urlencode(query)}"


def window_around(start_m: float, end_m: float) -> dict[str, float]:
    low, high = sorted((start_m, end_m))
    margin = max(6, (high - low) / 20)
    return {"start": round(low - margin, 1), "end": round(high + margin, 1)}


def _capture(thing: Placed) -> Capture:
    return thing if isinstance(thing, Capture) else thing.capture


def _on_car(thing: Placed) -> bool:
    seen_by = thing.camera if isinstance(thing, Capture) else thing
    return _capture(thing).car_id is not None and not (seen_by and seen_by.scenario.on_track)


def _span(thing: Placed) -> tuple[float, float] | None:
    for source in (thing, _capture(thing)):
        if ends := [end for end in (source.start_m, source.end_m) if end is not None]:
            return min(ends), max(ends)
    return None


def _joined(words: Sequence[object]) -> str:
    return " · ".join(str(word) for word in words if word)
