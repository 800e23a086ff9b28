"""The states in which maps, lists and reports show a car, a view or a stretch."""

from django.db import models
from django.utils.translation import gettext_lazy as _


class State(models.TextChoices):
    """Worst first."""

    FAULTY = "faulty", _("Faulty")
    ALARM = "alarm", _("Open alarm")
    NOT_INSPECTED = "not_inspected", _("Not inspected")
    PARTLY = "partly", _("Ignored zones not inspected")
    CLEAR = "clear", _("Clear")

    @property
    def tone(self) -> str:
        return {"faulty": "fault", "alarm": "alarm", "clear": "clear"}.get(self.value, "unknown")

    @property
    def short(self) -> str:
        """For a small space."""
        return str(_("Partly inspected") if self == State.PARTLY else self.label)


RANK = {state: rank for rank, state in enumerate(State)}  # the worst is 0


def state_of(*, defects: int, alarms: int, seen: State) -> State:
    """`seen` is the state that the pictures alone would give."""
    return State.FAULTY if defects else State.ALARM if alarms else seen


def worst(states: list[State]) -> State:
    """Nothing at all to go by is not inspected."""
    return min(states, key=RANK.__getitem__) if states else State.NOT_INSPECTED
