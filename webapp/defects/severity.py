"""How much a fault matters, by scenario and class."""

from datetime import datetime, timedelta

from django.utils.translation import gettext as _

from inspection.errors import InputError
from inspection.labels.classes import class_key
from webapp.defects.models import Severity, SeverityRule
from webapp.scenarios.models import Scenario, Task

STOP_DAYS = 1  # a stop defect that is still there after this is overdue, and alarms on every pass

# Days to repair. Any class that is not listed means stop.
_REPAIRABLE: dict[str, dict[str, int]] = {
    Task.EXTERIOR: {"displaced": 3, "other": 3},
    Task.PANTOGRAPH: {"arcing": 7, "abnormal": 7},
    Task.FASTENER: {
        "missing": 3,
        "broken": 3,
        "displaced": 7,
        "foreign object": 7,
        "unusual": 3,
        "expected, not found": 3,
    },
    Task.TROUGH: {"missing": 7, "damaged": 30, "abnormal": 7},
}


_MODELS_OWN = ("abnormal", "unusual", "expected, not found")  # offered only where a model uses them


class Rules:
    """One scenario's rules: the supervisors' own, or else the defaults."""

    def __init__(self, scenario: Scenario) -> None:
        self.scenario = scenario
        self.own = {class_key(rule.label): rule for rule in scenario.severity_rules.all()}

    def rule(self, label: str) -> SeverityRule:
        key = class_key(label)
        if key in self.own:
            return self.own[key]
        if days := _REPAIRABLE.get(self.scenario.task, {}).get(key):
            return SeverityRule(scenario=self.scenario, label=label, severity=Severity.REPAIR, days=days)
        # These two tasks alarm on whatever is unlike a clean pass, which on a wet day is every picture.
        floods = self.scenario.task in (Task.BOGIE, Task.EXTERIOR) and key != "missing"
        return SeverityRule(scenario=self.scenario, label=label, severity=Severity.STOP, floods=floods)

    def of_defect(self, label: str, run_count: int = 1) -> int:
        rule = self.rule(label)
        return Severity.STOP if run_count > 1 and run_count >= rule.stop_run else rule.severity

    def stops(self, label: str, run_count: int = 1) -> bool:
        return self.of_defect(label, run_count) == Severity.STOP

    def of_alarm(self, label: str, run_count: int = 1) -> int:
        """Before a person has confirmed it."""
        severity = self.of_defect(label, run_count)
        return min(severity, Severity.REPAIR) if self.rule(label).floods and run_count == 1 else severity

    def due(self, label: str, severity: int, since: datetime) -> datetime | None:
        if severity == Severity.MONITOR:
            return None
        return since + timedelta(days=STOP_DAYS if severity == Severity.STOP else self.rule(label).days)


def fault_classes(scenario: Scenario) -> list[str]:
    """What a person may call a fault in this scenario: its models' classes, then the usual ones of its task."""
    usual = {Task.BOGIE: ["foreign object"], Task.EXTERIOR: ["missing", "foreign object"]}.get(Task(scenario.task), [])
    usual += [label for label in _REPAIRABLE.get(scenario.task, {}) if label not in _MODELS_OWN]
    cards = scenario.versions.order_by("-number").values_list("card_data__labels", flat=True)
    names: dict[str, str] = {}
    for label in [*sorted({name for labels in cards for name, fault in labels.items() if fault}), *usual, "other"]:
        names.setdefault(class_key(label), label)
    return list(names.values())


def fault_class(scenario: Scenario, label: str) -> str:
    """The stored spelling of a class that a person named."""
    classes = {class_key(name): name for name in fault_classes(scenario)}
    if class_key(label) not in classes:
        raise InputError(_("Choose one of this scenario's classes: %(list)s.") % {"list": ", ".join(classes.values())})
    return classes[class_key(label)]
