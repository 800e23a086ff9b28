from typing import Any, cast

from django import forms
from django.core.files.storage import default_storage
from django.db.models import OuterRef, QuerySet, Subquery
from django.http import FileResponse, Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.utils.text import slugify
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from webapp.accounts.access import needs, user_of
from webapp.accounts.models import Role
from webapp.captures.models import Capture
from webapp.layout.forms import posted
from webapp.scenarios.models import Camera, ModelVersion, Scenario, Task
from webapp.scenarios.setup import VIEWS, add_scenario, save_camera


class ScenarioForm(forms.ModelForm):
    task = forms.ChoiceField(label=gettext_lazy("Task"), choices=Task.choices)

    class Meta:
        model = Scenario
        fields = ["name", "task"]


class CameraForm(forms.ModelForm):
    class Meta:
        model = Camera
        fields = ["name", "view", "side", "pictures_per_car", "metres_per_pixel", "along"]

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        scenario = self.instance.scenario
        cast(forms.ChoiceField, self.fields["view"]).choices = [(view, view.label) for view in VIEWS[scenario.task]]
        for name in ["pictures_per_car"] if scenario.on_track else ["metres_per_pixel", "along"]:
            del self.fields[name]


def _pictured_cameras() -> QuerySet[Any]:
    """Each with the id of its latest readable capture, as `picture`."""
    readable = Capture.objects.filter(camera=OuterRef("pk"), original__width__isnull=False, original__removed_at=None)
    return Camera.objects.annotate(picture=Subquery(readable.order_by("-pk").values("pk")[:1]))


@needs(Role.VIEWER)
def scenarios(request: HttpRequest) -> HttpResponse:
    pictures = dict(
        _pictured_cameras().exclude(last_seen=None).order_by("last_seen").values_list("scenario", "picture")
    )
    rows = Scenario.objects.select_related("active_model__threshold").defer("active_model__card_data")
    cards = [(scenario, pictures.get(scenario.pk)) for scenario in rows.prefetch_related("cameras")]
    return render(request, "scenarios/scenarios.html", {"cards": cards})


@needs(Role.SUPERVISOR)
def new_scenario(request: HttpRequest) -> HttpResponse:
    form = ScenarioForm(posted(request))
    if form.is_valid():
        return redirect(add_scenario(form.cleaned_data["name"], form.cleaned_data["task"], user_of(request)))
    context = {
        "title": _("Add a scenario"),
        "intro": _("One task as one kind of camera sees it. It has its own model and threshold."),
        "form": form,
        "back": reverse("scenarios:scenarios"),
    }
    return render(request, "layout/form_page.html", context)


@needs(Role.VIEWER)
def scenario(request: HttpRequest, pk: int) -> HttpResponse:
    shown = get_object_or_404(Scenario, pk=pk)
    context = {
        "scenario": shown,
        "cameras": _pictured_cameras().filter(scenario=shown),
        "versions": shown.versions.select_related("threshold", "created_by").order_by("-number"),
    }
    return render(request, "scenarios/scenario.html", context)


@needs(Role.SUPERVISOR)
def camera(request: HttpRequest, scenario: int, pk: int | None = None) -> HttpResponse:
    owner = get_object_or_404(Scenario, pk=scenario)
    form = CameraForm(
        posted(request), instance=get_object_or_404(owner.cameras, pk=pk) if pk else Camera(scenario=owner)
    )
    if form.is_valid():
        save_camera(form.instance, user_of(request))
        return redirect(owner)
    title = _("Change a camera") if pk else _("Add a camera")
    context = {"title": title, "intro": owner, "form": form, "back": owner.get_absolute_url()}
    return render(request, "layout/form_page.html", context)


@needs(Role.SUPERVISOR)
def zones(request: HttpRequest, pk: int) -> HttpResponse:
    shown = get_object_or_404(_pictured_cameras(), pk=pk)
    capture = Capture.objects.filter(pk=shown.picture).select_related("original").first()
    shapes = [{"label": "", "points": outline} for outline in shown.ignored]
    return render(request, "scenarios/zones.html", {"camera": shown, "capture": capture, "shapes": shapes})


def model_file(version: ModelVersion) -> FileResponse:
    name = f"{slugify(str(version), allow_unicode=True)}.safetensors"
    try:
        return FileResponse(default_storage.open(version.file_name), as_attachment=True, filename=name)
    except FileNotFoundError:
        raise Http404 from None


@needs(Role.SUPERVISOR)
def download(request: HttpRequest, pk: int) -> FileResponse:
    return model_file(get_object_or_404(ModelVersion, pk=pk))
