from collections.abc import Callable
from functools import partial
from typing import Any

from django import forms
from django.db.models import Count, Max
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy
from django.views.decorators.http import require_POST

from webapp.accounts.access import needs, user_of
from webapp.accounts.models import Role
from webapp.defects.models import Defect
from webapp.layout.forms import posted
from webapp.lines import setup
from webapp.lines.chainage import label
from webapp.lines.models import ChainageBreak, Line, Section, Track
from webapp.lines.posts import break_posts
from webapp.refusals import refusal_shown
from webapp.triage.models import Alarm

EXAMPLE = gettext_lazy("Such as K12+300, or 7 mi 51 ch.")


class LineForm(forms.ModelForm):
    start = forms.CharField(label=gettext_lazy("Starts at"), max_length=40, initial="K0+000", help_text=EXAMPLE)
    end = forms.CharField(label=gettext_lazy("Ends at"), max_length=40)

    class Meta:
        model = Line
        fields = ["name", "posts"]


class TrackForm(forms.ModelForm):
    class Meta:
        model = Track
        fields = ["name"]


class SectionForm(forms.ModelForm):
    start = forms.CharField(label=gettext_lazy("Starts at"), max_length=40, help_text=EXAMPLE)
    end = forms.CharField(
        label=gettext_lazy("Ends at"),
        max_length=40,
        required=False,
        help_text=gettext_lazy("Empty for a single point."),
    )

    class Meta:
        model = Section
        fields = ["name", "kind"]


class BreakForm(forms.Form):
    back = forms.CharField(label=gettext_lazy("The posts reach"), max_length=40, help_text=EXAMPLE)
    ahead = forms.CharField(label=gettext_lazy("and go on from"), max_length=40)


@needs(Role.VIEWER)
def lines(request: HttpRequest) -> HttpResponse:
    alarms, defects = (
        dict(faults.values_list("capture__batch__track__line").annotate(Count("pk")))
        for faults in (Alarm.objects.unsettled(), Defect.objects.open())
    )
    rows = Line.objects.annotate(last_run=Max("tracks__batches__taken_at")).prefetch_related("tracks", "breaks")
    listed = [(line, defects.get(line.pk), alarms.get(line.pk)) for line in rows.order_by("name")]
    return render(request, "lines/lines.html", {"lines": listed})


@needs(Role.SUPERVISOR)
def line(request: HttpRequest, pk: int) -> HttpResponse:
    line = get_object_or_404(Line.objects.prefetch_related("breaks"), pk=pk)
    context = {"line": line, "breaks": list(zip(line.breaks.all(), break_posts(line), strict=True))}
    return render(request, "lines/line.html", context)


def _form_page(
    request: HttpRequest, form: forms.BaseForm, line: Line, save: Callable[..., object], title: str, intro: str = ""
) -> HttpResponse:
    """`save` takes the form's places, by name."""
    back = reverse("lines:line", args=[line.pk]) if line.pk else reverse("lines:lines")
    if form.is_valid():
        places = {name: form.cleaned_data[name] for name in ("start", "end", "back", "ahead") if name in form.fields}
        with refusal_shown(form):
            save(**places, by=user_of(request))
            return redirect("lines:line", line.pk)
    return render(request, "layout/form_page.html", {"form": form, "title": title, "intro": intro, "back": back})


@needs(Role.SUPERVISOR)
def edit_line(request: HttpRequest, pk: int | None = None) -> HttpResponse:
    line = get_object_or_404(Line, pk=pk) if pk else Line()
    form = LineForm(posted(request), instance=line, initial=setup.end_posts(line) if pk else None)
    return _form_page(
        request, form, line, partial(setup.save_line, line), _("Change a line") if pk else _("Add a line")
    )


@needs(Role.SUPERVISOR)
def track(request: HttpRequest, line: int, pk: int | None = None) -> HttpResponse:
    owner = get_object_or_404(Line, pk=line)
    track = get_object_or_404(owner.tracks, pk=pk) if pk else Track(line=owner)
    title = _("Rename a track") if pk else _("Add a track")
    return _form_page(
        request, TrackForm(posted(request), instance=track), owner, partial(setup.save_track, track), title
    )


@needs(Role.SUPERVISOR)
def section(request: HttpRequest, line: int, pk: int | None = None) -> HttpResponse:
    owner = get_object_or_404(Line, pk=line)
    section = get_object_or_404(owner.sections, pk=pk) if pk else Section(line=owner)
    places = {"start": label(owner, section.start_m), "end": label(owner, section.end_m)} if pk else None
    form = SectionForm(posted(request), instance=section, initial=places)
    title = _("Change a section") if pk else _("Add a section or station")
    return _form_page(request, form, owner, partial(setup.save_section, section), title)


@needs(Role.SUPERVISOR)
def add_break(request: HttpRequest, line: int) -> HttpResponse:
    owner = get_object_or_404(Line, pk=line)
    intro = _("A long chain goes back and repeats values. A short chain jumps ahead and skips some.")
    save = partial(setup.add_break, owner)
    return _form_page(request, BreakForm(posted(request)), owner, save, _("Add a chainage break"), intro)


@needs(Role.SUPERVISOR)
@require_POST
def remove(request: HttpRequest, model: type[Line | Track | Section | ChainageBreak], pk: int) -> HttpResponse:
    part: Any = get_object_or_404(model, pk=pk)
    setup.remove(part, user_of(request))
    return redirect("lines:lines") if isinstance(part, Line) else redirect("lines:line", part.line_id)
