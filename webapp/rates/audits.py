"""The audit queue, and answering it."""

from collections.abc import Sequence
from datetime import datetime, timedelta
from typing import NamedTuple

from django.db import transaction
from django.db.models import Exists, OuterRef, QuerySet
from django.utils import timezone
from django.utils.translation import gettext as _

from inspection.errors import InputError
from webapp.accounts.models import User
from webapp.captures.models import Status
from webapp.rates.models import Audit
from webapp.refusals import Refused
from webapp.triage import verdicts
from webapp.triage.joining import lock_batches
from webapp.triage.models import AlarmMember, Decision, Verdict

LAPSE = timedelta(days=14)  # after this an audit leaves the queue, and counts as unanswered
_GOLDEN = 0.618033988749895


class Fault(NamedTuple):
    label: str
    box: Sequence[float]
    time: float | None = None


def _answerable() -> QuerySet[Audit]:
    """Not those that have since alarmed, or shown a fault, or lost their picture."""
    alarmed = Exists(AlarmMember.objects.filter(finding__inspection__capture=OuterRef("capture")))
    missed = Exists(Verdict.objects.standing().filter(capture=OuterRef("capture"), decision=Decision.MISSED))
    audits = Audit.objects.filter(capture__status=Status.INSPECTED, capture__original__removed_at=None)
    return audits.filter(~alarmed, ~missed).order_by("turn")


def waiting() -> QuerySet[Audit]:
    return _answerable().filter(decision="", drawn_at__gt=timezone.now() - LAPSE)


def in_doubt() -> QuerySet[Audit]:
    """Answered with "cannot tell". Each widens the miss rate's interval as a fault would, until somebody settles it."""
    return _answerable().filter(decision=Decision.UNSURE)


def next_for(user: User, audits: QuerySet[Audit]) -> Audit | None:
    """Each person starts at their own point of the random order, so two meet only when the queue is nearly empty."""
    return audits.filter(turn__gte=user.pk * _GOLDEN % 1).first() or audits.first()


def answers(audit: Audit) -> QuerySet[Verdict]:
    return Verdict.objects.standing().filter(capture=audit.capture_id, source=Verdict.Source.AUDIT)


@transaction.atomic
def answer(
    audit: Audit,
    by: User,
    faults: Sequence[Fault] = (),
    *,
    unsure: bool = False,
    at: datetime | None = None,
    simulated: bool = False,
) -> list[Verdict]:
    """With no faults the capture is clean. An earlier "cannot tell" gives way; any other answer stands until undone."""
    if faults and unsure:
        raise InputError(_("Either mark the faults or say that you cannot tell."))
    capture, source = audit.capture, Verdict.Source.AUDIT
    lock_batches([capture.batch_id])
    for earlier in answers(audit):
        if earlier.decision != Decision.UNSURE:
            raise Refused(_("%(who)s has already audited this capture.") % {"who": earlier.by})
        verdicts.undo(earlier, by, at=at, simulated=simulated)
    if faults:
        return [
            verdicts.report_miss(capture, by, label, box, source, time=time, at=at, simulated=simulated)
            for label, box, time in faults
        ]
    return [(verdicts.cannot_tell if unsure else verdicts.pass_clean)(capture, by, source, at=at, simulated=simulated)]


@transaction.atomic
def take_back(audit: Audit, by: User) -> None:
    """Undoes the answer, and the audit waits again."""
    if not (given := list(answers(audit))):
        raise Refused(_("This audit has no answer to undo."))
    for verdict in given:
        verdicts.undo(verdict, by)
