from django.contrib import messages
from django.db import transaction
from django.db.models import F
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils.translation import gettext as _

from inspection.errors import InputError
from webapp.accounts.access import needs, user_of
from webapp.accounts.models import Role
from webapp.defects import repairs
from webapp.defects.filters import OPEN, TO_VERIFY, DefectFilter
from webapp.defects.forms import PriorityForm, RuleForm, StepForm
from webapp.defects.models import Defect, Severity
from webapp.defects.ranking import set_rule
from webapp.defects.severity import Rules, fault_classes
from webapp.layout.filters import chips, filtered
from webapp.layout.forms import posted
from webapp.layout.paging import page_of
from webapp.scenarios.models import Scenario
from webapp.triage.evidence import defect_source
from webapp.triage.models import Alarm

MOST_PICTURES = 8


@needs(Role.VIEWER)
def defects(request: HttpRequest) -> HttpResponse:
    filters, rows = filtered(DefectFilter, request, Defect.objects.all(), state=OPEN)
    worst_first = rows.order_by(F("closed_at").desc(nulls_first=True), "-severity", "due_at", "-run_count", "pk")
    page = page_of(request, worst_first.values_list("pk", flat=True))
    shown, open_ones = Defect.objects.with_places().in_bulk(list(page)), Defect.objects.open()
    context = {"filters": filters.form, "chips": chips(filters, request), "page": page}
    context |= {"defects": [shown[pk] for pk in page], "scenarios": Scenario.objects.all()}
    context["counts"] = {
        "open": open_ones.count(),
        "stop": open_ones.filter(severity=Severity.STOP).count(),
        "overdue": open_ones.overdue().count(),
        "to_verify": filters.in_state(open_ones, "state", TO_VERIFY).count(),
    }
    return render(request, "defects/defects.html", context)


@needs(Role.VIEWER, to_change=Role.INSPECTOR)
def defect(request: HttpRequest, pk: int) -> HttpResponse:
    """With `?picture=`, one of its later pictures is shown, and is the one on which it is verified."""
    shown = get_object_or_404(Defect.objects.with_places(), pk=pk)
    later = list(repairs.later_pictures(shown).select_related("original", "camera")[:MOST_PICTURES])
    picture = next((capture for capture in later if str(capture.pk) == request.GET.get("picture")), None)
    if request.method == "POST":
        form = StepForm(request.POST)
        if not form.is_valid():
            raise InputError(_("Choose what was done, and keep the note under 2,000 characters."))
        return redirect(repairs.advance(shown, user_of(request), capture=picture, **form.cleaned_data))
    context = {
        "defect": shown,
        "source": defect_source(shown, picture),
        "later": later,
        "picture": picture,
        "next": repairs.NEXT.get(shown.state, ()),
        "steps": shown.steps.select_related("by"),
        "sightings": shown.alarms.distinct_events()
        .select_related("finding", "capture")
        .order_by("-pk")[:MOST_PICTURES],
        "waiting": Alarm.objects.unsettled().filter(recalls=shown)[:MOST_PICTURES],
    }
    return render(request, "defects/defect.html", context)


@needs(Role.VIEWER)
def sheet(request: HttpRequest, pk: int) -> HttpResponse:
    shown = get_object_or_404(Defect.objects.with_places(), pk=pk)
    x0, y0, x1, y1 = shown.box
    context = {"defect": shown, "region": [f"{n:.0f}" for n in (x0, y0, x1 - x0, y1 - y0)]}
    return render(request, "defects/sheet.html", context | {"steps": shown.steps.select_related("by")})


@needs(Role.SUPERVISOR)
def priority(request: HttpRequest, pk: int) -> HttpResponse:
    shown = get_object_or_404(Defect, pk=pk)
    form = PriorityForm(posted(request), initial={"severity": shown.severity})
    if form.is_valid():
        return redirect(repairs.reprioritise(shown, user_of(request), **form.cleaned_data))
    title = _("Severity and deadline of D%(id)s") % {"id": pk}
    return render(request, "layout/form_page.html", {"title": title, "form": form, "back": shown.get_absolute_url()})


@needs(Role.VIEWER, to_change=Role.SUPERVISOR)
def severity(request: HttpRequest, pk: int) -> HttpResponse:
    scenario = get_object_or_404(Scenario, pk=pk)
    rules = Rules(scenario)
    # The prefix is the class itself, so that a class added meanwhile cannot shift one row's values onto another.
    forms = [
        RuleForm(posted(request), instance=rules.rule(label), prefix=label.encode().hex())
        for label in fault_classes(scenario)
    ]
    if request.method == "POST" and all(form.is_valid() for form in forms):
        with transaction.atomic():
            for form in forms:
                set_rule(scenario, user_of(request), form.instance.label, **form.cleaned_data)
        messages.success(request, _("The severities are saved."))
        return redirect("defects:severity", pk)
    context = {"scenario": scenario, "forms": forms, "scenarios": Scenario.objects.all()}
    return render(request, "defects/severity.html", context)
