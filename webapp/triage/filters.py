"""The filters that the queue's pages and the API share."""

import django_filters
from django import forms
from django.utils.translation import gettext_lazy as _

from webapp.accounts.models import Role, User
from webapp.defects.models import Severity
from webapp.fleet.models import Train
from webapp.layout.filters import ALL, OVERDUE, IdFilter, one_of
from webapp.lines.models import Line
from webapp.scenarios.models import Scenario
from webapp.triage.models import STOP_ONCE_CONFIRMED, Alarm, AlarmQuerySet, AlarmState, Verdict

WAITING = "unsettled"
_STATES = [
    (WAITING, _("Waiting")),
    (OVERDUE, _("Overdue")),
    *(choice for choice in AlarmState.choices if choice[0] != AlarmState.MERGED),
    (ALL, _("All")),
]
ONCE_CONFIRMED = "stops_once_confirmed"
_STOP, *_LESSER = Severity.choices[::-1]
_SEVERITIES = [_STOP, (ONCE_CONFIRMED, STOP_ONCE_CONFIRMED), *_LESSER]


class AlarmFilter(django_filters.FilterSet):
    state = django_filters.ChoiceFilter(choices=_STATES, method="in_state", label=_("State"), empty_label=None)
    scenario = one_of(Scenario.objects.all(), "scenario", _("Scenario"))
    severity = django_filters.ChoiceFilter(
        choices=_SEVERITIES, method="shown_as", label=_("Severity"), empty_label=_("Any")
    )
    train = one_of(Train.objects.all(), "batch__train", _("Train"))
    line = one_of(Line.objects.all(), "batch__track__line", _("Line"))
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

    def shown_as(self, alarms: AlarmQuerySet, _name: str, severity: str) -> AlarmQuerySet:
        if severity == ONCE_CONFIRMED:
            return alarms.filter(stops_once_confirmed=True)
        return alarms.filter(severity=int(severity), stops_once_confirmed=False)


class VerdictFilter(django_filters.FilterSet):
    alarm, capture, defect, bulk, by = IdFilter(), IdFilter(), IdFilter(), IdFilter(), IdFilter()

    class Meta:
        model = Verdict
        fields = ["decision", "source"]
