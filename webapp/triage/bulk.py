"""Dismissing a flood of alarms together, with a random few held back to be checked singly."""

import secrets
from collections.abc import Collection
from datetime import datetime

from django.db import transaction
from django.db.models import F, Q
from django.utils import timezone
from django.utils.translation import gettext as _
from django.utils.translation import gettext_noop

from inspection.errors import InputError
from webapp.accounts.models import User
from webapp.defects.models import Severity
from webapp.refusals import Refused
from webapp.signoff.reopening import reopen
from webapp.trail.models import record
from webapp.triage.joining import lock_batches
from webapp.triage.models import Alarm, AlarmQuerySet, AlarmState, BulkDismissal, Decision, Harmless, Verdict

MOST = 1000


def dismissable(alarms: AlarmQuerySet, by: User) -> AlarmQuerySet:
    """Leaves out the critical, what recalls a defect or a verdict, spot checks, and other people's."""
    return (
        alarms.filter(state=AlarmState.OPEN, severity__lt=Severity.STOP, because="", spot_check_of=None)
        .filter(Q(assignee=None) | Q(assignee=by))
        .free_for(by)
    )


def spot_checks(count: int) -> int:
    return min(count // 2, 3 + count // 100)


@transaction.atomic
def dismiss_together(
    alarms: Collection[int], by: User, reason: str, *, at: datetime | None = None, simulated: bool = False
) -> BulkDismissal:
    """Alarms that are not `dismissable` are left as they are."""
    if reason not in Harmless.values:
        raise InputError(_("Give the reason for dismissing them."))
    if len(alarms) > MOST:
        raise InputError(_("Dismiss at most %(most)s alarms at a time.") % {"most": MOST})
    asked = Alarm.objects.filter(pk__in=alarms)
    lock_batches(set(asked.values_list("batch", flat=True)))
    chosen = list(dismissable(asked, by).select_related("finding"))
    if len(chosen) < 2:
        raise Refused(_("Choose at least two open alarms. Critical ones are judged singly."))
    bulk = BulkDismissal.objects.create(reason=reason, by=by, at=at or timezone.now())
    secrets.SystemRandom().shuffle(chosen)
    checked, dismissed = chosen[: spot_checks(len(chosen))], chosen[spot_checks(len(chosen)) :]
    latest = {verdict.alarm_id: verdict for verdict in Verdict.objects.filter(alarm__in=dismissed, replaced_by=None)}
    fields = {"source": Verdict.Source.BULK, "bulk": bulk, "reason": reason, "at": bulk.at, "simulated": simulated}
    Verdict.objects.bulk_create(
        Verdict.on(alarm, by, Decision.DISMISSED, replaces=latest.get(alarm.pk), **fields) for alarm in dismissed
    )
    asked.filter(pk__in=[alarm.pk for alarm in checked]).update(spot_check_of=bulk)
    asked.filter(pk__in=[alarm.pk for alarm in dismissed]).update(
        state=AlarmState.DISMISSED, revision=F("revision") + 1, held_by=None, held_until=None
    )
    record(by, gettext_noop("Dismissed alarms together"), bulk, dismissed=len(dismissed), spot_checks=len(checked))
    return bulk


def undo_together(bulk: BulkDismissal, by: User) -> int:
    if bulk.by != by and not by.supervises:
        raise Refused(_("Only %(who)s or a supervisor can undo this dismissal.") % {"who": bulk.by})
    return take_back(bulk, by)


@transaction.atomic
def take_back(bulk: BulkDismissal, by: User, why: str = "") -> int:
    """Opens its alarms again, other than those that someone has judged since, and returns how many."""
    batches = lock_batches(set(bulk.verdicts.values_list("alarm__batch", flat=True)))
    if not BulkDismissal.objects.filter(pk=bulk.pk, undone_at=None).update(undone_at=timezone.now()):
        raise Refused(_("This dismissal has already been undone."))
    verdicts = list(bulk.verdicts.standing())
    Verdict.objects.bulk_create(verdict.undoing(by, note=why) for verdict in verdicts)
    Alarm.objects.filter(pk__in=[verdict.alarm_id or 0 for verdict in verdicts]).update(
        state=AlarmState.OPEN, revision=F("revision") + 1
    )
    bulk.spot_checks.filter(state=AlarmState.OPEN).update(spot_check_of=None)
    record(by, gettext_noop("Undid a bulk dismissal"), bulk, reopened=len(verdicts), why=why)
    for batch in batches:
        reopen(batch, gettext_noop("A bulk dismissal was undone after release."))
    return len(verdicts)
