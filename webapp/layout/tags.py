"""Template tags that every template has without loading them."""

import re
from functools import cache
from typing import Any

from django import template
from django.conf import settings
from django.utils.html import format_html
from django.utils.safestring import SafeString, mark_safe

from webapp.layout.live import live
from webapp.pictures.links import picture_url
from webapp.scenarios.labels import label_name

register = template.Library()
register.filter("label_name", label_name)
register.simple_tag(picture_url)
register.simple_block_tag(live)

# Colour never stands alone: each tone has its own shape.
_TONE_ICONS = {
    "fault": "alert-octagon",
    "alarm": "alert-triangle",
    "clear": "circle-check",
    "unknown": "eye-off",
    "busy": "clock",
    "plain": "point",
}


@cache
def _drawing(name: str) -> str:
    svg = (settings.BASE_DIR / "webapp" / "static" / "vendor" / "tabler-icons" / f"{name}.svg").read_text()
    return "".join(re.findall(r"<path[^>]*>", svg))


@register.simple_tag
def icon(name: str) -> SafeString:
    return mark_safe(f'<svg class="icon" viewBox="0 0 24 24" aria-hidden="true">{_drawing(name)}</svg>')


@register.simple_tag
def badge(tone: str, text: Any) -> SafeString:
    return format_html('<span class="badge {}">{}{}</span>', tone, icon(_TONE_ICONS[tone]), text)


@register.filter
def score(value: float | None) -> str:
    return "–" if value is None else f"{value:.3f}" if abs(value) < 10 else f"{value:.1f}"
