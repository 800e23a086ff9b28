from datetime import timedelta
from typing import Any
from urllib.parse import urlencode

from django.contrib import messages
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.utils import timezone
from django.utils.translation import gettext as _
from django.utils.translation import ngettext
from django.views.decorators.http import require_POST

from inspection.errors import InputError
from webapp.accounts.access import needs, user_of
from webapp.accounts.models import Role
from webapp.layout.paging import page_of
from webapp.layout.validation import checked
from webapp.rates.forms import MOST_AUDITS
from webapp.rates.summaries import Scope
from webapp.scenarios.models import ModelVersion, Scenario
from webapp.tuning import advice, changes, plots
from webapp.tuning.forms import BacklogForm, ChangeForm, RuleForm, TargetForm, VersionForm
from webapp.tuning.previews import Preview, fault_tiles

PICTURES_SHOWN = 8
OFFER_STANDS = timedelta(days=1)  # to raise alarms on recent batches, after a threshold is lowered
OFFERED_DAYS = (1, 7, changes.MOST_DAYS_BACK)


def _version(pk: int) -> ModelVersion:
    return get_object_or_404(ModelVersion.objects.select_related("scenario", "threshold"), pk=pk)


def _page_of(version: ModelVersion) -> str:
    return f"{reverse('tuning:threshold', args=[version.scenario_id])}?version={version.pk}"


def _tried(request: HttpRequest, version: ModelVersion) -> Preview:
    return Preview(version, checked(RuleForm(request.GET, version)).rule)


def _outlook(preview: Preview, query: str) -> dict[str, Any]:
    return {
        "version": preview.version,
        "preview": preview,
        "curve": plots.curve(preview),
        "lost": fault_tiles(preview.lost[:PICTURES_SHOWN]),
        "gained": fault_tiles(preview.gained[:PICTURES_SHOWN]),
        "tried": query,
    }


@needs(Role.VIEWER)
def threshold(request: HttpRequest, pk: int) -> HttpResponse:
    scenario, asked = get_object_or_404(Scenario, pk=pk), VersionForm(request.GET)
    if not asked.is_valid():
        raise Http404
    if not (chosen := asked.cleaned_data["version"] or scenario.active_model_id):
        return render(request, "tuning/threshold.html", {"scenario": scenario})
    version = get_object_or_404(scenario.versions.select_related("threshold"), pk=chosen)
    preview, form = Preview(version, version.rule), RuleForm(None, version)
    settings = list(version.thresholds.select_related("set_by").order_by("-pk")[:50])
    just_changed = len(settings) > 1 and settings[0].set_at > timezone.now() - OFFER_STANDS
    in_force = urlencode({name: value for name, value in form.initial.items() if value is not None})
    context = _outlook(preview, in_force) | {
        "scenario": scenario,
        "versions": scenario.versions.order_by("-number").values_list("pk", "number"),
        "form": form,
        "histogram": plots.histogram(preview),
        "settings": [(setting, changes.in_words(setting.rule), setting.rule != version.rule) for setting in settings],
        "lowered": just_changed and changes.is_lower(version.rule, settings[1].rule),
    }
    return render(request, "tuning/threshold.html", context)


@needs(Role.VIEWER)
def preview(request: HttpRequest, pk: int) -> HttpResponse:
    try:
        context = _outlook(_tried(request, _version(pk)), request.GET.urlencode())
    except InputError as error:
        context = {"problem": error}
    return render(request, "tuning/outlook.html", context)


@needs(Role.VIEWER)
def lost(request: HttpRequest, pk: int) -> HttpResponse:
    tried = _tried(request, version := _version(pk))
    page = page_of(request, tried.lost, 48)
    context = {"version": version, "back": _page_of(version), "rule": changes.in_words(tried.rule), "page": page}
    return render(request, "tuning/lost.html", context | {"tiles": fault_tiles(list(page))})


@needs(Role.VIEWER)
def recommend(request: HttpRequest, pk: int) -> HttpResponse:
    version = _version(pk)
    try:
        asked, tried = checked(TargetForm(request.GET)).cleaned_data, _tried(request, version)
    except InputError as error:
        return render(request, "tuning/advice.html", {"advice": advice.Advice(str(error))})
    if asked["kind"] == "miss":
        found = advice.for_miss_rate(tried, asked["target"] / 100)
    else:
        found = advice.for_alarm_load(tried, asked["target"])
    scope = tried.history.period and Scope(version.scenario, tried.history.period, version)
    context = {"advice": found, "scope": scope, "draw": min(found.more_audits or 0, MOST_AUDITS)}
    return render(request, "tuning/advice.html", context)


@require_POST
@needs(Role.SUPERVISOR)
def change(request: HttpRequest, pk: int) -> HttpResponse:
    version, asked, by = _version(pk), checked(ChangeForm(request.POST)).cleaned_data, user_of(request)
    if asked["revert_to"]:
        earlier = get_object_or_404(version.thresholds, pk=asked["revert_to"])
        setting = changes.revert(earlier, asked["reason"], by, replaces=asked["replaces"])
    else:
        rule = checked(RuleForm(request.POST, version)).rule
        setting = changes.change_threshold(version, rule, asked["reason"], by, replaces=asked["replaces"])
    told = _("The threshold of %(version)s is now %(value)s. Alarms that are open stay open.")
    messages.success(request, told % {"version": version, "value": changes.in_words(setting.rule)})
    return redirect(_page_of(version))


@needs(Role.SUPERVISOR)
def backlog(request: HttpRequest, pk: int) -> HttpResponse:
    version = _version(pk)
    if request.method != "POST":
        # A longer period is offered only if it holds more.
        offers = {each.findings: each for each in (changes.backlog(version, days) for days in reversed(OFFERED_DAYS))}
        shown = [offers[findings] for findings in sorted(offers) if findings]
        return render(request, "tuning/backlog.html", {"version": version, "offers": shown})
    raised = changes.raise_backlog(version, checked(BacklogForm(request.POST)).cleaned_data["days"], user_of(request))
    told = ngettext("%(count)s alarm was raised.", "%(count)s alarms were raised.", raised)
    messages.success(request, told % {"count": raised})
    return redirect(_page_of(version))
