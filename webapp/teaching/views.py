from django.contrib import messages
from django.db.models import Exists, OuterRef
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils.translation import gettext as _
from django.views.decorators.http import require_POST
from django_htmx.http import HttpResponseClientRedirect

from inspection.calibration import pictures_needed
from inspection.labels.classes import PART
from webapp.accounts.access import needs, user_of
from webapp.accounts.models import Role
from webapp.captures.models import Batch, Capture
from webapp.captures.reasons import Reason
from webapp.layout.forms import posted
from webapp.layout.paging import page_of
from webapp.scenarios.models import ModelVersion, Scenario, Task
from webapp.teaching import labelling, runs
from webapp.teaching.curves import curves
from webapp.teaching.forms import FileForm, PromoteForm, TeachForm
from webapp.teaching.material import kinds
from webapp.teaching.models import LabelledSet, Labelling, Run
from webapp.teaching.normal import chosen_batches, offered_batches
from webapp.triage.models import Verdict


@needs(Role.SUPERVISOR)
def teach(request: HttpRequest, pk: int) -> HttpResponse:
    scenario = get_object_or_404(Scenario, pk=pk)
    form = TeachForm(posted(request), initial=TeachForm.showing(runs.last_settings(scenario)))
    if form.is_valid():
        return redirect(runs.start_teaching(scenario, user_of(request), **form.settings()))
    history = list(scenario.runs.select_related("job", "version", "started_by").order_by("-pk")[:10])
    last = next((run for run in history if run.version), None)
    judged = Verdict.objects.standing().filter(capture__camera__scenario=scenario)
    batches = offered_batches(scenario)
    if form.is_bound:
        ticked = request.POST.getlist("batches")
    else:  # whoever comes from a teaching batch's own page means to teach from it
        sent = [str(b.pk) for b in batches if b.kind == Batch.Kind.TEACHING and str(b.pk) == request.GET.get("batch")]
        ticked = [*map(str, chosen_batches(scenario)), *sent]
    context = {
        "scenario": scenario,
        "form": form,
        "batches": batches,
        "ticked": ticked,
        "needs_labels": scenario.task not in (Task.BOGIE, Task.EXTERIOR),
        "sets": scenario.labelled_sets.order_by("-pk"),
        "counts": {name: captures.count() for name, captures in kinds(scenario).items()},
        "runs": history,
        "last": last,
        "verdicts_since": last and judged.filter(at__gt=last.started_at).count(),
        "camera": scenario.cameras.first(),
    }
    return render(request, "teaching/teach.html", context)


@needs(Role.SUPERVISOR)
@require_POST
def add_set(request: HttpRequest, pk: int) -> HttpResponse:
    scenario, form = get_object_or_404(Scenario, pk=pk), FileForm(request.POST, request.FILES)
    if form.is_valid():
        runs.add_labelled_set(scenario, form.cleaned_data["file"], user_of(request))
        messages.success(request, _("The labelled set is stored. Its labels are checked when teaching starts."))
    else:
        messages.error(request, _("Choose a zip that is not empty."))
    return redirect("teaching:teach", pk)


@needs(Role.SUPERVISOR)
@require_POST
def use_set(request: HttpRequest, pk: int) -> HttpResponse:
    labelled = get_object_or_404(LabelledSet, pk=pk)
    runs.use_labelled_set(labelled, request.POST.get("in_use") == "1", user_of(request))
    return redirect("teaching:teach", labelled.scenario_id)


@needs(Role.VIEWER, to_change=Role.SUPERVISOR)
def run(request: HttpRequest, pk: int) -> HttpResponse:
    shown = get_object_or_404(Run.objects.select_related("job", "scenario", "version"), pk=pk)
    if request.method == "POST":
        runs.cancel(shown, user_of(request))
        return redirect(shown)
    if shown.version and "HX-Request" in request.headers:
        return HttpResponseClientRedirect(shown.version.get_absolute_url())
    if shown.version:
        return redirect(shown.version)
    return render(
        request, "teaching/run.html", {"run": shown, "scenario": shown.scenario, "curves": curves(shown.losses)}
    )


@needs(Role.SUPERVISOR)
def upload_model(request: HttpRequest, pk: int) -> HttpResponse:
    scenario, form = get_object_or_404(Scenario, pk=pk), FileForm(posted(request), request.FILES or None)
    if form.is_valid():
        return redirect(runs.upload_model(scenario, form.cleaned_data["file"], user_of(request)))
    context = {
        "title": _("Upload a model"),
        "intro": _("A .safetensors file from “wheeltapper train” or from another depot. It holds no code."),
        "form": form,
        "submit": _("Upload"),
        "back": scenario.get_absolute_url(),
    }
    return render(request, "layout/form_page.html", context)


@needs(Role.VIEWER, to_change=Role.SUPERVISOR)
def version(request: HttpRequest, pk: int) -> HttpResponse:
    shown = get_object_or_404(ModelVersion.objects.select_related("scenario", "threshold", "created_by"), pk=pk)
    if (form := PromoteForm(posted(request))).is_valid():
        runs.promote(shown, user_of(request), form.cleaned_data["reason"])
        messages.success(request, _("%(model)s now inspects new captures.") % {"model": shown})
        return redirect(shown)
    taught = Run.objects.filter(version=shown).first()
    calibration, reasons = shown.card.calibration, dict(Reason.choices)
    labels = shown.card.labels
    names = sorted(labels, key=lambda name: (not labels[name], name))
    parts = [name for name in names if name.startswith(PART)]
    left_out = shown.card.trained_on.get("left_out_files", {})
    context = {
        "version": shown,
        "scenario": shown.scenario,
        "card": shown.card,
        "classes": [(name, labels[name], taught and taught.classes.get(name)) for name in names if name not in parts],
        "parts": parts,
        "left_out": [(name, reasons.get(reason, reason)) for name, reason in left_out.items()],
        "target_percent": 100 * calibration.target_false_alarm_rate,
        "pictures_needed": pictures_needed(calibration.target_false_alarm_rate),
        "comparison": runs.latest_comparison(shown),
        "curves": curves(taught.losses) if taught else [],
    }
    return render(request, "teaching/version.html", context)


@needs(Role.SUPERVISOR)
@require_POST
def compare(request: HttpRequest, pk: int) -> HttpResponse:
    runs.compare(candidate := get_object_or_404(ModelVersion, pk=pk))
    return redirect(candidate)


@needs(Role.SUPERVISOR)
def pictures(request: HttpRequest, pk: int) -> HttpResponse:
    scenario = get_object_or_404(Scenario, pk=pk)
    kind = request.GET.get("kind", "")
    shown = kinds(scenario).get(kind, labelling.stills(scenario))
    shown = shown.annotate(labelled=Exists(Labelling.objects.filter(capture=OuterRef("pk"))))
    context = {"scenario": scenario, "kind": kind, "page": page_of(request, shown.order_by("-pk"), 48)}
    return render(request, "teaching/pictures.html", context)


@needs(Role.SUPERVISOR)
def label(request: HttpRequest, pk: int) -> HttpResponse:
    capture = get_object_or_404(Capture.objects.select_related("original"), pk=pk, camera__isnull=False)
    scenario = Scenario.objects.get(cameras=capture.camera_id)
    unlabelled = labelling.stills(scenario).filter(labelling=None, pk__lt=pk)
    shapes, proposed = labelling.shapes_to_edit(capture)
    context = {
        "capture": capture,
        "scenario": scenario,
        "shapes": shapes,
        "proposed": proposed,
        "classes": labelling.class_names(scenario),
        "following": unlabelled.order_by("-pk").first(),
    }
    return render(request, "teaching/label.html", context)


@needs(Role.SUPERVISOR)
def export(request: HttpRequest, pk: int) -> HttpResponse:
    document = labelling.coco_export(get_object_or_404(Scenario, pk=pk))
    return JsonResponse(document, headers={"Content-Disposition": 'attachment; filename="labels.coco.json"'})
