from django import forms
from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils.translation import gettext as _
from django.views.decorators.http import require_POST

from webapp.accounts.access import needs, user_of
from webapp.accounts.models import Role
from webapp.captures.models import Batch, Status
from webapp.layout.live import live_part
from webapp.maps.places import with_places
from webapp.refusals import Refused
from webapp.signoff.coverage import coverage_of
from webapp.signoff.models import SignOff
from webapp.signoff.signing import LONGEST_REASON, SIGNED, acknowledge, sign_off

SHOWN = 24


class SignOffForm(forms.Form):
    decision = forms.ChoiceField(choices=[(decision, decision) for decision in SIGNED])
    reason = forms.CharField(required=False, max_length=LONGEST_REASON)
    stamp = forms.CharField(required=False)


@needs(Role.VIEWER, to_change=Role.INSPECTOR)
def signoff(request: HttpRequest, pk: int) -> HttpResponse:
    batch = get_object_or_404(Batch.objects.exclude(kind=Batch.Kind.TEACHING), pk=pk)
    if request.method == "POST":
        return _sign(request, batch)
    if "shown" in request.GET:
        return live_part(request, "signoff/standing.html", {"batch": batch})
    coverage = coverage_of(batch)
    unseen = batch.captures.exclude(status=Status.INSPECTED).order_by("status", "pk")
    context = {
        "batch": batch,
        "coverage": coverage,
        "defects": coverage.defects.order_by("-severity", "due_at").with_places()[:100],
        "alarms": coverage.alarms.urgent_first().with_places()[:SHOWN],
        "unseen": with_places(unseen)[:SHOWN],
        "short_cars": [car for car in coverage.cars if any(view.missing for view in car.views)],
        "history": batch.signoffs.select_related("by"),
    }
    return render(request, "signoff/signoff.html", context)


def _sign(request: HttpRequest, batch: Batch) -> HttpResponse:
    form = SignOffForm(request.POST)
    if not form.is_valid():
        raise Refused(_("Choose release or hold, with a reason of at most %d characters.") % LONGEST_REASON)
    signed = sign_off(batch, user_of(request), **form.cleaned_data)
    told = _("%(batch)s is released.") if signed.decision == SignOff.Decision.RELEASED else _("%(batch)s is held.")
    messages.success(request, told % {"batch": batch})
    return redirect("signoff:signoff", batch.pk)


@needs(Role.VIEWER)
@require_POST
def acknowledged(request: HttpRequest, pk: int) -> HttpResponse:
    batch = get_object_or_404(Batch, pk=pk)
    acknowledge(user_of(request), batch)
    return redirect("signoff:signoff", batch.pk)
