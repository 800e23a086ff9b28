import django_filters
from django.utils.translation import gettext_lazy as _

from webapp.defects.models import Defect, DefectQuerySet, Severity
from webapp.fleet.models import Train
from webapp.layout.filters import ALL, OVERDUE, IdFilter, one_of
from webapp.lines.models import Line
from webapp.scenarios.models import Scenario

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
    scenario = one_of(Scenario.objects.all(), "scenario", _("Scenario"))
    severity = django_filters.ChoiceFilter(choices=Severity.choices[::-1], label=_("Severity"), empty_label=_("Any"))
    train = one_of(Train.objects.all(), "capture__car__train", _("Train"))
    line = one_of(Line.objects.all(), "capture__batch__track__line", _("Line"))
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
