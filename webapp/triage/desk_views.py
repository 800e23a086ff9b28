"""The desk: one alarm after another. The page stays, and swaps cards that it has loaded ahead."""

from typing import Any

from django.http import HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.template.loader import render_to_string
from django.utils import timezone
from django.views.decorators.cache import never_cache

from webapp.accounts.access import needs, user_of
from webapp.accounts.models import Role, inspectors
from webapp.captures.models import Capture
from webapp.defects.models import Recall
from webapp.defects.severity import fault_classes
from webapp.scenarios.labels import label_name
from webapp.triage.evidence import alarm_source
from webapp.triage.models import Alarm, AlarmMember, AlarmState, Harmless

MOST_PICTURES = 12


@needs(Role.VIEWER)
@never_cache
def desk(request: HttpRequest, pk: int | None = None) -> HttpResponse:
    if pk is None and not user_of(request).inspects:
        return redirect("triage:queue")
    alarm = None if pk is None else _alarm(pk)
    if alarm and alarm.state == AlarmState.MERGED:
        return redirect(AlarmMember.objects.get(finding=alarm.finding_id).alarm)
    return render(request, "triage/desk.html", {"card": alarm and _card(request, alarm), "reasons": Harmless.choices})


@needs(Role.VIEWER)
@never_cache
def card(request: HttpRequest, pk: int) -> JsonResponse:
    return JsonResponse(_card(request, _alarm(pk)))


def _alarm(pk: int) -> Alarm:
    related = ("finding__inspection", "threshold__model__scenario", "threshold__set_by")
    return get_object_or_404(Alarm.objects.with_places().select_related(*related), pk=pk)


def _card(request: HttpRequest, alarm: Alarm) -> dict[str, Any]:
    user = user_of(request)
    held = alarm.held_by_id not in (None, user.pk) and alarm.held_until and alarm.held_until > timezone.now()
    open_to_judge = alarm.unsettled or alarm.state == AlarmState.KNOWN
    context: dict[str, Any] = {"alarm": alarm, "user": user, "held": held, "history": list(alarm.history())}
    if user.supervises:
        context["inspectors"] = inspectors()
    if alarm.scenario.on_track:
        others = Capture.objects.filter(inspections__findings__membership__alarm=alarm).exclude(pk=alarm.capture_id)
        context["also_on"] = others.distinct().order_by("start_m", "pk")[:MOST_PICTURES]
    return {
        "id": alarm.pk,
        "revision": alarm.revision,
        "severity": alarm.severity,
        "held": bool(held),
        "url": alarm.get_absolute_url(),
        "capture": alarm.capture.get_absolute_url() + (f"?time={alarm.finding.time}" if alarm.finding.time else ""),
        "title": f"A{alarm.pk} {label_name(alarm.label)}",
        "html": render_to_string("triage/card.html", context),
        "source": alarm_source(alarm),
        "judgeable": user.inspects and open_to_judge and (user.supervises or alarm.state != AlarmState.ESCALATED),
        "doubtful": alarm.because == Recall.DOUBTFUL and alarm.recalls is not None,
        "classes": [(label, label_name(label)) for label in fault_classes(alarm.scenario)],
    }
