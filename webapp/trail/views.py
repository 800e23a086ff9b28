from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from webapp.accounts.access import needs
from webapp.accounts.models import Role
from webapp.layout.paging import page_of
from webapp.trail.filters import EntryFilter
from webapp.trail.models import Entry


@needs(Role.SUPERVISOR)
def trail(request: HttpRequest) -> HttpResponse:
    entries = EntryFilter(request.GET, Entry.objects.select_related("user").order_by("-pk"))
    return render(request, "trail/trail.html", {"form": entries.form, "page": page_of(request, entries.qs)})
