from datetime import timedelta

from django.http import HttpRequest, HttpResponse, HttpResponseBase
from django.shortcuts import render
from django.utils import timezone

from webapp.accounts.access import needs
from webapp.accounts.models import Role
from webapp.captures.models import Batch
from webapp.home.shifts import shift_at
from webapp.layout.paging import page_of
from webapp.rates.forms import PeriodForm
from webapp.reports.answers import as_file, find

SHIFTS_LISTED = 4


@needs(Role.VIEWER)
def reports(request: HttpRequest) -> HttpResponse:
    shifts = [shift_at(timezone.now())]
    while len(shifts) < SHIFTS_LISTED:
        shifts.append(shift_at(shifts[-1][0] - timedelta(seconds=1)))
    batches = Batch.objects.exclude(kind=Batch.Kind.TEACHING).select_related("train", "track__line")
    form = PeriodForm({})
    form.full_clean()
    context = {"shifts": shifts, "form": form, "page": page_of(request, batches.order_by("-taken_at", "-pk"), 25)}
    return render(request, "reports/reports.html", context)


@needs(Role.VIEWER)
def report(request: HttpRequest, kind: str, pk: int | None = None) -> HttpResponseBase:
    found = find(kind, request.GET, pk)
    if suffix := request.GET.get("as"):
        return as_file(found, suffix, request.GET.get("table"))
    return render(request, "reports/report.html", {"report": found})
