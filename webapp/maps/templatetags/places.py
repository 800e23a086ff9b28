"""`{% load places %}`: `{{ alarm|place }}`, `{{ alarm|place_url }}` and `{{ metres|chainage:line }}`."""

from django import template

from webapp.lines.chainage import label
from webapp.lines.models import Line
from webapp.maps.places import place, place_on_car, place_url

register = template.Library()
register.filter("place", place)
register.filter("place_on_car", place_on_car)
register.filter("place_url", place_url)


@register.filter
def chainage(metres: float | None, line: Line) -> str:
    return "" if metres is None else label(line, metres)
