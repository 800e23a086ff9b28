"""The filters of the batch and capture lists, alike on pages and in the API."""

from datetime import date, datetime, time, timedelta
from typing import Any

import django_filters
from django import forms
from django.core.validators import MaxValueValidator, MinValueValidator
from django.db.models import Q, QuerySet
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from webapp.accounts.models import User
from webapp.captures.models import Batch, Capture, Status
from webapp.captures.reasons import Reason
from webapp.fleet.models import Car, Train
from webapp.fleet.numbers import number_key
from webapp.lines.models import Line
from webapp.scenarios.models import Camera, Scenario


class DayFilter(django_filters.DateFilter):
    """Compares with the day's bounds, which an index can answer, and not with each row's date."""

    def __init__(self, label: Any, *, until: bool = False) -> None:
        years = [MinValueValidator(date(1900, 1, 1)), MaxValueValidator(date(2200, 1, 1))]
        super().__init__("taken_at", label=label, widget=forms.DateInput(attrs={"type": "date"}), validators=years)
        self.until = until

    def filter(self, rows: QuerySet, day: date | None) -> QuerySet:
        if day is None:
            return rows
        midnight = timezone.make_aware(datetime.combine(day + timedelta(days=self.until), time.min))
        return rows.filter(taken_at__lt=midnight) if self.until else rows.filter(taken_at__gte=midnight)


class BatchFilter(django_filters.FilterSet):
    name = django_filters.CharFilter(method="named", label=_("Name or train"))
    state = django_filters.ChoiceFilter(method="in_state", choices=Batch.State.choices, label=_("State"))
    kind = django_filters.ChoiceFilter(choices=Batch.Kind.choices, label=_("Kind"))
    line = django_filters.ModelChoiceFilter("track__line", queryset=Line.objects.all(), label=_("Line"))
    owner = django_filters.ModelChoiceFilter(queryset=User.objects.order_by("username"), label=_("Owner"))
    train = django_filters.ModelChoiceFilter(queryset=Train.objects.all(), widget=forms.HiddenInput)
    since = DayFilter(_("From"))
    until = DayFilter(_("To"), until=True)

    class Meta:
        model = Batch
        fields: list[str] = []

    def named(self, batches: QuerySet[Batch], _name: str, text: str) -> QuerySet[Batch]:
        return batches.filter(Q(name__icontains=text) | Q(train__key=number_key(text)))

    def in_state(self, batches: QuerySet[Batch], _name: str, state: str) -> QuerySet[Batch]:
        return batches.filter(state=state).exclude(kind=Batch.Kind.TEACHING)


class CaptureFilter(django_filters.FilterSet):
    batch = django_filters.ModelChoiceFilter(queryset=Batch.objects.all(), widget=forms.HiddenInput)
    car = django_filters.ModelChoiceFilter(queryset=Car.objects.all(), widget=forms.HiddenInput)
    scenario = django_filters.ModelChoiceFilter(
        "camera__scenario", queryset=Scenario.objects.all(), label=_("Scenario")
    )
    camera = django_filters.ModelChoiceFilter(queryset=Camera.objects.all(), label=_("Camera"))
    status = django_filters.ChoiceFilter(choices=Status.choices, label=_("Status"))
    reason = django_filters.ChoiceFilter(choices=Reason.choices, label=_("Reason"))
    since = DayFilter(_("From"))
    until = DayFilter(_("To"), until=True)
    problem = django_filters.BooleanFilter(method="with_problem", widget=forms.HiddenInput, label=_("Place in doubt"))

    class Meta:
        model = Capture
        fields: list[str] = []

    def with_problem(self, captures: QuerySet[Capture], _name: str, wanted: bool) -> QuerySet[Capture]:
        return captures.exclude(problem="") if wanted else captures.filter(problem="")
