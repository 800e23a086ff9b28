"""A rule refuses by raising `Refused`; pages and the API both turn that into a message for the user."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from django.contrib import messages
from django.forms import BaseForm
from django.http import HttpRequest, HttpResponse, HttpResponseRedirect, JsonResponse
from django.utils.deprecation import MiddlewareMixin
from django.utils.http import url_has_allowed_host_and_scheme
from django_htmx.http import HttpResponseClientRefresh
from rest_framework.response import Response

from inspection.errors import InputError


class Refused(InputError):
    """The request is understood, but the depot's rules or present state do not allow it."""


@contextmanager
def refusal_shown(form: BaseForm, field: str | None = None) -> Iterator[None]:
    """Puts the reason on the form, so that the page can be shown again with what was typed."""
    try:
        yield
    except InputError as error:
        form.add_error(field, str(error))


def _status(error: InputError) -> int:
    return 409 if isinstance(error, Refused) else 400


def api_exception_handler(error: Exception, context: dict[str, Any]) -> Response | None:
    # Importing the views module loads the authentication classes, and so the models.
    from rest_framework.views import exception_handler

    if isinstance(error, InputError):
        return Response({"detail": str(error)}, status=_status(error))
    return exception_handler(error, context)


class RefusalMiddleware(MiddlewareMixin):
    """Sends the user back to the page they acted on, with the reason."""

    def process_exception(self, request: HttpRequest, error: Exception) -> HttpResponse | None:
        if not isinstance(error, InputError):
            return None
        if request.method == "GET" or not request.accepts("text/html"):
            return JsonResponse({"detail": str(error)}, status=_status(error))
        messages.error(request, str(error))
        if request.headers.get("HX-Request"):
            return HttpResponseClientRefresh()
        back = request.headers.get("Referer", "")
        return HttpResponseRedirect(back if url_has_allowed_host_and_scheme(back, request.get_host()) else "/")
