"""What the viewer is given to show."""

from typing import Any

from django.urls import reverse

from webapp.captures.models import Capture
from webapp.inspections.models import Overlay
from webapp.pictures.links import picture_url

SIDE = 1600  # of the first picture; the viewer asks for the original's pixels as it zooms in


def source_of(capture: Capture, time: float | None = None) -> dict[str, Any]:
    """The picture, or a video's frame, and nothing that the model said about it."""
    original = capture.original
    return {
        "picture": picture_url(capture.pk, SIDE, time=time),
        "size": [original.width or 640, original.height or 480],
    }


def overlays_of(inspection: int) -> dict[str, str]:
    """The address of each overlay that the inspection has, by kind."""
    kinds = Overlay.objects.filter(inspection=inspection).values_list("kind", flat=True)
    return {kind: reverse("pictures:overlay", args=[inspection, kind]) for kind in kinds}
