"""The answers that the pages and the API both give for a picture, a clip, an overlay or an original."""

import tempfile
from pathlib import Path, PurePosixPath
from typing import Any

import cv2
import numpy as np
from django.core.files.storage import default_storage
from django.http import FileResponse, Http404, HttpResponse
from django.shortcuts import get_object_or_404
from django.utils.cache import patch_cache_control
from django.utils.translation import gettext as _
from rest_framework import serializers

from inspection import video
from inspection.errors import InputError
from webapp.captures.models import Capture
from webapp.inspections.models import Overlay
from webapp.pictures.rendering import render
from webapp.storage import local_path

LONGEST_CLIP = 12.0  # seconds
_EDGE = r"-?\d{1,6}(\.\d{1,20})?"


class BoxField(serializers.RegexField):
    def __init__(self, **options: Any) -> None:
        super().__init__(rf"^{_EDGE}(,{_EDGE}){{3}}$", required=False, **options)

    def run_validation(self, data: Any = serializers.empty) -> Any:
        return tuple(map(float, super().run_validation(data).split(",")))


class PictureQuery(serializers.Serializer):
    side = serializers.IntegerField(required=False, min_value=16, max_value=4096, help_text="The longer side, at most.")
    time = serializers.FloatField(required=False, min_value=0, max_value=1e6, help_text="Seconds into a video.")
    box = BoxField(help_text="left,top,right,bottom: a close-up with this box drawn.")
    window = BoxField(help_text="left,top,right,bottom: only this part.")


class ClipQuery(serializers.Serializer):
    start = serializers.FloatField(min_value=0, max_value=1e6)
    end = serializers.FloatField(min_value=0, max_value=1e6, help_text=f"At most {LONGEST_CLIP:g} s after the start.")


def _asked(query: serializers.Serializer) -> dict[str, Any]:
    if not query.is_valid():
        raise InputError("; ".join(f"{name}: {errors[0]}" for name, errors in query.errors.items()))
    return query.validated_data


def _capture(pk: int) -> Capture:
    return get_object_or_404(Capture.objects.select_related("original"), pk=pk)


def _unchanging(content: bytes, kind: str) -> HttpResponse:
    response = HttpResponse(content, content_type=kind)
    patch_cache_control(response, private=True, max_age=12 * 3600, immutable=True)
    return response


def picture(pk: int, query: Any) -> HttpResponse:
    """Raises `images.Unreadable` or FileNotFoundError, as `clip` does."""
    return _unchanging(render(_capture(pk), **_asked(PictureQuery(data=query))), "image/jpeg")


def clip(pk: int, query: Any) -> HttpResponse:
    original, asked = _capture(pk).original, _asked(ClipQuery(data=query))
    if not original.is_video:
        raise Http404
    if not 0 < asked["end"] - asked["start"] <= LONGEST_CLIP + 0.01:
        raise InputError(_("A clip ends after its start, and lasts at most %(most)g s.") % {"most": LONGEST_CLIP})
    with local_path(original.file_name) as path, tempfile.TemporaryDirectory() as folder:
        video.write_clip(path, (asked["start"], asked["end"]), out := Path(folder, "clip.mp4"))
        return _unchanging(out.read_bytes(), "video/mp4")


def overlay(inspection: int, kind: str) -> HttpResponse:
    if kind not in Overlay.Kind.values:
        raise Http404
    content = bytes(get_object_or_404(Overlay, inspection=inspection, kind=kind).content)
    if kind == Overlay.Kind.RECONSTRUCTION:
        return _unchanging(content, "image/jpeg")
    # Clear at the model's floor, so that only what scores is tinted.
    levels = cv2.imdecode(np.frombuffer(content, np.uint8), cv2.IMREAD_GRAYSCALE)
    assert levels is not None
    colours = cv2.applyColorMap((levels * 0.65 + 85).astype(np.uint8), cv2.COLORMAP_INFERNO)
    opacity = np.minimum(levels * 1.2, 165).astype(np.uint8)
    return _unchanging(cv2.imencode(".png", np.dstack([colours, opacity]))[1].tobytes(), "image/png")


def original(pk: int) -> FileResponse:
    capture = _capture(pk)
    try:
        content = default_storage.open(capture.original.file_name)
    except FileNotFoundError:
        raise Http404(_("The file is no longer kept.")) from None
    name = PurePosixPath(capture.name).name
    return FileResponse(content, as_attachment=True, filename=name, content_type="application/octet-stream")
