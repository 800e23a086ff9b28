"""What became of a capture or a stretch: one of these, or the `Reason` why it was not inspected."""

from django.utils.translation import gettext_lazy as _

from webapp.captures.reasons import Reason
from webapp.signoff.states import State

INSPECTED, IGNORED, WAITING, MISSING, NEVER_RUN = "inspected", "ignored", "waiting", "missing", "never_run"
_NAMES = {
    INSPECTED: _("Inspected"),
    IGNORED: _("Inspected except for ignored zones"),
    WAITING: _("Waiting to be inspected"),
    MISSING: _("Never arrived"),
    NEVER_RUN: _("No recent run has covered it"),
    **dict(Reason.choices),
}
_STATES = dict.fromkeys(_NAMES, State.NOT_INSPECTED) | {INSPECTED: State.CLEAR, IGNORED: State.PARTLY}


def fate_name(fate: str) -> str:
    return str(_NAMES[fate])


def fate_state(fate: str) -> State:
    return _STATES[fate]


def unseen(fate: str) -> bool:
    return fate not in (INSPECTED, IGNORED)
