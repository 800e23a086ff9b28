"""Parts of a page that keep themselves up to date. They are replaced only when they change, so focus stays put."""

from typing import Any

from django.http import HttpRequest, HttpResponse
from django.template.loader import render_to_string


def live_part(request: HttpRequest, template: str, context: dict[str, Any]) -> HttpResponse:
    """Answers the polling of a template that is one `{% live %}` block."""
    html = render_to_string(template, context, request)
    return HttpResponse(status=204) if f'shown={request.GET.get("shown")}"' in html else HttpResponse(html)
