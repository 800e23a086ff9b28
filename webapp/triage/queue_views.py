"""The queue as a list, and as a gallery of look-alikes."""

from typing import Any

from django.contrib import messages
from django.db.models import Count, Q
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils.translation import gettext as _
from django.utils.translation import ngettext

from inspection.errors import InputError
from webapp.accounts.access import needs, user_of
from webapp.accounts.models import Role
from webapp.defects.models import Severity
from webapp.layout.filters import OVERDUE, chips, filtered
from webapp.layout.live import live_part
from webapp.layout.paging import page_of
from webapp.scenarios.models import scenario_name
from webapp.triage import bulk, likeness
from webapp.triage.filters import WAITING, AlarmFilter
from webapp.triage.models import UNSETTLED, Alarm, AlarmQuerySet, BulkDismissal, Harmless
from webapp.triage.serializers import BulkDismissalSerializer


def _queue(request: HttpRequest) -> tuple[AlarmQuerySet, dict[str, Any]]:
    filters, alarms = filtered(AlarmFilter, request, Alarm.objects.distinct_events(), state=WAITING)
    return alarms, {"filters": filters.form, "chips": chips(filters, request)}


@needs(Role.VIEWER)
def queue(request: HttpRequest) -> HttpResponse:
    alarms, context = _queue(request)
    waiting = context["filters"].cleaned_data.get("state") in (WAITING, OVERDUE, *UNSETTLED)
    page = page_of(
        request, (alarms.urgent_first() if waiting else alarms.order_by("-pk")).values_list("pk", flat=True), 48
    )
    context |= {"page": page, "alarms": Alarm.objects.loaded(page), "waiting": waiting}
    if waiting:
        counts = {"count": Count("pk"), "critical": Count("pk", filter=Q(severity=Severity.STOP))}
        by_scenario = alarms.values("scenario", "scenario__name").annotate(**counts).order_by("scenario")
        context["scenarios"] = [each | {"name": scenario_name(each["scenario__name"])} for each in by_scenario]
    if "shown" in request.GET:
        return live_part(request, "triage/queue_alarms.html", context)
    return render(request, "triage/queue.html", context)


@needs(Role.VIEWER, to_change=Role.INSPECTOR)
def gallery(request: HttpRequest) -> HttpResponse:
    if request.method == "POST":
        asked = BulkDismissalSerializer(data=request.POST)
        if not asked.is_valid():
            raise InputError(_("Choose the alarms to dismiss, and a reason."))
        return redirect(bulk.dismiss_together(by=user_of(request), **asked.validated_data))
    alarms, context = _queue(request)
    groups, alone, not_compared = likeness.gallery(alarms, user_of(request))
    eligible = bulk.dismissable(alarms, user_of(request)).count()
    context |= {
        "groups": groups,
        "alone": Alarm.objects.loaded(alarm.pk for alarm in alone),
        "not_compared": not_compared,
        "reasons": Harmless.choices,
    }
    context |= {"left_out": alarms.unsettled().count() - eligible, "beyond": max(eligible - likeness.SHOWN, 0)}
    context["recent"] = BulkDismissal.objects.select_related("by").order_by("-pk")[:5]
    return render(request, "triage/gallery.html", context)


@needs(Role.VIEWER, to_change=Role.INSPECTOR)
def dismissal(request: HttpRequest, pk: int) -> HttpResponse:
    made = get_object_or_404(BulkDismissal.objects.select_related("by"), pk=pk)
    if request.method == "POST":
        count = bulk.undo_together(made, user_of(request))
        opened = ngettext("%(count)s alarm is open again.", "%(count)s alarms are open again.", count)
        messages.success(request, opened % {"count": count})
        return redirect(made)
    dismissed = Alarm.objects.filter(verdicts__bulk=made).with_places().order_by("-score", "pk")
    context = {"bulk": made, "page": page_of(request, dismissed, 96), "checks": list(made.spot_checks.with_places())}
    return render(request, "triage/dismissal.html", context | {"unchecked": made.spot_checks.unsettled().exists()})
