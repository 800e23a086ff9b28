from django.http import FileResponse, Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.templatetags.static import static

from inspection.images import Unreadable
from webapp.accounts.access import needs
from webapp.accounts.models import Role
from webapp.pictures import responses


@needs(Role.VIEWER)
def picture(request: HttpRequest, pk: int) -> HttpResponse:
    try:
        return responses.picture(pk, request.GET)
    except Unreadable, FileNotFoundError:
        return redirect(static("unreadable.svg"))


@needs(Role.VIEWER)
def clip(request: HttpRequest, pk: int) -> HttpResponse:
    try:
        return responses.clip(pk, request.GET)
    except FileNotFoundError:
        raise Http404 from None


@needs(Role.VIEWER)
def overlay(request: HttpRequest, pk: int, kind: str) -> HttpResponse:
    return responses.overlay(pk, kind)


@needs(Role.VIEWER)
def original(request: HttpRequest, pk: int) -> FileResponse:
    return responses.original(pk)
