"""Releasing and holding a batch."""

from datetime import datetime

from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone
from django.utils.translation import gettext as _
from django.utils.translation import gettext_noop

from webapp.accounts.models import User
from webapp.captures.models import Batch
from webapp.refusals import Refused
from webapp.signoff.coverage import coverage_of
from webapp.signoff.models import SignOff
from webapp.signoff.obstacles import Obstacle, faults_stamp, obstacles
from webapp.trail.models import record

LONGEST_REASON = 2000
SIGNED: dict[str, str] = {
    SignOff.Decision.RELEASED: gettext_noop("Released a batch"),
    SignOff.Decision.HELD: gettext_noop("Held a batch"),
}


@transaction.atomic
def sign_off(
    batch: Batch, by: User, decision: str, reason: str = "", *, stamp: str = "", at: datetime | None = None
) -> SignOff:
    """`decision` is "released" or "held". `stamp` is the `faults_stamp` of what the signer was shown."""
    # Workers take this lock to raise alarms, so none can slip in between the check and the release.
    current = Batch.objects.select_for_update(no_key=True).get(pk=batch.pk)
    reason = reason.strip()
    if current.kind == Batch.Kind.TEACHING:
        raise Refused(_("Pictures to teach from are not signed off."))
    if not current.completed_at:
        raise Refused(_("The upload is not complete yet. Sign off once everything has been sent."))
    if current.state == decision:
        raise Refused(
            _("Someone has already signed this batch off: %(state)s.") % {"state": current.get_state_display()}
        )

    coverage = coverage_of(current)
    outstanding = obstacles(coverage)
    if decision == SignOff.Decision.HELD:
        if not reason and not outstanding:
            raise Refused(_("Nothing is outstanding, so say why the batch is held."))
    elif outstanding:
        _check_override(outstanding, by, reason)
        if stamp and stamp != faults_stamp(coverage):
            raise Refused(_("The open alarms or defects changed while you were writing. Look again, then release."))
    elif current.state == Batch.State.HELD and not reason:
        raise Refused(_("Say why the hold is lifted."))

    batch.state = decision
    batch.save(update_fields=["state"])
    counts = {each.kind.value: each.count for each in outstanding}
    acknowledge(by, batch)
    record(by, SIGNED[decision], batch, reason=reason, **counts)
    return batch.signoffs.create(decision=decision, by=by, reason=reason, outstanding=counts, at=at or timezone.now())


def _check_override(outstanding: list[Obstacle], by: User, reason: str) -> None:
    words = {"outstanding": "; ".join(f"{each.kind.label}: {each.count}" for each in outstanding)}
    if not by.supervises:
        raise Refused(_("Only a supervisor can release over this. %(outstanding)s.") % words)
    if not reason:
        raise Refused(_("Give your reason for releasing over this. %(outstanding)s.") % words)


def reopenings_for(user: User) -> QuerySet[SignOff]:
    """Of batches that this user released, and not yet acknowledged."""
    return SignOff.objects.filter(tell=user, acknowledged_at=None).select_related("batch")


def acknowledge(user: User, batch: Batch) -> None:
    reopenings_for(user).filter(batch=batch).update(acknowledged_at=timezone.now())
