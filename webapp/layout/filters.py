"""What the filtered lists of alarms and defects share."""

from typing import Any

import django_filters
from django import forms
from django.db.models import QuerySet
from django.http import HttpRequest
from django.utils.translation import gettext_lazy as _
from django_stubs_ext import StrOrPromise

from webapp.captures.models import Batch, Capture
from webapp.fleet.models import Car
from webapp.scenarios.labels import label_name

OVERDUE, ALL = "overdue", "all"


class _LongSelect(forms.Select):
    """Django's own renders two templates for every option, which is slow for a fleet's trains."""

    template_name = "layout/long_select.html"


def one_of(rows: QuerySet[Any], field: str, label: StrOrPromise) -> django_filters.ModelChoiceFilter:
    return django_filters.ModelChoiceFilter(field, queryset=rows, label=label, empty_label=_("Any"), widget=_LongSelect)


class IdFilter(django_filters.NumberFilter):
    """For things too many to list; pages show it as a chip."""

    field_class = forms.IntegerField

    def __init__(self, field_name: str | None = None, **options: Any) -> None:
        super().__init__(field_name, min_value=1, max_value=2**63 - 1, widget=forms.HiddenInput, **options)

    def get_max_validator(self) -> None:
        return None


def filtered(kind: type[django_filters.FilterSet], request: HttpRequest, rows: Any, **defaults: str) -> tuple[Any, Any]:
    """A page's filters and rows. A filter that cannot be read shows its error and no rows, rather than all of them."""
    asked = request.GET.copy()
    for name, value in defaults.items():
        asked[name] = asked.get(name) or value
    filters = kind(asked, rows)
    return filters, filters.qs if filters.is_valid() else rows.none()


def chips(filters: django_filters.FilterSet, request: HttpRequest) -> list[tuple[str, str]]:
    """The filters in force that have no visible field: each in words, with the query that drops it."""
    named = {"batch": Batch.objects.all(), "car": Car.objects.all(), "capture": Capture.objects.all()}
    found = []
    for field in filters.form.hidden_fields():
        if value := filters.form.cleaned_data.get(field.name):
            rest = request.GET.copy()
            for name in (field.name, "page"):
                rest.pop(name, None)
            shown = named[field.name].filter(pk=value).first() if field.name in named else label_name(str(value))
            found.append((f"{field.label}: {shown or value}", f"?{rest.urlencode()}"))
    return found
