import re
from typing import cast

from django import forms
from django.contrib import messages
from django.db.models import OuterRef, Subquery
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy
from django.views.decorators.http import require_POST

from webapp.accounts.access import needs, user_of
from webapp.accounts.models import Role
from webapp.captures.models import Batch
from webapp.fleet import changes
from webapp.fleet.importing import import_fleet
from webapp.fleet.models import Car, Train
from webapp.intake.tables import ENCODINGS, MOST_BYTES
from webapp.layout.forms import posted
from webapp.layout.paging import page_of
from webapp.maps.car_history import standings
from webapp.refusals import refusal_shown

TRAINS_A_PAGE = 15


class TrainForm(forms.ModelForm):
    numbers = forms.CharField(
        label=gettext_lazy("Cars"),
        required=False,
        widget=forms.Textarea,
        help_text=gettext_lazy(
            "One number a line, first car first. A car from another train brings its history along."
        ),
    )

    class Meta:
        model = Train
        fields = ["number"]


class CarForm(forms.ModelForm):
    class Meta:
        model = Car
        fields = ["number", "type", "train", "position", "pantograph"]


class ImportForm(forms.Form):
    file = forms.FileField(label=gettext_lazy("CSV or XLSX file"))
    encoding = forms.ChoiceField(label=gettext_lazy("Encoding of a CSV file"), choices=ENCODINGS, required=False)


@needs(Role.VIEWER)
def trains(request: HttpRequest) -> HttpResponse:
    passes = Batch.objects.filter(train=OuterRef("pk")).exclude(kind=Batch.Kind.TEACHING).order_by("-taken_at")
    page = page_of(request, Train.objects.annotate(last_pass=Subquery(passes.values("taken_at")[:1])), TRAINS_A_PAGE)
    stood = standings(list(Car.objects.filter(train__in=list(page)).order_by("position", "number")))
    rows = [(train, [each for each in stood if each.car.train_id == train.pk]) for train in page]
    return render(request, "fleet/trains.html", {"page": page, "rows": rows})


@needs(Role.VIEWER)
def cars(request: HttpRequest) -> HttpResponse:
    page = page_of(request, Car.objects.select_related("train").order_by("key"))
    return render(request, "fleet/cars.html", {"page": page, "rows": standings(list(page))})


@needs(Role.SUPERVISOR)
def train(request: HttpRequest, pk: int | None = None) -> HttpResponse:
    train = get_object_or_404(Train, pk=pk) if pk else Train()
    numbers = train.cars.order_by("position", "number").values_list("number", flat=True) if pk else []
    form = TrainForm(posted(request), instance=train, initial={"numbers": "\n".join(numbers)})
    if form.is_valid():
        listed = [number for number in re.split(r"[\n\t,;，、]", form.cleaned_data["numbers"]) if number.strip()]
        with refusal_shown(form):
            changes.save_train(train, listed, user_of(request))
            return redirect(train)
    context = {"title": _("Change a train") if pk else _("Add a train"), "form": form, "back": reverse("fleet:trains")}
    return render(request, "fleet/form.html", context | {"remove": pk and reverse("fleet:train_remove", args=[pk])})


@needs(Role.SUPERVISOR)
def car(request: HttpRequest, pk: int | None = None) -> HttpResponse:
    car = get_object_or_404(Car, pk=pk) if pk else Car()
    form = CarForm(posted(request), instance=car)
    if form.is_valid():
        with refusal_shown(form, "number"):
            changes.save_car(car, user_of(request))
            return redirect(car)
    context = {"title": _("Change a car") if pk else _("Add a car"), "form": form, "back": reverse("fleet:cars")}
    return render(request, "fleet/form.html", context | {"remove": pk and reverse("fleet:car_remove", args=[pk])})


@needs(Role.SUPERVISOR)
@require_POST
def remove(request: HttpRequest, model: type[Car | Train], pk: int) -> HttpResponse:
    changes.remove(cast(Car | Train, get_object_or_404(model, pk=pk)), user_of(request))
    return redirect("fleet:cars" if model is Car else "fleet:trains")


@needs(Role.SUPERVISOR)
def fleet_list(request: HttpRequest) -> HttpResponse:
    form = ImportForm(posted(request), request.FILES or None)
    if form.is_valid():
        file = form.cleaned_data["file"]
        with refusal_shown(form):
            result = import_fleet(file.read(MOST_BYTES + 1), file.name, form.cleaned_data["encoding"], user_of(request))
            told = _("Cars added: %(added)d. Changed: %(changed)d. Already as listed: %(unchanged)d.")
            messages.success(request, told % vars(result))
            return redirect("fleet:cars")
    context = {
        "title": _("Import a fleet list"),
        "intro": _(
            "One row a car, under the headers car, type, train, position and pantograph, in any order. "
            "Only car is needed. Cars that are not listed stay as they are."
        ),
        "form": form,
        "submit": _("Import"),
        "back": reverse("fleet:trains"),
    }
    return render(request, "layout/form_page.html", context)
