"""The pictures behind each figure."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from django.db import models
from django.db.models import F, Min, Q, QuerySet
from django.utils.translation import gettext_lazy as _

from webapp.captures.models import Capture, Status
from webapp.maps.places import place, with_places
from webapp.pictures.links import picture_url
from webapp.rates.estimators import Basis, Truth
from webapp.rates.models import Outcome
from webapp.rates.summaries import Scope
from webapp.scenarios.labels import label_name
from webapp.triage.models import REAL, Alarm, AlarmState, Decision, Verdict


class Shown(models.TextChoices):
    MISSED = "missed", _("Missed")
    CAUGHT = "caught", _("Caught")
    FALSE = "false", _("False alarms")
    DOUBTFUL = "doubtful", _("In doubt")
    AUDITED = "audited", _("Audited")
    KNOWN = "known", _("Known misses")
    ALARMS = "alarms", _("Alarms")
    DISMISSED = "dismissed", _("Dismissed")
    SLOWEST = "slowest", _("Slowest verdicts")
    NOT_INSPECTED = "not_inspected", _("Not inspected")


_OUTCOMES = {
    Shown.MISSED: Q(truth=Truth.MISSED),
    Shown.CAUGHT: Q(truth=Truth.CAUGHT),
    Shown.FALSE: Q(truth=Truth.NORMAL, alarmed=True),
    Shown.DOUBTFUL: Q(truth=Truth.DOUBTFUL),
    Shown.AUDITED: Q(basis=Basis.AUDIT),
}
_TONES = {Decision.MISSED: "fault", Decision.CLEAN: "clear", Decision.UNSURE: "alarm"}


@dataclass(frozen=True)
class Tile:
    capture: int
    taken_at: datetime
    place: str
    picture: str
    url: str
    tone: str
    state: str
    label: str = ""


def rows_behind(scope: Scope, shown: Shown) -> Any:
    """Ids, newest first, for `tiles`: of captures, alarms or verdicts."""
    if shown in _OUTCOMES:
        outcomes = Outcome.objects.filter(_OUTCOMES[shown], tally__in=scope.tallies, label=scope.label)
        return sorted((pk for group in outcomes.values_list("captures", flat=True) for pk in group), reverse=True)

    def within(path: str) -> Q:
        conditions = {"batch__in": scope.tallies.values("batch"), "camera__scenario": scope.scenario}
        conditions |= {"inspection__model": scope.version} if scope.version else {}
        return Q(**{path + name: value for name, value in conditions.items()})

    rows: QuerySet[Any]
    if shown == Shown.NOT_INSPECTED:
        rows = Capture.objects.filter(within("")).exclude(status=Status.INSPECTED)
    elif shown == Shown.KNOWN:
        rows = Verdict.objects.standing().filter(within("capture__"), decision=Decision.MISSED)
        rows = rows.filter(Q(label=scope.label) if scope.label else Q()).exclude(source=Verdict.Source.AUDIT)
    else:
        rows = Alarm.objects.distinct_events().filter(within("capture__"))
        if scope.label:
            real = Q(state__in=REAL, defect__isnull=False)
            rows = rows.filter(real & Q(defect__label=scope.label) | ~real & Q(label=scope.label))
        if shown == Shown.DISMISSED:
            rows = rows.filter(state=AlarmState.DISMISSED)
        if shown == Shown.SLOWEST:
            rows = rows.annotate(wait=Min("verdicts__at") - F("raised_at")).filter(wait__isnull=False)
            return rows.order_by("-wait", "pk").values_list("pk", flat=True)
    return rows.order_by("-pk").values_list("pk", flat=True)


def tiles(shown: Shown, ids: Sequence[int]) -> list[Tile]:
    alarms = with_places(Alarm.objects.distinct_events().select_related("finding"), "capture")
    verdicts = with_places(Verdict.objects.standing().filter(alarm=None), "capture")
    if shown == Shown.KNOWN:
        found = {pk: _of_verdict(verdict) for pk, verdict in verdicts.in_bulk(ids).items()}
    elif shown not in (*_OUTCOMES, Shown.NOT_INSPECTED):
        found = {pk: _of_alarm(alarm) for pk, alarm in alarms.in_bulk(ids).items()}
    else:
        found = {pk: _of_capture(capture) for pk, capture in with_places(Capture.objects.all()).in_bulk(ids).items()}
        if shown != Shown.NOT_INSPECTED:
            # Each capture is shown by what says most about it: a miss, else a real alarm, else any alarm or verdict.
            about: list[Any] = [*alarms.filter(capture__in=ids), *verdicts.filter(capture__in=ids)]
            for each in sorted(about, key=_telling):
                found[each.capture_id] = _of_alarm(each) if isinstance(each, Alarm) else _of_verdict(each)
    return [found[pk] for pk in ids if pk in found]


def _telling(each: Any) -> int:
    if isinstance(each, Alarm):
        return 3 if each.state in REAL else 2 if each.unsettled else 1
    return 4 if each.decision == Decision.MISSED else 0


def tile(capture: Capture, tone: str, state: Any, label: str = "", url: str = "", **region: Any) -> Tile:
    """`region` is the box and time to show."""
    picture, url = picture_url(capture.pk, **region), url or capture.get_absolute_url()
    return Tile(capture.pk, capture.taken_at, place(capture), picture, url, tone, str(state), label_name(label))


def _of_capture(capture: Capture) -> Tile:
    if capture.status == Status.INSPECTED:
        return tile(capture, "plain", _("Part of an alarm"))
    return tile(capture, "unknown", capture.get_reason_display() or capture.get_status_display())


def _of_alarm(alarm: Alarm) -> Tile:
    region = {"box": alarm.finding.box, "time": alarm.finding.time}
    return tile(alarm.capture, alarm.tone, alarm.get_state_display(), alarm.label, alarm.get_absolute_url(), **region)


def _of_verdict(verdict: Verdict) -> Tile:
    tone = _TONES.get(Decision(verdict.decision), "plain")
    state = verdict.get_source_display() if verdict.source == Verdict.Source.FIELD else verdict.get_decision_display()
    return tile(verdict.capture, tone, state, verdict.label, box=verdict.box, time=verdict.time)
