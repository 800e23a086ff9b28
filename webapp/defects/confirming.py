"""What a confirmation does to the defects, and how that is taken back."""

from datetime import datetime
from typing import Any

from django.utils.translation import gettext as _
from django.utils.translation import gettext_noop

from webapp.defects.matching import matches, verdict_sighting
from webapp.defects.models import MEASURES, Defect, Recall
from webapp.defects.severity import Rules
from webapp.refusals import Refused
from webapp.triage.models import Verdict

_SIGHTING = ("capture", "box", "time", "part", *MEASURES)
_SEEN_AGAIN = gettext_noop("Confirmed again")


def confirm(verdict: Verdict, same_as: int | None = None) -> Defect:
    """The defect for a verdict that is about to be saved: a known one at that place, else a new one."""
    seen = verdict_sighting(verdict)
    model_said = verdict.alarm.label if verdict.alarm else seen.label
    if same_as:
        known: Defect | None = _locked(same_as)
    else:
        as_modelled = verdict_sighting(verdict)
        as_modelled.label = model_said
        sure = [m for m in matches([seen, as_modelled]) if m and m.recall != Recall.DOUBTFUL]
        known = sure[0].defect if sure else None
    if known is None or known.closed_at:
        seen.earlier = known if known and known.state == Defect.State.VERIFIED else None
        seen.opened_at = verdict.at
        return open_defect(seen, gettext_noop("Confirmed"), **_signed(verdict))

    if seen.capture.taken_at >= known.capture.taken_at:
        move(known, seen)
    if seen.label not in (model_said, known.label):
        known.label = seen.label
    known.state = known.state if known.state in Defect.UNREPAIRED else Defect.State.CONFIRMED
    raise_severity(known, Rules(known.scenario), verdict.at)
    known.save_step(_SEEN_AGAIN, **_signed(verdict))
    return known


def open_defect(seen: Defect, action: str, **details: Any) -> Defect:
    rules = Rules(seen.scenario)
    seen.severity = rules.of_defect(seen.label, seen.run_count)
    seen.due_at = rules.due(seen.label, seen.severity, seen.opened_at)
    seen.save_step(action, **details)
    return seen


def move(defect: Defect, seen: Defect) -> None:
    """Makes this the sighting that later ones are measured against."""
    for name in _SIGHTING:
        setattr(defect, name, getattr(seen, name))


def raise_severity(defect: Defect, rules: Rules, since: datetime) -> bool:
    """Brings it up to what its class and run call for. Only a supervisor lowers one."""
    severity = rules.of_defect(defect.label, defect.run_count)
    if severity <= defect.severity:
        return False
    defect.severity = severity
    defect.due_at = min(filter(None, (defect.due_at, rules.due(defect.label, severity, since))))
    return True


def retract(verdict: Verdict, defect_id: int, instead: Verdict) -> Defect:
    """Takes back a confirmation, leaving the defect as its other confirmations show it, or else withdrawn."""
    defect = _locked(defect_id)
    other = Verdict.objects.confirming(defect).exclude(pk=verdict.pk).order_by("capture__taken_at", "pk").last()
    if other is None:
        if defect.state != Defect.State.CONFIRMED:
            raise Refused(
                _("Work on defect D%(id)s has begun, so its confirmation stands. Record “No fault found” on it.")
                % {"id": defect.pk}
            )
        defect.state, defect.closed_at = Defect.State.WITHDRAWN, instead.at
        defect.save_step(gettext_noop("Withdrawn"), **_signed(instead))
        return defect
    seen = verdict_sighting(other)
    move(defect, seen)
    if defect.label == verdict.label:
        defect.label = seen.label
    last, *before = defect.steps.reverse()[:2]
    if before and (last.action, last.at) == (_SEEN_AGAIN, verdict.at):
        defect.state, defect.severity, defect.due_at = before[0].state, before[0].severity, before[0].due_at
    defect.save_step(gettext_noop("A confirmation was taken back"), **_signed(instead))
    return defect


def _locked(pk: int) -> Defect:
    return Defect.objects.select_for_update(no_key=True).get(pk=pk)


def _signed(verdict: Verdict) -> dict[str, Any]:
    return {name: getattr(verdict, name) for name in ("by", "at", "note", "capture", "simulated")}
