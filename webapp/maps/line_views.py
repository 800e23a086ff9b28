"""The kilometre map's page. It draws what `line_api.LineWindow` answers."""

from django import forms
from django.contrib import messages
from django.db.models import F, Q
from django.db.models.functions import Abs
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse

from inspection.errors import InputError
from webapp.accounts.access import needs
from webapp.accounts.models import Role
from webapp.captures.models import Batch, Status
from webapp.lines.chainage import parse_place, stretch_label
from webapp.lines.models import Line
from webapp.maps.comparison import Kind
from webapp.maps.line_faults import unplaced_counts
from webapp.maps.line_map import runs_of
from webapp.maps.places import window_around
from webapp.scenarios.models import Task
from webapp.signoff.fates import INSPECTED, MISSING

RUNS_OFFERED = 60


class SpotForm(forms.Form):
    at = forms.FloatField()
    task = forms.ChoiceField(choices=Task.choices)
    fate = forms.CharField()


@needs(Role.VIEWER)
def line(request: HttpRequest, pk: int) -> HttpResponse:
    line = get_object_or_404(Line.objects.prefetch_related("breaks", "tracks"), pk=pk)
    if text := request.GET.get("place"):
        query = request.GET.copy()
        del query["place"]
        try:
            at = parse_place(line, text)
            for name, metres in window_around(at, at).items():
                query[name] = str(metres)
        except InputError as error:
            messages.error(request, str(error))
        return redirect(f"{line.get_absolute_url()}?{query.urlencode()}")
    asked = [text for name in ("run", "against") if (text := request.GET.get(name, "")[:18]).isdecimal()]
    runs = runs_of(line)
    context = {
        "line": line,
        "extent": stretch_label(line, line.start_m, line.end_m),
        "runs": runs.filter(Q(pk__in=runs.values("pk")[:RUNS_OFFERED]) | Q(pk__in=asked)).select_related("track"),
        "unplaced": unplaced_counts(line),
        "changes": Kind.choices,
    }
    return render(request, "maps/line.html", context)


@needs(Role.VIEWER)
def spot(request: HttpRequest, pk: int) -> HttpResponse:
    """Opens the run's picture of a place, or says why it has none."""
    run, form = get_object_or_404(Batch, pk=pk), SpotForm(request.GET)
    if not form.is_valid():
        raise Http404
    at, task, fate = (form.cleaned_data[name] for name in ("at", "task", "fate"))
    captures = run.captures.filter(camera__scenario__task=task)
    if fate != INSPECTED and (unseen := captures.exclude(status=Status.INSPECTED)).exists():
        captures = unseen
    # Negative inside a capture, so that a long video wins over a short picture beside it.
    outside = Abs((F("start_m") + F("end_m")) / 2 - at) - Abs(F("end_m") - F("start_m")) / 2
    nearest = None if fate == MISSING else captures.order_by(outside.asc(nulls_last=True)).first()
    return redirect(nearest or f"{reverse('signoff:signoff', args=[run.pk])}#not-inspected")
