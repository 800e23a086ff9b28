"""The pages on which a consist or a capture is put right."""

from django.contrib import messages
from django.core.exceptions import PermissionDenied
from django.db.models import Count, Min
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils.translation import gettext as _
from django.views.decorators.http import require_POST

from webapp.accounts.access import needs, user_of
from webapp.accounts.models import Role
from webapp.captures import corrections
from webapp.captures.forms import CamerasForm, CaptureForm, CarForm
from webapp.captures.models import Batch, Capture
from webapp.layout.forms import posted
from webapp.refusals import Refused, refusal_shown


@needs(Role.VIEWER, to_change=Role.INSPECTOR)
def consist(request: HttpRequest, pk: int) -> HttpResponse:
    batch = get_object_or_404(Batch, pk=pk)
    if request.method == "POST":
        _change_car(request, batch)
        messages.success(request, _("The consist is corrected. Alarms and defects have followed their pictures."))
        return redirect("captures:consist", pk)
    pictures = {row[0]: row[1:] for row in batch.captures.values_list("car").annotate(Count("pk"), Min("pk"))}
    context = {
        "batch": batch,
        "seats": [(seat, *pictures.get(seat.car_id, (0, None))) for seat in batch.consist.select_related("car")],
        "cameras": CamerasForm(initial={"cameras": batch.cameras.all()}),
    }
    return render(request, "captures/consist.html", context)


def _change_car(request: HttpRequest, batch: Batch) -> None:
    form, by = CarForm(request.POST), user_of(request)
    if not form.is_valid():
        raise Refused(_("Type the car's number."))
    position, number, turned = (form.cleaned_data[key] for key in ("position", "number", "reversed"))
    if position is None:
        corrections.add_car(batch, by, number, turned)
    elif "remove" not in request.POST:
        corrections.correct_car(batch, position, by, number, turned)
    elif by.supervises:
        corrections.remove_car(batch, position, by)
    else:
        raise PermissionDenied


@needs(Role.SUPERVISOR)
@require_POST
def cameras(request: HttpRequest, pk: int) -> HttpResponse:
    batch, form = get_object_or_404(Batch, pk=pk), CamerasForm(request.POST)
    if not form.is_valid():
        raise Refused(_("One of these cameras no longer exists."))
    corrections.expect_cameras(batch, user_of(request), form.cleaned_data["cameras"])
    messages.success(request, _("Saved."))
    return redirect("captures:consist", pk)


@needs(Role.INSPECTOR)
def correct(request: HttpRequest, pk: int) -> HttpResponse:
    capture = get_object_or_404(Capture, pk=pk)
    form = CaptureForm(capture, posted(request))
    if form.is_valid():
        with refusal_shown(form):
            corrections.correct_capture(capture, user_of(request), **form.told())
            messages.success(request, _("The capture is corrected. Its alarms and defects have followed it."))
            return redirect(capture)
    return render(request, "captures/correct.html", {"capture": capture, "form": form})
