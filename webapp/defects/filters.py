import django_filters
from django.utils.translation import gettext_lazy as _

from webapp.defects.models import Defect, DefectQuerySet, Severity
from webapp.fleet.models import Train
from webapp.lines.models import Line
from webapp.scenarios.models import Scenario
from webapp.triage.filters import ALL, OVERDUE, IdFilter

OPEN, TO_VERIFY = "open", "to_verify"
_STATES = [
    (OPEN, _("Open")),
    (OVERDUE, _("Overdue")),
    (TO_VERIFY, _("To verify")),
    *Defect.State.choices,
    (ALL, _("All")),
]


class DefectFilter(django_filters.FilterSet):
    state = django_filters.ChoiceFilter(choices=_STATES, method="in_state", label=_("State"), empty_label=None)
    scenario = django_filters.ModelChoiceFilter(
        queryset=Scenario.objects.all(), label=_("Scenario"), empty_label=_("Any")
    )
    severity = django_filters.ChoiceFilter(choices=Severity.choices[::-1], label=_("Severity"), empty_label=_("Any"))
    train = django_filters.ModelChoiceFilter(
        "capture__car__train", queryset=Train.objects.all(), label=_("Train"), empty_label=_("Any")
    )
    line = django_filters.ModelChoiceFilter(
        "capture__batch__track__line", queryset=Line.objects.all(), label=_("Line"), empty_label=_("Any")
    )
    car = IdFilter("capture__car", label=_("Car"))

    class Meta:
        model = Defect
        fields: list[str] = []

    def in_state(self, defects: DefectQuerySet, _name: str, state: str) -> DefectQuerySet:
        groups = {
            OPEN: defects.open(),
            OVERDUE: defects.overdue(),
            TO_VERIFY: defects.open().exclude(state__in=Defect.UNREPAIRED),
            ALL: defects,
        }
        return groups[state] if state in groups else defects.filter(state=state)
