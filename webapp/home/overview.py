"""What needs attention now."""

from dataclasses import dataclass
from datetime import datetime, timedelta
from functools import cached_property
from typing import Any

from django.db.models import Count, Q, QuerySet
from django.utils import timezone

from webapp.accounts.models import User
from webapp.captures.models import Batch, Capture, Status
from webapp.defects.models import Defect, Severity
from webapp.home.shifts import shift_start
from webapp.jobs.models import Queue, Worker
from webapp.operations.health import live_workers
from webapp.scenarios.drift import drifting_cameras
from webapp.scenarios.models import Camera
from webapp.signoff.coverage import Coverage, coverages
from webapp.signoff.fates import WAITING, fate_name
from webapp.signoff.models import SignOff
from webapp.signoff.signing import reopenings_for
from webapp.triage.models import Alarm, AlarmState

BATCHES_SHOWN = 12
ALARMS_SHOWN = 6
# Trains pass every day, but track is run only every week or two.
CAMERA_QUIET_AFTER, TRACK_CAMERA_QUIET_AFTER = timedelta(days=1), timedelta(days=15)
WORKER_FORGOTTEN_AFTER = timedelta(hours=12)


@dataclass(frozen=True)
class WaitingBatch:
    batch: Batch
    coverage: Coverage
    alarms: int
    critical: int

    @property
    def overdue(self) -> bool:
        return self.batch.due_at < timezone.now()

    @property
    def waiting(self) -> int:
        return self.coverage.fates[WAITING]

    @property
    def done(self) -> int:
        return self.coverage.arrived - self.waiting

    @property
    def not_inspected(self) -> int:
        return self.coverage.not_inspected - self.waiting


class Overview:
    def __init__(self, user: User) -> None:
        self.user = user
        self.now = timezone.now()
        self._in_review = Batch.objects.filter(state=Batch.State.OPEN).exclude(kind=Batch.Kind.TEACHING)

    @cached_property
    def reopened(self) -> list[SignOff]:
        return list(reopenings_for(self.user)[:BATCHES_SHOWN])

    @cached_property
    def counts(self) -> dict[str, int]:
        alarms = Alarm.objects.unsettled().aggregate(
            alarms=Count("pk"),
            critical_alarms=Count("pk", filter=Q(severity=Severity.STOP)),
            escalated_alarms=Count("pk", filter=Q(state=AlarmState.ESCALATED)),
            unsure_alarms=Count("pk", filter=Q(state=AlarmState.UNSURE)),
        )
        defects = Defect.objects.open().aggregate(
            stop_defects=Count("pk", filter=Q(severity=Severity.STOP)),
            unordered_stops=Count("pk", filter=Q(state=Defect.State.CONFIRMED, severity=Severity.STOP)),
            unordered_repairs=Count("pk", filter=Q(state=Defect.State.CONFIRMED, severity=Severity.REPAIR)),
        )
        return {
            **alarms,
            **defects,
            "batches": self._in_review.count(),
            "overdue_alarms": Alarm.objects.overdue().count(),
            "overdue_defects": Defect.objects.overdue().count(),
            "not_inspected": sum(row["captures"] for row in self.not_inspected),
        }

    @cached_property
    def batches(self) -> list[WaitingBatch]:
        rows = self._in_review.order_by("-urgent", "due_at", "pk").select_related("owner", "train", "track__line")
        shown = list(rows[:BATCHES_SHOWN])
        by_batch = Alarm.objects.unsettled().filter(batch__in=shown).values_list("batch")
        counted = by_batch.annotate(all=Count("pk"), critical=Count("pk", filter=Q(severity=Severity.STOP)))
        alarms = {batch: (count, critical) for batch, count, critical in counted}
        covered = coverages(shown)
        return [WaitingBatch(batch, covered[batch.pk], *alarms.get(batch.pk, (0, 0))) for batch in shown]

    @cached_property
    def held(self) -> list[Batch]:
        return list(Batch.objects.filter(state=Batch.State.HELD).order_by("-taken_at")[:BATCHES_SHOWN])

    @cached_property
    def pressing_alarms(self) -> list[Alarm]:
        """Critical ones, then overdue ones."""
        pressing = Alarm.objects.critical() | Alarm.objects.overdue()
        return Alarm.objects.loaded(pressing.urgent_first().values_list("pk", flat=True)[:ALARMS_SHOWN])

    @cached_property
    def shift_start(self) -> datetime:
        return shift_start(self.now)

    @cached_property
    def left_open(self) -> list[dict[str, Any]]:
        """Batches from before this shift that are still in review or have open alarms, oldest first."""
        earlier = Alarm.objects.unsettled().filter(raised_at__lt=self.shift_start)
        unsigned = self._in_review.filter(created_at__lt=self.shift_start).values("pk")
        left = Batch.objects.filter(pk__in=unsigned.union(earlier.values("batch"))).order_by("taken_at")
        shown = list(left[:BATCHES_SHOWN])
        alarms = dict(earlier.filter(batch__in=shown).values_list("batch").annotate(Count("pk")))
        return [{"batch": batch, "alarms": alarms.get(batch.pk, 0)} for batch in shown]

    @cached_property
    def not_inspected(self) -> list[dict[str, Any]]:
        """By reason, in the batches in review and those of the last day."""
        recent = Batch.objects.filter(taken_at__gt=self.now - timedelta(days=1)).exclude(kind=Batch.Kind.TEACHING)
        batches = self._in_review.values("pk").union(recent.values("pk"))
        captures = Capture.objects.filter(batch__in=batches).exclude(status=Status.INSPECTED)
        rows = captures.values_list("reason").annotate(count=Count("pk")).order_by("-count", "reason")
        return [{"reason": reason, "name": fate_name(reason or WAITING), "captures": count} for reason, count in rows]

    @property
    def incomplete(self) -> list[WaitingBatch]:
        """Of the batches shown, the finished uploads from which something never arrived."""
        return [each for each in self.batches if each.batch.completed_at and each.coverage.incomplete]

    @cached_property
    def quiet_cameras(self) -> list[Camera]:
        wayside = ~Q(view=Camera.View.TRACK) & Q(last_seen__lt=self.now - CAMERA_QUIET_AFTER)
        quiet = Camera.objects.filter(wayside | Q(last_seen__lt=self.now - TRACK_CAMERA_QUIET_AFTER))
        return list(quiet.select_related("scenario"))

    @cached_property
    def drifting_cameras(self) -> QuerySet[Camera]:
        return drifting_cameras()

    @cached_property
    def quiet_workers(self) -> list[Worker]:
        known = Worker.objects.filter(seen_at__gt=self.now - WORKER_FORGOTTEN_AFTER)
        return list(known.exclude(pk__in=live_workers()).order_by("name"))

    @cached_property
    def inspecting_workers(self) -> int:
        return live_workers().filter(queues__contains=[Queue.INSPECT]).count()
