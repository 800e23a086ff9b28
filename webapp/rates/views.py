from collections.abc import Callable
from dataclasses import replace
from itertools import groupby
from typing import Any

from django.contrib import messages
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.utils.translation import gettext as _
from django.utils.translation import ngettext

from webapp.accounts.access import needs, user_of
from webapp.accounts.models import Role
from webapp.layout.paging import page_of
from webapp.layout.validation import checked
from webapp.rates import audits, wording
from webapp.rates.charts import Reading, trend
from webapp.rates.counting import catch_up, uncounted
from webapp.rates.drawing import audits_per_batch, draw_more, plan_audits
from webapp.rates.evidence import Shown, rows_behind, tiles
from webapp.rates.forms import DrawForm, PeriodForm, PlanForm, ScopeForm
from webapp.rates.periods import Period
from webapp.rates.summaries import Scope, Summary, by_scenario
from webapp.scenarios.labels import label_name
from webapp.scenarios.models import Scenario, Task

COUNTED_FIRST = 2  # changed batches; the page says how many more are left to the sweep
QUICK_PERIODS = (7, 30, 90, 365)


def _frame(form: PeriodForm) -> dict[str, Any]:
    """What every page of rates shows around its figures."""
    catch_up(COUNTED_FIRST)
    quick = [(days, Period.recent(days)) for days in QUICK_PERIODS]
    return {"form": form, "quick": quick, "uncounted": uncounted().count()}


@needs(Role.VIEWER)
def rates(request: HttpRequest) -> HttpResponse:
    form = PeriodForm(request.GET)
    context = _frame(form)
    if not form.is_valid():
        return render(request, "rates/rates.html", context, status=400)
    found = by_scenario(form.period)
    scenarios = sorted(Scenario.objects.all(), key=lambda scenario: Task.values.index(scenario.task))
    shown = [(Scope(scenario, form.period), found[scenario.pk]) for scenario in scenarios if scenario.pk in found]
    context |= {
        "tasks": [(Task(task).label, list(own)) for task, own in groupby(shown, lambda each: each[0].scenario.task)],
        "idle": [scenario for scenario in scenarios if scenario.pk not in found],
        "waiting": audits.waiting().count(),
    }
    return render(request, "rates/rates.html", context)


@needs(Role.VIEWER, to_change=Role.SUPERVISOR)
def rates_of(request: HttpRequest, pk: int) -> HttpResponse:
    scenario = get_object_or_404(Scenario, pk=pk)
    form = ScopeForm(request.GET, scenario)
    if request.method == "POST":
        return _change_audits(request, checked(form).scope)
    context = _frame(form) | {"scenario": scenario}
    if not form.is_valid():
        return render(request, "rates/scenario.html", context, status=400)
    scope = form.scope
    labels = sorted({*scope.labels, scope.label} - {""})
    form.fields["label"].widget.choices = [("", _("All classes")), *((label, label_name(label)) for label in labels)]
    context |= {
        "scope": scope,
        "summary": scope.summary(),
        "charts": _charts(scope),
        "classes": scope.by_class() if len(labels) > 1 else [],
        "versions": (replace(scope, version=None) if scope.version else scope).by_version(),
        "plan": PlanForm(initial={"per_batch": audits_per_batch(pk)}),
        "draw": DrawForm(),
        "waiting": audits.waiting().filter(pool__scenario=scenario).count(),
    }
    return render(request, "rates/scenario.html", context)


def _change_audits(request: HttpRequest, scope: Scope) -> HttpResponse:
    if "per_batch" in request.POST:
        plan_audits(scope.scenario, checked(PlanForm(request.POST)).cleaned_data["per_batch"], user_of(request))
        messages.success(request, _("Saved. It applies to the batches that come in from now on."))
        return redirect(request.get_full_path())
    wanted = checked(DrawForm(request.POST)).cleaned_data["count"]
    drawn = draw_more(scope.scenario, scope.tallies, wanted, user_of(request))
    told = ngettext("%(count)s capture was drawn at random.", "%(count)s captures were drawn at random.", drawn)
    messages.success(request, told % {"count": drawn})
    return redirect(f"{reverse('rates:audit')}?scenario={scope.scenario.pk}")


def _charts(scope: Scope) -> list[dict[str, Any]]:
    steps, pictures = scope.trend(), reverse("rates:rate_pictures", args=[scope.scenario.pk])
    dates = {"month": "YEAR_MONTH_FORMAT", "year": "Y"}.get(scope.period.step, "MONTH_DAY_FORMAT")

    def chart(title: str, shown: Shown, read: Callable[[Summary], Reading], tick: Any = wording.percent) -> Any:
        readings = [
            (step.period.first, read(found) if found.captures else None, f"{pictures}?{step.query}&show={shown}")
            for step, found in steps
        ]
        return {"title": title, **trend(readings, tick, dates)}

    def load(found: Summary) -> Reading:
        value = found.alarms_per_kilometre if scope.scenario.on_track else found.alarms_per_batch
        return Reading(wording.amount(value), value)

    def wait(found: Summary) -> Reading:
        return Reading(wording.duration(found.median_wait), found.median_wait and found.median_wait / 60)

    per = _("Alarms a kilometre") if scope.scenario.on_track else _("Alarms a train")
    return [
        chart(_("Miss rate"), Shown.MISSED, lambda found: Reading.of(found.estimate.miss)),
        chart(_("False-alarm rate"), Shown.FALSE, lambda found: Reading.of(found.estimate.false_alarm)),
        chart(per, Shown.ALARMS, load, wording.amount),
        chart(_("Alarms dismissed"), Shown.DISMISSED, lambda found: Reading.of(found.dismissed_share)),
        chart(_("Coverage"), Shown.NOT_INSPECTED, lambda found: Reading.of(found.coverage)),
        chart(_("Minutes to verdict"), Shown.SLOWEST, wait, wording.amount),
    ]


@needs(Role.VIEWER)
def pictures(request: HttpRequest, pk: int) -> HttpResponse:
    form = ScopeForm(request.GET, get_object_or_404(Scenario, pk=pk))
    if not form.is_valid() or (asked := request.GET.get("show", Shown.MISSED)) not in Shown.values:
        raise Http404
    shown = Shown(asked)
    page = page_of(request, rows_behind(form.scope, shown), 48)
    context = {"scope": form.scope, "shown": shown, "tabs": list(Shown), "page": page}
    return render(request, "rates/pictures.html", context | {"tiles": tiles(shown, list(page))})
