"""The filters that the queue's pages and the API share."""

from typing import Any

import django_filters
from django import forms
from django.http import HttpRequest
from django.utils.translation import gettext_lazy as _

from webapp.accounts.models import Role, User
from webapp.captures.models import Batch, Capture
from webapp.defects.models import Severity
from webapp.fleet.models import Car, Train
from webapp.lines.models import Line
from webapp.scenarios.labels import label_name
from webapp.scenarios.models import Scenario
from webapp.triage.models import Alarm, AlarmQuerySet, AlarmState, Verdict

WAITING, OVERDUE, ALL = "unsettled", "overdue", "all"
_STATES = [
    (WAITING, _("Waiting")),
    (OVERDUE, _("Overdue")),
    *(choice for choice in AlarmState.choices if choice[0] != AlarmState.MERGED),
    (ALL, _("All")),
]


class IdFilter(django_filters.NumberFilter):
    """For things too many to list; pages show it as a chip."""

    field_class = forms.IntegerField

    def __init__(self, field_name: str | None = None, **options: Any) -> None:
        super().__init__(field_name, min_value=1, max_value=2**63 - 1, widget=forms.HiddenInput, **options)

    def get_max_validator(self) -> None:
        return None


class AlarmFilter(django_filters.FilterSet):
    state = django_filters.ChoiceFilter(choices=_STATES, method="in_state", label=_("State"), empty_label=None)
    scenario = django_filters.ModelChoiceFilter(
        queryset=Scenario.objects.all(), label=_("Scenario"), empty_label=_("Any")
    )
    severity = django_filters.ChoiceFilter(choices=Severity.choices[::-1], label=_("Severity"), empty_label=_("Any"))
    train = django_filters.ModelChoiceFilter(
        "batch__train", queryset=Train.objects.all(), label=_("Train"), empty_label=_("Any")
    )
    line = django_filters.ModelChoiceFilter(
        "batch__track__line", queryset=Line.objects.all(), label=_("Line"), empty_label=_("Any")
    )
    assignee = django_filters.ModelChoiceFilter(
        queryset=User.objects.exclude(role=Role.VIEWER).order_by("username"),
        label=_("Assignee"),
        empty_label=_("Anyone"),
        null_label=_("Nobody"),
    )
    label = django_filters.CharFilter(label=_("Class"), widget=forms.HiddenInput)
    batch = IdFilter(label=_("Batch"))
    car = IdFilter("capture__car", label=_("Car"))
    capture = IdFilter(label=_("Capture"))
    defect = IdFilter(label=_("Defect"))
    spot_check_of = IdFilter(label=_("Spot checks"))

    class Meta:
        model = Alarm
        fields: list[str] = []

    def in_state(self, alarms: AlarmQuerySet, _name: str, state: str) -> AlarmQuerySet:
        if state == WAITING:
            return alarms.unsettled()
        if state == OVERDUE:
            return alarms.overdue()
        return alarms if state == ALL else alarms.filter(state=state)


class VerdictFilter(django_filters.FilterSet):
    alarm, capture, defect, bulk, by = IdFilter(), IdFilter(), IdFilter(), IdFilter(), IdFilter()

    class Meta:
        model = Verdict
        fields = ["decision", "source"]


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
