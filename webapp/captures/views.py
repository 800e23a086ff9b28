"""The lists of batches and captures, and the batch's own page."""

from typing import Any

from django.contrib import messages
from django.db.models import BooleanField, ExpressionWrapper, Q
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils import timezone
from django.utils.translation import gettext as _
from django.utils.translation import gettext_noop, ngettext
from django.views.decorators.http import require_POST
from django_htmx.http import HttpResponseClientRefresh

from webapp.accounts.access import needs, user_of
from webapp.accounts.models import Role
from webapp.captures import reviewing
from webapp.captures.filters import BatchFilter, CaptureFilter
from webapp.captures.forms import ReviewForm
from webapp.captures.grid import window_of, with_alarm_states
from webapp.captures.models import Batch
from webapp.captures.progress import progress_of
from webapp.captures.runs import arcs_of, bad_stretches
from webapp.intake.receiving import complete
from webapp.intake.troubles import problems_of
from webapp.layout.forms import posted
from webapp.layout.live import live_part
from webapp.layout.paging import page_of
from webapp.maps.places import line_url
from webapp.trail.models import record
from webapp.triage.models import UNSETTLED, AlarmState

TILES = 8


@needs(Role.VIEWER)
def batches(request: HttpRequest) -> HttpResponse:
    chosen = BatchFilter(request.GET, Batch.objects.select_related("train", "track__line", "owner"))
    page = page_of(request, chosen.qs.order_by("-taken_at", "-pk"), 30)
    counted = progress_of(page)
    context = {"filter": chosen, "page": page, "rows": [counted[batch.pk] for batch in page], "now": timezone.now()}
    return render(request, "captures/batches.html", context)


@needs(Role.VIEWER)
def captures(request: HttpRequest) -> HttpResponse:
    chosen = CaptureFilter(request.GET)
    context = {"filter": chosen, "window": window_of(request, chosen), "said": chosen.form.cleaned_data}
    return render(request, "captures/captures.html", context)


def _batch(pk: int) -> Batch:
    return get_object_or_404(Batch.objects.select_related("train", "track__line", "owner", "created_by"), pk=pk)


def _progress(batch: Batch) -> dict[str, Any]:
    progress = progress_of([batch])[batch.pk]
    shown = batch.alarms.distinct_events().exclude(state=AlarmState.DISMISSED)
    settled = ~Q(state__in=UNSETTLED)
    return {
        "batch": batch,
        "progress": progress,
        "problems": problems_of(batch, 3),
        "untaught": {camera.scenario for camera, counts in progress.cameras if counts.without_model},
        "alarms": shown.with_places()
        .alias(settled=ExpressionWrapper(settled, BooleanField()))
        .order_by("settled", "-severity", "-stops_once_confirmed", "-score", "pk")[:TILES],
        "arcs": (arcs := arcs_of(batch)),
        "arc_percent": arcs and 100 * (arcs.rate or 0),
        "stretches": bad_stretches(batch)[:10] if batch.track else [],
        "pictures": with_alarm_states(batch.captures.order_by("pk"))[:TILES],
    }


@needs(Role.VIEWER, to_change=Role.INSPECTOR)
def batch(request: HttpRequest, pk: int) -> HttpResponse:
    form = ReviewForm(posted(request), instance=_batch(pk))
    shown = _batch(pk)
    if form.is_valid():
        reviewing.amend(shown, user_of(request), **form.cleaned_data)
        messages.success(request, _("Saved."))
        return redirect(shown)
    context: dict[str, Any] = _progress(shown) | {"form": form, "now": timezone.now()}
    if shown.track and (extent := context["progress"].coverage.extent):
        context["line_url"] = line_url(shown.track, *extent)
    return render(request, "captures/batch.html", context)


@needs(Role.VIEWER)
def progress(request: HttpRequest, pk: int) -> HttpResponse:
    return live_part(request, "captures/progress.html", _progress(_batch(pk)))


@needs(Role.INSPECTOR)
@require_POST
def again(request: HttpRequest, pk: int) -> HttpResponse:
    queued = reviewing.reinspect(batch := _batch(pk), user_of(request), everything="everything" in request.POST)
    messages.success(request, ngettext("%d capture is queued.", "%d captures are queued.", queued) % queued)
    return redirect(batch)


@needs(Role.INSPECTOR)
@require_POST
def close(request: HttpRequest, pk: int) -> HttpResponse:
    """For an upload whose sender will not come back."""
    complete(batch := _batch(pk))
    record(user_of(request), gettext_noop("Closed an upload"), batch)
    return HttpResponseClientRefresh()
