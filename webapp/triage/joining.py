"""Joins alarms to the defects that they show, and frees them when a join no longer holds."""

from collections.abc import Collection, Sequence

from django.db.models import F
from django.utils.translation import gettext_noop

from webapp.captures.models import Batch
from webapp.defects.matching import alarm_sighting, alarms_near, matches
from webapp.defects.models import Defect, Recall
from webapp.defects.places import Fit, fit
from webapp.signoff.reopening import reopen
from webapp.triage.models import Alarm, AlarmState


def lock_batches(batches: Collection[int]) -> list[Batch]:
    """Whoever changes alarms holds their batch's row, so workers, verdicts and sign-off take turns."""
    return list(Batch.objects.filter(pk__in=batches).order_by("pk").select_for_update(no_key=True))


def join(alarms: Sequence[Alarm]) -> None:
    """Sets, without saving, the state of alarms that nobody has judged. They are of one scenario and batch."""
    for alarm, match in zip(alarms, matches([alarm_sighting(alarm) for alarm in alarms]), strict=True):
        alarm.state, alarm.defect, alarm.recalls, alarm.because = AlarmState.OPEN, None, None, ""
        if match is None:
            continue
        if match.recall is None:
            alarm.state, alarm.defect = AlarmState.KNOWN, match.defect
            alarm.severity = match.defect.severity
            continue
        _recall(alarm, match.defect, match.recall)


def _recall(alarm: Alarm, defect: Defect, because: Recall) -> None:
    alarm.recalls, alarm.because = defect, because
    if because != Recall.DOUBTFUL:
        alarm.severity = max(alarm.severity, defect.severity)


def point_out(defect: Defect, confirmed_in: Batch) -> None:
    """Alarms that were already waiting in other batches name the defect, and so are not dismissed with a flood."""
    waiting = Alarm.objects.filter(alarms_near(defect), state=AlarmState.OPEN, because="").exclude(batch=confirmed_in)
    # Their batches are not held, so none is waited for: a locked one is being judged, or joined by a worker.
    ids = waiting.select_for_update(skip_locked=True, no_key=True, of=["self"]).values_list("pk", flat=True)
    for alarm in Alarm.objects.loaded(ids):
        if match := matches([alarm_sighting(alarm)])[0]:
            _recall(alarm, match.defect, match.recall or Recall.MEANWHILE)
            alarm.save(update_fields=["recalls", "because", "severity"])


def recheck(defect: Defect) -> None:
    """After a defect was withdrawn or moved: the sightings that it no longer accounts for need a person."""
    withdrawn = defect.state == Defect.State.WITHDRAWN
    freed = []
    for alarm in defect.alarms.filter(state=AlarmState.KNOWN).with_places():
        # An earlier sighting may well be smaller than the defect is now.
        least = Fit.SAME if alarm.capture.taken_at > defect.capture.taken_at else Fit.NEAR
        if withdrawn or fit(alarm_sighting(alarm), defect) < least:
            freed.append(alarm)
    batches = lock_batches({alarm.batch_id for alarm in freed})
    Alarm.objects.filter(pk__in=[alarm.pk for alarm in freed], state=AlarmState.KNOWN).update(
        state=AlarmState.OPEN, defect=None, because=Recall.UNJOINED, revision=F("revision") + 1
    )
    if withdrawn:
        Alarm.objects.unsettled().filter(recalls=defect).update(recalls=None, because="")
    for batch in batches:
        reopen(batch, gettext_noop("A sighting no longer belongs to a known defect."))
