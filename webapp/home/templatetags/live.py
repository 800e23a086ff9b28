from zlib import crc32

from django import template
from django.utils.html import format_html
from django.utils.safestring import SafeString

register = template.Library()


@register.simple_block_tag
def live(content: SafeString, url: str, seconds: int = 3) -> SafeString:
    """`url` answers with `home.live.live_part`."""
    return format_html(
        '<div class="stack" hx-get="{}{}shown={}" hx-trigger="every {}s" hx-swap="outerHTML">{}</div>',
        url,
        "&" if "?" in url else "?",
        crc32(content.encode()),
        seconds,
        content,
    )
