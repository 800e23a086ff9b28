"""A defect's way from confirmed to verified. Only a person moves it: the absence of an alarm never does."""

from datetime import datetime

from django.db import transaction
from django.db.models import Q, QuerySet
from django.utils import timezone
from django.utils.translation import gettext as _
from django.utils.translation import gettext_noop

from webapp.accounts.models import User
from webapp.captures.models import Capture, Status
from webapp.captures.reasons import Reason
from webapp.defects.models import Defect, Severity
from webapp.defects.severity import Rules
from webapp.inspections.references import same_place
from webapp.refusals import Refused
from webapp.trail.models import record
from webapp.triage.models import Alarm

State = Defect.State
NEXT: dict[str, tuple[State, ...]] = {
    State.CONFIRMED: (State.ORDERED, State.REPAIRED, State.NO_FAULT),
    State.ORDERED: (State.REPAIRED, State.NO_FAULT),
    State.REPAIRED: (State.VERIFIED, State.CONFIRMED),
    State.NO_FAULT: (State.VERIFIED, State.CONFIRMED),
}
_ACTIONS = {
    State.ORDERED: gettext_noop("Ordered the repair"),
    State.REPAIRED: gettext_noop("Reported it repaired"),
    State.NO_FAULT: gettext_noop("Found no fault"),
    State.VERIFIED: gettext_noop("Verified it on a later picture"),
    State.CONFIRMED: gettext_noop("Found it still there"),
}
# A person can judge these although no model did.
_FIT_TO_SEE = (Reason.NO_MODEL, Reason.NO_REFERENCE)


@transaction.atomic
def advance(
    defect: Defect,
    by: User,
    state: str,
    *,
    note: str = "",
    capture: Capture | None = None,
    at: datetime | None = None,
    simulated: bool = False,
) -> Defect:
    """Moves it on. Verifying needs one of its `later_pictures`."""
    defect = Defect.objects.select_for_update(no_key=True).get(pk=defect.pk)
    if state not in NEXT.get(defect.state, ()):
        raise Refused(
            _("This defect is now “%(now)s”, so it cannot become “%(asked)s”.")
            % {"now": defect.get_state_display(), "asked": State(state).label}
        )
    if state == State.NO_FAULT and not note.strip():
        raise Refused(_("Say what was looked at and found."))
    at = at or timezone.now()
    if state == State.VERIFIED:
        _check_proof(defect, capture)
        defect.closed_at = at
    defect.state = state
    action = _ACTIONS[State(state)]
    defect.save_step(action, by=by, at=at, note=note, capture=capture, simulated=simulated)
    record(by, action, defect, note=note)
    return defect


def later_pictures(defect: Defect) -> QuerySet[Capture]:
    """Usable pictures of its place, newest first, taken after the work was reported done or else after its sighting."""
    since = defect.capture.taken_at
    if done := defect.steps.filter(action__in=[_ACTIONS[State.REPAIRED], _ACTIONS[State.NO_FAULT]]).last():
        since = since if defect.state in Defect.UNREPAIRED else max(since, done.at)
    pictures = same_place(defect.capture, defect.start_m, defect.end_m)
    if pictures is None:
        pictures = Capture.objects.filter(camera=defect.capture.camera_id)
    usable = pictures.filter(Q(status=Status.INSPECTED) | Q(reason__in=_FIT_TO_SEE), original__removed_at=None)
    return usable.filter(taken_at__gt=since, original__width__isnull=False).order_by("-taken_at", "-pk")


def _check_proof(defect: Defect, capture: Capture | None) -> None:
    if capture is None or not later_pictures(defect).filter(pk=capture.pk).exists():
        raise Refused(_("Verify it on a usable picture of the same place, taken after the work was reported done."))
    if alarm := Alarm.objects.unsettled().filter(recalls=defect).first():
        raise Refused(_("Alarm A%(id)s may show that it is still there. Judge that alarm first.") % {"id": alarm.pk})


@transaction.atomic
def reprioritise(defect: Defect, by: User, severity: int, due_at: datetime | None, reason: str) -> Defect:
    """A supervisor's severity and deadline for one defect. Without a date, its class's rule gives one."""
    defect = Defect.objects.select_for_update(no_key=True).get(pk=defect.pk)
    if defect.closed_at:
        raise Refused(_("This defect is closed."))
    if not reason.strip():
        raise Refused(_("Give the reason for the change."))
    by_rule = Rules(defect.scenario).due(defect.label, severity, timezone.now())
    defect.severity, defect.due_at = severity, None if severity == Severity.MONITOR else due_at or by_rule
    action = gettext_noop("Changed the severity or the deadline")
    defect.save_step(action, by=by, note=reason)
    record(by, action, defect, severity=defect.get_severity_display(), due=defect.due_at, reason=reason)
    return defect
