"""Plays the depot's past shifts: verdicts from the scenes' ground truth, each marked as simulated."""

from contextlib import suppress
from datetime import datetime, timedelta

from inspection.geometry import overlap
from webapp.accounts.models import User
from webapp.captures.models import Batch
from webapp.defects.models import Defect
from webapp.defects.repairs import advance, later_pictures
from webapp.demo.batches import Sender
from webapp.rates import audits
from webapp.rates.counting import catch_up
from webapp.refusals import Refused
from webapp.scenarios.models import Task
from webapp.signoff.coverage import coverage_of
from webapp.signoff.obstacles import obstacles
from webapp.signoff.signing import sign_off
from webapp.triage.models import Alarm, AlarmState, Decision, Harmless
from webapp.triage.verdicts import judge

State = Defect.State


def play(history: list[Batch], sender: Sender, inspector: User) -> None:
    """The last two days' batches are left as they came in."""
    catch_up()
    past = sorted((b for b in history if b.taken_at < sender.now - timedelta(days=2)), key=lambda b: b.taken_at)
    for batch in past:
        at = batch.taken_at + timedelta(minutes=2)
        Batch.objects.filter(pk=batch.pk).update(created_at=batch.taken_at, completed_at=at, owner=inspector)
        batch.alarms.update(raised_at=at)
        for turn, alarm in enumerate(batch.alarms.order_by("pk"), 1):
            _judge(alarm, sender, inspector, at + timedelta(seconds=40 * turn))
        _audit(batch, sender, inspector, at + timedelta(hours=1))
        _sign(batch, sender.by, at + timedelta(minutes=9))
    for defect in Defect.objects.filter(state=State.CONFIRMED, capture__batch__in=past):
        _repair(defect, sender, inspector)
    catch_up()


def _judge(alarm: Alarm, sender: Sender, by: User, at: datetime) -> None:
    alarm.refresh_from_db()  # an earlier verdict may have made it a known defect
    if alarm.state != AlarmState.OPEN:
        return
    seen = alarm.batch_id, alarm.capture.name
    box, time = alarm.finding.plain().box, alarm.finding.time or 0
    labels = [fault.label for fault in sender.faults.get(seen, []) if overlap(fault.box, box) > 0.25]
    labels += [alarm.label for start, end in sender.arcs.get(seen, []) if start <= time <= end]
    if labels:
        judge(alarm, by, Decision.CONFIRMED, label=labels[0], at=at, simulated=True)
    else:
        reason = Harmless.DIRT if alarm.scenario.task == Task.EXTERIOR else Harmless.NORMAL
        judge(alarm, by, Decision.DISMISSED, reason=reason, at=at, simulated=True)


def _audit(batch: Batch, sender: Sender, by: User, at: datetime) -> None:
    for audit in audits.waiting().filter(capture__batch=batch, capture__original__duration=None):
        faults = [audits.Fault(fault.label, fault.box) for fault in sender.faults[batch.pk, audit.capture.name]]
        audits.answer(audit, by, faults, at=at, simulated=True)


def _sign(batch: Batch, by: User, at: datetime) -> None:
    reason = "Simulated: what is outstanding was checked on foot." if obstacles(coverage_of(batch)) else ""
    with suppress(Refused):  # a visitor, or an earlier start, has signed it
        sign_off(batch, by, Batch.State.RELEASED, reason, at=at)


def _repair(defect: Defect, sender: Sender, by: User) -> None:
    """A defect is repaired when the story says so: when a later picture of its place no longer shows it."""
    seen = defect.capture.taken_at
    advance(defect, by, State.ORDERED, at=seen + timedelta(hours=2), simulated=True)
    later = list(later_pictures(defect).filter(original__duration=None))
    if later and not any(sender.faults.get((capture.batch_id, capture.name)) for capture in later):
        defect = advance(defect, by, State.REPAIRED, at=seen + timedelta(days=1), simulated=True)
        if (proof := later[-1]).taken_at < sender.now - timedelta(days=2):
            with suppress(Refused):  # an alarm on the spot waits for the visitor
                advance(defect, by, State.VERIFIED, capture=proof, at=proof.taken_at, simulated=True)
