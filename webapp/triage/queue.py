"""Hands out waiting alarms, so that no two inspectors have the same one on screen."""

from collections.abc import Collection, Sequence
from datetime import timedelta

from django.db import transaction
from django.db.models import Q
from django.utils import timezone
from django.utils.translation import gettext as _
from django.utils.translation import gettext_noop

from webapp.accounts.models import User
from webapp.refusals import Refused
from webapp.trail.models import record
from webapp.triage.models import Alarm, AlarmQuerySet, AlarmState, Verdict

HOLD = timedelta(seconds=60)  # an open screen renews it; a closed one lets go after this at the latest
HAND = 4  # the alarm on screen, and those loaded behind it


def for_inspector(alarms: AlarmQuerySet, user: User) -> AlarmQuerySet:
    """What this person should be given: not a colleague's, and not what they have already passed on."""
    theirs = alarms.unsettled().filter(Q(assignee=None) | Q(assignee=user))
    passed_on = Alarm.objects.filter(state__in=[AlarmState.UNSURE, AlarmState.ESCALATED]).values_list("pk", flat=True)
    own = Verdict.objects.standing().filter(alarm__in=list(passed_on), by=user).values_list("alarm", flat=True)
    theirs = theirs.exclude(pk__in=[pk for pk in own if pk])
    return theirs if user.supervises else theirs.exclude(state=AlarmState.ESCALATED)


@transaction.atomic
def deal(
    alarms: AlarmQuerySet, user: User, keep: Sequence[int] = (), skip: Collection[int] = (), count: int = HAND
) -> list[int]:
    """Holds `keep`, then the most urgent free alarms up to `count`, and lets go of whatever else the user held."""
    # Rows that a colleague is taking at this moment are skipped, and the conditions are checked again under the lock.
    free = Alarm.objects.unsettled().free_for(user).select_for_update(skip_locked=True, no_key=True, of=["self"])
    hand = list(free.filter(pk__in=keep).values_list("pk", flat=True))
    wanted = for_inspector(alarms, user).free_for(user).exclude(pk__in=[*keep, *skip]).urgent_first()
    hand += wanted.select_for_update(skip_locked=True, no_key=True, of=["self"]).values_list("pk", flat=True)[
        : max(count - len(hand), 0)
    ]
    held = Alarm.objects.filter(held_by=user).exclude(pk__in=hand).select_for_update(skip_locked=True, no_key=True)
    Alarm.objects.filter(pk__in=held.values("pk")).update(held_by=None, held_until=None)
    Alarm.objects.filter(pk__in=hand).update(held_by=user, held_until=timezone.now() + HOLD)
    return hand


@transaction.atomic
def assign(alarm: Alarm, to: User | None, by: User) -> None:
    """An inspector takes a free alarm or gives back their own; a supervisor gives any to anyone."""
    alarm = Alarm.objects.select_for_update(no_key=True).get(pk=alarm.pk)
    if to and not (to.is_active and to.inspects):
        raise Refused(_("%(who)s cannot judge alarms.") % {"who": to})
    if not by.supervises and not {to, alarm.assignee} <= {by, None}:
        raise Refused(_("Only a supervisor assigns alarms to other people, or takes them away."))
    alarm.assignee = to
    alarm.save(update_fields=["assignee"])
    record(by, gettext_noop("Assigned an alarm"), alarm, to=str(to or ""))
