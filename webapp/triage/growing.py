"""What becomes of an alarm when more of its event is found, before or after a person has judged it."""

from django.utils import timezone
from django.utils.translation import gettext_noop

from inspection.merging import Event, Interval
from webapp.defects.confirming import raise_severity
from webapp.defects.models import MEASURES, Defect, Recall
from webapp.defects.severity import Rules
from webapp.scenarios.models import Threshold
from webapp.triage.models import Alarm, AlarmState

MORE = 0.25  # an event that reaches past the judged one by this share of its length is not what the person saw
_EXTENT = ["start_s", "end_s", "start_m", "end_m", "area", "run_count", "run_length"]
DESCRIPTION = [
    *("finding", "capture", "threshold", "label", "score", "severity", "stop_class", "look", "revision"),
    *("state", "defect", "recalls", "because", *_EXTENT),
]


def describe(alarm: Alarm, event: Event, threshold: Threshold, rules: Rules) -> None:
    peak = event.peak
    if alarm.finding_id != peak.key:
        alarm.finding_id, alarm.capture_id, alarm.threshold, alarm.look = peak.key, peak.capture, threshold, None
    alarm.label, alarm.score = peak.finding.label, peak.finding.score
    measure(alarm, event)
    alarm.severity = max(rules.of_alarm(label, event.run_count) for label in _labels(event))
    alarm.stop_class = any(rules.stops(label, event.run_count) for label in _labels(event))


def measure(alarm: Alarm, event: Event) -> None:
    alarm.start_s, alarm.end_s = event.span or (None, None)
    alarm.start_m, alarm.end_m = event.along or (None, None)
    alarm.area, alarm.run_count, alarm.run_length = event.area, event.run_count, event.run_length


def grow(alarm: Alarm, event: Event, threshold: Threshold, rules: Rules) -> None:
    """A verdict stands for what the person saw: a dismissed event that grows, or any that turns worse, is reopened."""
    longer = _beyond(event.span, alarm.start_s, alarm.end_s) or _beyond(event.along, alarm.start_m, alarm.end_m)
    if alarm.state in (AlarmState.DISMISSED, AlarmState.CONFIRMED):
        worse = max(rules.of_alarm(label) for label in _labels(event)) > max(
            alarm.severity, rules.of_alarm(alarm.label)
        )
        if alarm.defect:
            news = worse or (longer and alarm.defect.state not in Defect.UNREPAIRED)
        else:
            # Scores of two models cannot be compared.
            stronger = event.peak.finding.score > alarm.score and alarm.threshold.model_id == threshold.model_id
            news = worse or longer or (stronger and len(event.members) > 1)
        if not news:
            if alarm.defect_id:
                _extend(alarm, event, rules)
            return
        alarm.state, alarm.because = AlarmState.OPEN, Recall.EXTENDED
    before = alarm.finding_id, alarm.severity
    describe(alarm, event, threshold, rules)
    if longer or before[0] != alarm.finding_id or alarm.severity > before[1]:
        alarm.revision += 1


def _extend(alarm: Alarm, event: Event, rules: Rules) -> None:
    """The confirmed alarm keeps the peak that was judged; it and its defect take the event's whole extent."""
    before = [getattr(alarm, name) for name in _EXTENT]
    alarm.start_s, alarm.end_s = _hull(event.span, alarm.start_s, alarm.end_s)
    alarm.start_m, alarm.end_m = _hull(event.along, alarm.start_m, alarm.end_m)
    alarm.area = max(filter(None, (alarm.area, event.area)), default=None)
    alarm.run_count, alarm.run_length = max((alarm.run_count, alarm.run_length), (event.run_count, event.run_length))
    if before == [getattr(alarm, name) for name in _EXTENT]:
        return
    shown = Defect.objects.filter(pk=alarm.defect_id or 0, capture=alarm.capture_id, state__in=Defect.UNREPAIRED)
    if defect := shown.select_for_update(no_key=True).first():
        for name in MEASURES:
            setattr(defect, name, getattr(alarm, name))
        if raise_severity(defect, rules, timezone.now()):
            alarm.severity = defect.severity
            defect.save_step(gettext_noop("Raised the severity: it is part of a longer run"))
        else:
            defect.save()


def _labels(event: Event) -> set[str]:
    return {seen.finding.label for seen in event.members}


def _hull(new: Interval | None, start: float | None, end: float | None) -> tuple[float | None, float | None]:
    if new is None or start is None or end is None:
        return new or (start, end)
    return min(new[0], start), max(new[1], end)


def _beyond(new: Interval | None, start: float | None, end: float | None) -> bool:
    if new is None or start is None or end is None:
        return False
    return max(start - new[0], 0) + max(new[1] - end, 0) > min(MORE * (end - start), 1.0) + 1e-6
