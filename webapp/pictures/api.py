from typing import Any

from django.http import Http404, HttpResponseBase
from django.urls import path
from django.utils.translation import gettext as _
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema
from rest_framework.renderers import BaseRenderer, JSONRenderer
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from webapp.pictures import responses


class FileView(APIView):
    def perform_content_negotiation(self, request: Request, force: bool = False) -> tuple[BaseRenderer, str]:
        """The file has one type whatever the client accepts, and errors are JSON."""
        return JSONRenderer(), JSONRenderer.media_type

    def handle_exception(self, exc: Exception) -> Response:
        gone = isinstance(exc, FileNotFoundError)
        return super().handle_exception(Http404(_("The file is no longer kept.")) if gone else exc)


def _file(*kinds: str, **options: Any) -> Any:
    return extend_schema(responses={(200, kind): OpenApiTypes.BINARY for kind in kinds}, **options)


class Picture(FileView):
    @_file("image/jpeg", parameters=[responses.PictureQuery])
    def get(self, request: Request, pk: int) -> HttpResponseBase:
        """The upright picture, or a video's frame, as the model read it."""
        return responses.picture(pk, request.query_params)


class Clip(FileView):
    @_file("video/mp4", parameters=[responses.ClipQuery])
    def get(self, request: Request, pk: int) -> HttpResponseBase:
        """A few seconds of a video."""
        return responses.clip(pk, request.query_params)


class OriginalFile(FileView):
    @_file("application/octet-stream")
    def get(self, request: Request, pk: int) -> HttpResponseBase:
        """The bytes that were uploaded."""
        return responses.original(pk)


class OverlayFile(FileView):
    @_file("image/png", "image/jpeg")
    def get(self, request: Request, pk: int, kind: str) -> HttpResponseBase:
        """`heat` or `reconstruction`, covering the whole picture."""
        return responses.overlay(pk, kind)


urlpatterns = [
    path("captures/<int:pk>/picture/", Picture.as_view(), name="capture-picture"),
    path("captures/<int:pk>/clip/", Clip.as_view(), name="capture-clip"),
    path("captures/<int:pk>/original/", OriginalFile.as_view(), name="capture-original"),
    path("inspections/<int:pk>/overlays/<slug:kind>/", OverlayFile.as_view(), name="inspection-overlay"),
]
