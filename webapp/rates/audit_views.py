"""The audit page. It shows nothing that the model said, and does not link to a page that does."""

import json
from typing import Any

from django import forms
from django.db.models import Count
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.utils.translation import gettext as _
from django.views.decorators.http import require_POST

from inspection.errors import InputError
from webapp.accounts.access import needs, user_of
from webapp.accounts.models import Role
from webapp.captures.models import Capture
from webapp.defects.severity import fault_classes
from webapp.layout.validation import checked
from webapp.pictures.links import clip_url
from webapp.pictures.responses import LONGEST_CLIP
from webapp.rates import audits
from webapp.rates.counting import WHILE_YOU_WAIT, catch_up
from webapp.rates.models import Audit
from webapp.rates.serializers import AuditAnswerSerializer
from webapp.scenarios.models import Scenario, scenario_name
from webapp.triage.evidence import blind_source
from webapp.triage.models import Verdict


class QueueForm(forms.Form):
    scenario = forms.ModelChoiceField(Scenario.objects.all(), required=False)
    doubt = forms.BooleanField(required=False)
    audit = forms.IntegerField(required=False, min_value=1, max_value=2**62)


@needs(Role.INSPECTOR)
def audit(request: HttpRequest) -> HttpResponse:
    asked, user = checked(QueueForm(request.GET)).cleaned_data, user_of(request)
    if not audits.waiting()[:1]:
        catch_up(WHILE_YOU_WAIT)
    doubts = audits.in_doubt() if user.supervises else Audit.objects.none()
    queue = doubts if asked["doubt"] else audits.waiting()
    by_scenario = queue.order_by("pool__scenario").values_list("pool__scenario", "pool__scenario__name")
    counts = [(pk, scenario_name(name), count) for pk, name, count in by_scenario.annotate(Count("pk"))]
    if asked["scenario"]:
        queue = queue.filter(pool__scenario=asked["scenario"])
    queue = queue.select_related("capture__original", "capture__camera", "pool__scenario")
    current = (asked["audit"] and queue.filter(pk=asked["audit"]).first()) or audits.next_for(user, queue)
    mine = Verdict.objects.standing().filter(by=user, source=Verdict.Source.AUDIT, capture__audit__isnull=False)
    context = {
        **asked,
        "audit": current,
        "counts": counts,
        "waiting": sum(count for _pk, _name, count in counts),
        "doubts": doubts.count(),
        "last": mine.select_related("capture__audit").order_by("-pk").first(),
    }
    if current:
        context |= {"source": _source(current.capture), "classes": fault_classes(current.pool.scenario)}
    return render(request, "rates/audit.html", context)


def _source(capture: Capture) -> dict[str, Any]:
    """A video is watched a clip at a time."""
    duration = capture.original.duration or 0
    starts = [index * LONGEST_CLIP for index in range(int(-(-duration // LONGEST_CLIP)))]
    clips = [{"start": at, "url": clip_url(capture.pk, at, min(at + LONGEST_CLIP, duration))} for at in starts]
    return blind_source(capture) | {"clips": clips, "duration": duration}


@require_POST
@needs(Role.INSPECTOR)
def answer(request: HttpRequest, pk: int) -> HttpResponse:
    found, query = get_object_or_404(Audit, pk=pk), request.GET.copy()
    query.pop("audit", None)
    if "undo" in request.POST:
        audits.take_back(found, user_of(request))
        query["audit"] = str(pk)
    else:
        try:
            faults = json.loads(request.POST.get("faults") or "[]")
        except ValueError, RecursionError:
            faults = None
        given = AuditAnswerSerializer(data={"answer": request.POST.get("answer"), "faults": faults})
        if not given.is_valid():
            raise InputError(_("Say that it shows no fault, or that you cannot tell, or mark each fault."))
        audits.answer(found, user_of(request), **given.validated_data)
    return redirect(f"{reverse('rates:audit')}?{query.urlencode()}")
