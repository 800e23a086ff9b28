"""Class names as people read them. A depot's own names are shown as it wrote them."""

from django.utils.translation import gettext_lazy as _

from inspection.labels.classes import PART, class_key

_NAMES = {
    "foreign object": _("Foreign object"),
    "normal": _("Normal"),
    "missing": _("Missing"),
    "broken": _("Broken"),
    "displaced": _("Displaced"),
    "damaged": _("Damaged"),
    "unusual": _("Unusual"),
    "other": _("Other"),
    "moving": _("Area that moves"),
    "moving part": _("Moving part"),
    "harmless change": _("Harmless change"),
    "abnormal": _("Abnormal"),
    "dirt": _("Dirt"),
    "water": _("Water"),
    "arcing": _("Arcing"),
    "head lost": _("Head lost"),
    "expected, not found": _("Expected, not found"),
}


def label_name(label: str) -> str:
    return str(_NAMES.get(class_key(label), label.removeprefix(PART)))
