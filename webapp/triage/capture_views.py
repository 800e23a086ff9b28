"""Any capture, alarmed or not: to look at, pass as clean, or mark with a fault that the model missed."""

from django import forms
from django.contrib import messages
from django.db.models import Max, Min, Q
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils.translation import gettext as _
from django.views.decorators.http import require_POST

from webapp.accounts.access import needs, user_of
from webapp.accounts.models import Role
from webapp.captures.models import Capture
from webapp.captures.reasons import Reason
from webapp.defects.severity import fault_classes
from webapp.maps.places import with_places
from webapp.triage import verdicts
from webapp.triage.evidence import capture_source
from webapp.triage.models import Alarm, Verdict
from webapp.triage.serializers import BY_HAND

MOST_LISTED = 50


class TimeForm(forms.Form):
    time = forms.FloatField(min_value=0)


@needs(Role.VIEWER)
def capture(request: HttpRequest, pk: int) -> HttpResponse:
    shown = get_object_or_404(with_places(Capture.objects.select_related("original", "inspection")), pk=pk)
    asked, time = TimeForm(request.GET), None
    if (duration := shown.original.duration) is not None:
        time = min(asked.cleaned_data["time"], duration) if asked.is_valid() else 0.0
    # Both at once, so that the batch's index is used; a search by id alone can read every later batch.
    neighbours = shown.batch.captures.aggregate(
        previous=Max("pk", filter=Q(pk__lt=pk)), next=Min("pk", filter=Q(pk__gt=pk))
    )
    gaps = shown.inspection.gaps if shown.inspection else []
    context = {
        "capture": shown,
        "time": time,
        "frame_seconds": 1 / (shown.original.frame_rate or 25),
        "source": shown.original.width and not shown.original.removed_at and capture_source(shown, time),
        "alarms": list(
            Alarm.objects.seen_on(shown)
            .distinct_events()
            .select_related("finding")
            .order_by("start_s", "-score")[:MOST_LISTED]
        ),
        "history": list(shown.verdicts.select_related("by", "replaced_by").order_by("-pk")[:MOST_LISTED])[::-1],
        "inspections": shown.inspections.exclude(finished_at=None)
        .select_related("model__scenario", "threshold")
        .order_by("-pk"),
        "gaps": [(start, end, Reason(reason).label) for start, end, reason in gaps[:MOST_LISTED]],
        **neighbours,
        "classes": fault_classes(shown.camera.scenario) if shown.camera else [],
        "sources": BY_HAND,
    }
    return render(request, "triage/capture.html", context)


@needs(Role.INSPECTOR)
@require_POST
def clean(request: HttpRequest, pk: int) -> HttpResponse:
    passed = get_object_or_404(Capture, pk=pk)
    verdicts.pass_clean(passed, user_of(request), Verdict.Source.BROWSING)
    messages.success(request, _("Passed as clean."))
    return redirect(passed)


@needs(Role.INSPECTOR)
@require_POST
def undo(request: HttpRequest, pk: int) -> HttpResponse:
    verdict = get_object_or_404(Verdict, pk=pk)
    verdicts.undo(verdict, user_of(request))
    messages.success(request, _("The verdict is undone."))
    return redirect(verdict.capture)
