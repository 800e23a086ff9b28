"""Long lists, a page at a time."""

from typing import Any

from django.core.paginator import Page, Paginator
from django.http import HttpRequest
from rest_framework.pagination import CursorPagination


class NewestFirst(CursorPagination):
    """For the API. A cursor stays right while rows are added, and costs the same on any page."""

    ordering = "-pk"
    page_size = 100
    page_size_query_param = "limit"
    max_page_size = 1000


def page_of(request: HttpRequest, rows: Any, size: int = 50) -> Page:
    """For `layout/pager.html`."""
    return Paginator(rows, size).get_page(request.GET.get("page"))
