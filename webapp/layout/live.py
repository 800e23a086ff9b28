"""Parts of a page that keep themselves up to date. They are replaced only when they change, so focus stays put."""

from typing import Any
from zlib import crc32

from django.http import HttpRequest, HttpResponse
from django.template.loader import render_to_string
from django.utils.html import format_html
from django.utils.safestring import SafeString


def live_part(request: HttpRequest, template: str, context: dict[str, Any]) -> HttpResponse:
    """Answers the polling of a template that is one `{% live %}` block."""
    html = render_to_string(template, context, request)
    return HttpResponse(status=204) if f'shown={request.GET.get("shown")}"' in html else HttpResponse(html)


def live(content: SafeString, url: str, seconds: int = 3) -> SafeString:
    """The `{% live url %}` block. `url` answers with `live_part`."""
    return format_html(
        '<div class="stack" hx-get="{}{}shown={}" hx-trigger="every {}s" hx-swap="outerHTML">{}</div>',
        url,
        "&" if "?" in url else "?",
        crc32(content.encode()),
        seconds,
        content,
    )
