"""`{% load places %}`: `{{ alarm|place }}`, `{{ alarm|place_url }}` and `{{ metres|chainage:line }}`."""

from django import template

from webapp.captures.models import Batch
from webapp.lines.chainage import label
from webapp.lines.models import Line
from webapp.maps.places import line_url, place, place_on_car, place_url

register = template.Library()
register.filter("place", place)
register.filter("place_on_car", place_on_car)
register.filter("place_url", place_url)


@register.filter
def chainage(metres: float | None, line: Line) -> str:
    return "" if metres is None else label(line, metres)


@register.simple_tag
def stretch_url(run: Batch, start_m: float, end_m: float) -> str:
    return line_url(run.track, start_m, end_m, run=run.pk) if run.track else run.get_absolute_url()
