from collections.abc import Callable

from django.conf import settings
from django.http import HttpRequest, HttpResponse
from django.shortcuts import resolve_url
from django_htmx.http import HttpResponseClientRefresh

type Handler = Callable[[HttpRequest], HttpResponse]


def whole_page_sign_in(get_response: Handler) -> Handler:
    """When a session ends under a live panel, the page goes to the sign-in form; the form is not put in the panel."""

    def middleware(request: HttpRequest) -> HttpResponse:
        response = get_response(request)
        if "HX-Request" in request.headers and response.get("Location", "").startswith(resolve_url(settings.LOGIN_URL)):
            return HttpResponseClientRefresh()
        return response

    return middleware
