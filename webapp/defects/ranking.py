"""A supervisor's change to what a class means, applied to what is still open."""

from collections import defaultdict

from django.db import transaction
from django.utils import timezone
from django.utils.translation import gettext_noop

from inspection.labels.classes import class_key
from webapp.accounts.models import User
from webapp.defects.confirming import raise_severity
from webapp.defects.models import SeverityRule
from webapp.defects.severity import Rules, fault_class
from webapp.scenarios.models import Scenario
from webapp.trail.models import record
from webapp.triage.models import AlarmMember

SETTINGS = ("severity", "days", "floods", "stop_run")


@transaction.atomic
def set_rule(scenario: Scenario, by: User, label: str, **settings: int) -> SeverityRule:
    """Waiting alarms take the new severity. Open defects are raised to it, and never lowered."""
    Scenario.objects.select_for_update(no_key=True).get(pk=scenario.pk)
    rule = Rules(scenario).rule(fault_class(scenario, label))
    if all(getattr(rule, name) == value for name, value in settings.items()):
        return rule
    vars(rule).update(settings)
    rule.save()
    record(by, gettext_noop("Set a severity"), scenario, label=rule.label, **settings)
    rules = Rules(scenario)
    _rank_alarms(scenario, rules)
    for defect in scenario.defects.open().select_for_update(no_key=True).order_by("pk"):
        if class_key(defect.label) == class_key(label) and raise_severity(defect, rules, timezone.now()):
            defect.save_step(gettext_noop("Raised the severity of its class"), by=by)
    return rule


def _rank_alarms(scenario: Scenario, rules: Rules) -> None:
    waiting = scenario.alarms.unsettled()
    members = AlarmMember.objects.filter(alarm__in=waiting)
    severities: dict[int, int] = defaultdict(int)
    stopping = set()
    for pk, label, run_count in members.values_list("alarm", "finding__label", "alarm__run_count").distinct():
        severities[pk] = max(severities[pk], rules.of_alarm(label, run_count))
        if rules.stops(label, run_count):
            stopping.add(pk)
    waiting.filter(pk__in=stopping).update(stop_class=True)
    waiting.exclude(pk__in=stopping).update(stop_class=False)
    for severity in set(severities.values()):
        alarms = waiting.filter(pk__in=[pk for pk, each in severities.items() if each == severity])
        # One that recalls a defect may have that defect's higher severity.
        alarms.exclude(severity=severity).exclude(recalls__isnull=False, severity__gt=severity).update(
            severity=severity
        )
