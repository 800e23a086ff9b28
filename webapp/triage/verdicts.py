"""What a person decides about an alarm or a capture. Each decision, and each undoing, is one more row."""

import math
from collections.abc import Sequence
from datetime import datetime

from django.db import transaction
from django.db.models import Exists, OuterRef, QuerySet
from django.utils import timezone
from django.utils.translation import gettext as _
from django.utils.translation import gettext_noop

from inspection.errors import InputError
from inspection.geometry import Box, Point, area, overlap
from inspection.merging import ARC_GAP
from webapp.accounts.models import User
from webapp.captures.models import Capture
from webapp.defects.confirming import confirm, retract
from webapp.defects.severity import Rules, fault_class
from webapp.refusals import Refused
from webapp.signoff.reopening import reopen
from webapp.trail.models import record
from webapp.triage.bulk import take_back
from webapp.triage.clean import doubted
from webapp.triage.joining import lock_batches, point_out, recheck
from webapp.triage.models import Alarm, AlarmMember, AlarmState, Decision, Harmless, Verdict

ON_ALARMS = {
    Decision.CONFIRMED: gettext_noop("Confirmed an alarm"),
    Decision.DISMISSED: gettext_noop("Dismissed an alarm"),
    Decision.UNSURE: gettext_noop("Could not judge an alarm"),
    Decision.ESCALATED: gettext_noop("Escalated an alarm"),
}


@transaction.atomic
def judge(
    alarm: Alarm,
    by: User,
    decision: str,
    *,
    reason: str = "",
    label: str = "",
    note: str = "",
    same_defect: bool = False,
    revision: int | None = None,
    at: datetime | None = None,
    simulated: bool = False,
) -> Verdict:
    """`revision` is that of the alarm as the person saw it; changing a settled alarm needs it.

    `label` corrects the class of a confirmed fault, and `same_defect` accepts a doubtful match.
    """
    if decision == Decision.DISMISSED and reason not in Harmless.values:
        raise InputError(_("Give the reason for dismissing it."))
    (batch,) = lock_batches([alarm.batch_id])
    alarm = Alarm.objects.select_related("finding", "scenario", "capture").get(pk=alarm.pk)
    latest = alarm.latest_verdict()
    _check_free(alarm, latest, by, revision)
    verdict = Verdict.on(alarm, by, decision, replaces=latest, note=note, at=at or timezone.now(), simulated=simulated)
    was_confirmed = alarm.defect_id if latest and latest.decision == Decision.CONFIRMED else None
    retracted = None
    if decision == Decision.CONFIRMED:
        verdict.label = fault_class(alarm.scenario, label) if label and label != alarm.label else alarm.label
        verdict.defect = confirm(verdict, same_as=was_confirmed or (alarm.recalls_id if same_defect else None))
        alarm.severity = verdict.defect.severity
    else:
        verdict.reason = reason if decision == Decision.DISMISSED else ""
        retracted = retract(latest, was_confirmed, verdict) if latest and was_confirmed else None
    verdict.save()
    was_settled = not alarm.unsettled
    _set_state(alarm, decision, verdict)
    record(by, ON_ALARMS[Decision(decision)], alarm, **_details(verdict))
    if verdict.defect:
        point_out(verdict.defect, batch)
    if retracted:
        recheck(retracted)
    if was_settled and decision != Decision.DISMISSED:
        reopen(batch, gettext_noop("A verdict was changed after release."))
    if decision == Decision.CONFIRMED and alarm.spot_check_of and not alarm.spot_check_of.undone_at:
        take_back(alarm.spot_check_of, by, _("Spot check A%(id)s was a real fault.") % {"id": alarm.pk})
    return verdict


def _check_free(alarm: Alarm, latest: Verdict | None, by: User, revision: int | None) -> None:
    names = {"id": alarm.pk, "who": latest and latest.by, "state": alarm.get_state_display()}
    if alarm.state == AlarmState.MERGED:
        raise Refused(_("A%(id)s turned out to be part of another alarm. Judge that one.") % names)
    stale = not alarm.unsettled if revision is None else revision != alarm.revision
    if stale and latest and alarm.state == latest.decision:
        raise Refused(_("%(who)s has already judged A%(id)s: %(state)s.") % names)
    if stale:
        raise Refused(_("A%(id)s has changed since you opened it. Look at it again.") % names)
    if latest and latest.by != by and not by.supervises:
        if alarm.state == AlarmState.ESCALATED:
            raise Refused(_("A%(id)s was escalated, so a supervisor decides it.") % names)
        if not alarm.unsettled:
            raise Refused(_("Only %(who)s or a supervisor can change the verdict on A%(id)s.") % names)


def _set_state(alarm: Alarm, state: str, verdict: Verdict) -> None:
    alarm.state, alarm.defect, alarm.held_by, alarm.held_until = state, verdict.defect, None, None
    alarm.revision += 1
    alarm.save(update_fields=["state", "defect", "severity", "stop_class", "revision", "held_by", "held_until"])


def _details(verdict: Verdict) -> dict[str, str]:
    return {name: value for name in ("label", "reason", "note") if (value := getattr(verdict, name))}


@transaction.atomic
def undo(verdict: Verdict, by: User, *, at: datetime | None = None, simulated: bool = False) -> Verdict:
    """Its alarm is open again, and a defect that rested on it alone is withdrawn."""
    (batch,) = lock_batches([verdict.capture.batch_id])
    if not Verdict.objects.standing().filter(pk=verdict.pk).exists():
        raise Refused(_("This verdict has already been undone or changed."))
    if verdict.by != by and not by.supervises:
        raise Refused(_("Only %(who)s or a supervisor can undo this verdict.") % {"who": verdict.by})
    undoing = verdict.undoing(by, at=at or timezone.now(), simulated=simulated)
    alarm = Alarm.objects.filter(pk=verdict.alarm_id or 0).first()
    defect_id = alarm.defect_id if alarm else verdict.defect_id
    retracted = retract(verdict, defect_id, undoing) if defect_id else None
    undoing.save()
    record(by, gettext_noop("Undid a verdict"), alarm or verdict.capture, verdict=verdict.decision)
    if alarm:
        rules = Rules(alarm.scenario)
        alarm.stop_class = rules.stops(alarm.label, alarm.run_count)
        if verdict.decision == Decision.CONFIRMED and not alarm.because:
            alarm.severity = rules.of_alarm(alarm.label, alarm.run_count)
        _set_state(alarm, AlarmState.OPEN, undoing)
        reopen(batch, gettext_noop("A verdict was undone after release."))
    if retracted:
        recheck(retracted)
    return undoing


@transaction.atomic
def pass_clean(
    capture: Capture, by: User, source: str, *, note: str = "", at: datetime | None = None, simulated: bool = False
) -> Verdict:
    """A person looked at the whole capture and saw no fault."""
    lock_batches([capture.batch_id])
    _check_viewable(capture)
    faulty = capture.verdicts.standing().filter(decision__in=[Decision.CONFIRMED, Decision.MISSED])
    if faulty.exists() or Alarm.objects.seen_on(capture).distinct_events().exclude(state=AlarmState.DISMISSED).exists():
        raise Refused(_("This capture has a fault or an alarm that is not dismissed, so it is not clean."))
    record(by, gettext_noop("Passed a capture as clean"), capture)
    return capture.verdicts.create(
        decision=Decision.CLEAN, by=by, source=source, note=note, at=at or timezone.now(), simulated=simulated
    )


def pass_all_clean(
    captures: QuerySet[Capture], by: User, source: str, *, at: datetime | None = None, simulated: bool = False
) -> int:
    """Passes those that are readable, not in doubt and not yet passed, and returns how many."""
    passed = Verdict.objects.standing().filter(capture=OuterRef("pk"), decision=Decision.CLEAN)
    chosen = captures.filter(~Exists(passed), original__width__isnull=False).exclude(doubted())
    fields = {"decision": Decision.CLEAN, "by": by, "source": source, "at": at or timezone.now()}
    verdicts = [Verdict(capture_id=pk, simulated=simulated, **fields) for pk in chosen.values_list("pk", flat=True)]
    return len(Verdict.objects.bulk_create(verdicts, batch_size=2000))


def cannot_tell(
    capture: Capture, by: User, source: str, *, note: str = "", at: datetime | None = None, simulated: bool = False
) -> Verdict:
    """Of a whole capture."""
    return capture.verdicts.create(
        decision=Decision.UNSURE, by=by, source=source, note=note, at=at or timezone.now(), simulated=simulated
    )


@transaction.atomic
def report_miss(
    capture: Capture,
    by: User,
    label: str,
    box: Sequence[float],
    source: str,
    *,
    outline: Sequence[Point] = (),
    time: float | None = None,
    note: str = "",
    at: datetime | None = None,
    simulated: bool = False,
) -> Verdict:
    """A fault on which there is no alarm. It becomes a defect."""
    (batch,) = lock_batches([capture.batch_id])
    _check_viewable(capture)
    if capture.camera is None:
        raise Refused(_("Match this capture to a camera first."))
    region = _inside(box, capture)
    if capture.original.is_video and (time is None or not 0 <= time <= (capture.original.duration or 0)):
        raise InputError(_("Give the time, within the video, at which the fault shows."))
    verdict = Verdict(capture=capture, decision=Decision.MISSED, source=source, by=by, note=note, simulated=simulated)
    verdict.label, verdict.box = fault_class(capture.camera.scenario, label), list(region)
    verdict.outline, verdict.time = [list(point) for point in outline], time if capture.original.is_video else None
    verdict.at = at or timezone.now()
    _check_unalarmed(capture, region, verdict.time)
    verdict.defect = confirm(verdict)
    verdict.save()
    point_out(verdict.defect, batch)
    record(by, gettext_noop("Marked a missed fault"), capture, **_details(verdict))
    reopen(batch, gettext_noop("A missed fault was marked after release."))
    return verdict


def _check_viewable(capture: Capture) -> None:
    if capture.original.width is None:
        raise Refused(_("This capture has no readable picture to judge."))


def _inside(box: Sequence[float], capture: Capture) -> Box:
    width, height = capture.original.width or 0, capture.original.height or 0
    if len(box) == 4 and all(map(math.isfinite, box)):
        region = max(box[0], 0), max(box[1], 0), min(box[2], width), min(box[3], height)
        if area(region) > 0:
            return region
    raise InputError(_("Draw a box inside the picture: left, top, right, bottom."))


def same_spot(alarm: Box, fault: Box) -> bool:
    """The alarm is on this fault, and not merely beside it or around half the picture."""
    return overlap(alarm, fault) >= 0.6 and 0.25 <= area(alarm) / area(fault) <= 4


def _check_unalarmed(capture: Capture, region: Box, time: float | None) -> None:
    """A fault that did alarm is no miss, and counting it as one would make the miss rate wrong."""
    members = AlarmMember.objects.filter(finding__inspection__capture=capture).select_related("finding")
    if time is not None:
        members = members.filter(finding__time__range=(time - ARC_GAP, time + ARC_GAP))
    for member in members:
        if same_spot(member.finding.plain().box, region):
            raise Refused(
                _("Alarm A%(id)s is already on this spot. Confirm that alarm instead.") % {"id": member.alarm_id}
            )
