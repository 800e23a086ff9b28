from collections.abc import Iterable
from datetime import datetime, timedelta
from typing import Any, cast

from django.conf import settings
from django.contrib.postgres.fields import ArrayField
from django.db import models
from django.db.models import Exists, F, OuterRef, Q
from django.urls import reverse
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from webapp.accounts.models import User
from webapp.captures.models import Batch, Capture
from webapp.defects.models import Defect, Recall, Severity
from webapp.inspections.models import Finding
from webapp.maps.places import with_places
from webapp.scenarios.models import Scenario, Threshold


class AlarmState(models.TextChoices):
    OPEN = "open", _("Open")
    UNSURE = "unsure", _("Cannot tell")
    ESCALATED = "escalated", _("Escalated")
    CONFIRMED = "confirmed", _("Confirmed")
    DISMISSED = "dismissed", _("Dismissed")
    KNOWN = "known", _("Known defect")  # a later sighting of an open defect, which needed no person
    MERGED = "merged", _("Merged")  # a later chunk showed it to be part of another alarm


UNSETTLED = [AlarmState.OPEN, AlarmState.UNSURE, AlarmState.ESCALATED]
REAL = [AlarmState.CONFIRMED, AlarmState.KNOWN]
STOP_ONCE_CONFIRMED = _("Stop, once confirmed")
LATE_REVIEW = timedelta(minutes=10)  # for an alarm that is raised when its batch is already due


class AlarmQuerySet(models.QuerySet["Alarm"]):
    def unsettled(self) -> AlarmQuerySet:
        """Those that still need a person. "Cannot tell" settles nothing."""
        return self.filter(state__in=UNSETTLED)

    def distinct_events(self) -> AlarmQuerySet:
        return self.exclude(state=AlarmState.MERGED)

    def critical(self) -> AlarmQuerySet:
        return self.unsettled().filter(severity=Severity.STOP)

    def overdue(self) -> AlarmQuerySet:
        """`Alarm.overdue`, in SQL."""
        now = timezone.now()
        in_time = Q(raised_at__lte=F("batch__due_at"))
        return self.unsettled().filter(in_time | Q(raised_at__lt=now - LATE_REVIEW), batch__due_at__lt=now)

    def urgent_first(self) -> AlarmQuerySet:
        gravity = "-severity", "-stops_once_confirmed"
        return self.order_by(*gravity, "-batch__urgent", "batch__due_at", "-run_count", "scenario_id", "-score", "pk")

    def loaded(self, ids: Iterable[int]) -> list[Alarm]:
        """These, in this order, `with_places`. Sorting ids and then loading a page is far faster than both at once."""
        rows = self.with_places().in_bulk(ids := list(ids))
        return [rows[pk] for pk in ids]

    def free_for(self, user: User) -> AlarmQuerySet:
        """Not on another inspector's screen."""
        return self.filter(Q(held_by=None) | Q(held_by=user) | Q(held_until__lt=timezone.now()))

    def seen_on(self, capture: Capture) -> AlarmQuerySet:
        """Including those that peak on another capture."""
        return self.filter(pk__in=AlarmMember.objects.filter(finding__inspection__capture=capture).values("alarm"))

    def with_places(self) -> AlarmQuerySet:
        """With all that it takes to show each one and say where it is."""
        rows = self.select_related("finding", "batch", "capture__original")
        return cast(AlarmQuerySet, with_places(rows, "capture").prefetch_related("scenario"))


class Alarm(models.Model):
    """An event that crossed the threshold. Its finding and capture are those of the event's peak."""

    finding = models.ForeignKey(Finding, models.PROTECT, related_name="+")
    capture = models.ForeignKey(Capture, models.PROTECT, related_name="alarms")
    batch = models.ForeignKey(Batch, models.PROTECT, related_name="alarms")
    scenario = models.ForeignKey(Scenario, models.PROTECT, related_name="alarms")
    threshold = models.ForeignKey(Threshold, models.PROTECT, related_name="alarms")
    label = models.TextField()
    score = models.FloatField()
    severity = models.SmallIntegerField(choices=Severity, default=Severity.STOP)
    state = models.CharField(max_length=12, choices=AlarmState, default=AlarmState.OPEN)
    stop_class = models.BooleanField(db_default=False)  # a defect of its class and length is a stop
    # Of a stop class that weather sets off, and so not critical yet.
    stops_once_confirmed = models.GeneratedField(
        expression=Q(stop_class=True, severity__lt=Severity.STOP) & ~Q(state__in=REAL),
        output_field=models.BooleanField(),
        db_persist=True,
    )
    defect = models.ForeignKey(Defect, models.PROTECT, null=True, related_name="alarms")
    start_s = models.FloatField(null=True)  # seconds into a video
    end_s = models.FloatField(null=True)
    start_m = models.FloatField(null=True)  # low to high, on the batch's track
    end_m = models.FloatField(null=True)
    area = models.FloatField(null=True)  # square metres
    run_count = models.PositiveIntegerField(default=1)
    run_length = models.FloatField(default=0)
    raised_at = models.DateTimeField(default=timezone.now)
    # Why it needs a person although it is not new, and the defect that it brings to mind.
    because = models.CharField(max_length=12, choices=Recall, blank=True)
    recalls = models.ForeignKey(Defect, models.PROTECT, null=True, related_name="+")
    revision = models.PositiveIntegerField(default=0)  # counts its changes, so that nobody judges a stale view of it
    assignee = models.ForeignKey(settings.AUTH_USER_MODEL, models.PROTECT, null=True, related_name="+", db_index=False)
    held_by = models.ForeignKey(settings.AUTH_USER_MODEL, models.PROTECT, null=True, related_name="+", db_index=False)
    held_until = models.DateTimeField(null=True)
    spot_check_of = models.ForeignKey("BulkDismissal", models.PROTECT, null=True, related_name="spot_checks")
    look = ArrayField(models.FloatField(), null=True)  # see `likeness`

    objects = AlarmQuerySet.as_manager()

    class Meta:
        indexes = [
            # The queues and the counts on the home page.
            models.Index(fields=["-severity", "batch"], condition=Q(state__in=UNSETTLED), name="alarms_waiting"),
            # The alarms on one inspector's screen.
            models.Index(fields=["held_by"], condition=Q(held_by__isnull=False), name="alarms_held"),
            # Lists of judged alarms, newest first.
            models.Index(fields=["state", "-id"], name="alarms_by_state"),
        ]

    def __str__(self) -> str:
        return f"A{self.pk} {self.label}"

    def get_absolute_url(self) -> str:
        return reverse("triage:alarm", args=[self.pk])

    @property
    def unsettled(self) -> bool:
        return self.state in UNSETTLED

    @property
    def severity_in_words(self) -> str:
        return str(STOP_ONCE_CONFIRMED) if self.stops_once_confirmed else self.get_severity_display()

    @property
    def due_at(self) -> datetime:
        return self.batch.due_at if self.raised_at <= self.batch.due_at else self.raised_at + LATE_REVIEW

    @property
    def overdue(self) -> bool:
        return self.unsettled and self.due_at < timezone.now()

    @property
    def seconds(self) -> float | None:
        return None if self.start_s is None or self.end_s is None else self.end_s - self.start_s

    @property
    def metres(self) -> float | None:
        return None if self.start_m is None or self.end_m is None else self.end_m - self.start_m

    @property
    def tone(self) -> str:
        if self.unsettled:
            return "alarm"
        return "fault" if self.state in REAL else "plain"

    @property
    def limit(self) -> float:
        """The threshold that it crossed."""
        return self.threshold.rule.for_label(self.label)

    def history(self) -> models.QuerySet[Verdict]:
        return self.verdicts.select_related("by", "replaced_by").order_by("pk")

    def latest_verdict(self) -> Verdict | None:
        """The end of its chain of verdicts, which may be an undoing."""
        return self.verdicts.filter(replaced_by=None).first()


class AlarmMember(models.Model):
    """Ties each finding to at most one alarm, which is what makes raising alarms safe to repeat."""

    finding = models.OneToOneField(Finding, models.PROTECT, primary_key=True, related_name="membership")
    alarm = models.ForeignKey(Alarm, models.PROTECT, related_name="members")

    def __str__(self) -> str:
        return f"{self.finding} in {self.alarm}"


class Decision(models.TextChoices):
    CONFIRMED = "confirmed", _("Confirmed")
    DISMISSED = "dismissed", _("Dismissed")
    UNSURE = "unsure", _("Cannot tell")
    ESCALATED = "escalated", _("Escalated")
    CLEAN = "clean", _("Passed as clean")  # of a whole capture
    MISSED = "missed", _("Missed fault")  # a fault on which there was no alarm
    UNDONE = "undone", _("Undone")


class Harmless(models.TextChoices):
    """Why an alarm is dismissed. The keys 1 to 6 follow this order."""

    WATER = "water", _("Water or snow")
    DIRT = "dirt", _("Dirt")
    LIGHT = "light", _("Glare or shadow")
    MOVING = "moving", _("Moving part")
    NORMAL = "normal", _("Normal part")
    OTHER = "other", _("Other, harmless")


class BulkDismissal(models.Model):
    reason = models.CharField(max_length=20, choices=Harmless)
    by = models.ForeignKey(settings.AUTH_USER_MODEL, models.PROTECT, related_name="+")
    at = models.DateTimeField(default=timezone.now)
    undone_at = models.DateTimeField(null=True)

    def __str__(self) -> str:
        return f"B{self.pk} {self.reason}"

    def get_absolute_url(self) -> str:
        return reverse("triage:dismissal", args=[self.pk])


class VerdictQuerySet(models.QuerySet["Verdict"]):
    def standing(self) -> VerdictQuerySet:
        """Those in force: not undone, and not replaced by a later one."""
        # With `replaced_by=None` PostgreSQL expects one row, and plans joins that take minutes.
        return self.filter(~Exists(Verdict.objects.filter(replaces=OuterRef("pk")))).exclude(decision=Decision.UNDONE)

    def confirming(self, defect: Defect) -> VerdictQuerySet:
        """The verdicts that a defect rests on. An alarm's own link counts, since a correction can change it."""
        on_alarms = Q(alarm__in=list(defect.alarms.values_list("pk", flat=True)), decision=Decision.CONFIRMED)
        return self.standing().filter(on_alarms | Q(defect=defect, decision=Decision.MISSED))


class Verdict(models.Model):
    """A person's decision. Rows are only ever added, and hold their own region so as to outlive a re-inspection."""

    class Source(models.TextChoices):
        ALARM = "alarm", _("Alarm")
        BULK = "bulk", _("Bulk dismissal")
        AUDIT = "audit", _("Audit")
        BROWSING = "browsing", _("Seen while browsing")
        FIELD = "field", _("Found in the field")
        TEACHING = "teaching", _("Chosen to teach from")

    capture = models.ForeignKey(Capture, models.PROTECT, related_name="verdicts")
    alarm = models.ForeignKey(Alarm, models.PROTECT, null=True, related_name="verdicts")
    defect = models.ForeignKey(Defect, models.PROTECT, null=True, related_name="verdicts")
    decision = models.CharField(max_length=12, choices=Decision)
    source = models.CharField(max_length=12, choices=Source, default=Source.ALARM)
    label = models.TextField(blank=True)
    box = ArrayField(models.FloatField(), size=4, null=True)
    outline = models.JSONField(default=list)
    time = models.FloatField(null=True)  # seconds into a video
    reason = models.CharField(max_length=20, choices=Harmless, blank=True)
    bulk = models.ForeignKey(BulkDismissal, models.PROTECT, null=True, related_name="verdicts")
    note = models.TextField(blank=True)
    # One-to-one, so that of two people who change the same verdict at once, only one succeeds.
    replaces = models.OneToOneField("self", models.PROTECT, null=True, related_name="replaced_by")
    by = models.ForeignKey(settings.AUTH_USER_MODEL, models.PROTECT, related_name="verdicts")
    at = models.DateTimeField(default=timezone.now)
    simulated = models.BooleanField(default=False)  # made by the demo from a rendered scene's ground truth

    objects = VerdictQuerySet.as_manager()

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["alarm"], condition=Q(replaces=None), name="one_first_verdict_an_alarm")
        ]
        # The audit queue and the known misses: the few faults that people drew, among all verdicts.
        indexes = [models.Index(fields=["capture"], condition=Q(decision="missed"), name="verdicts_missed")]

    def __str__(self) -> str:
        return f"{self.get_decision_display()} by {self.by}"

    @property
    def stands(self) -> bool:
        return self.decision != Decision.UNDONE and not hasattr(self, "replaced_by")

    @classmethod
    def on(cls, alarm: Alarm, by: User, decision: str, **fields: Any) -> Verdict:
        """Unsaved, with the alarm's own region."""
        region = {name: getattr(alarm.finding, name) for name in ("box", "outline", "time")}
        return cls(
            alarm=alarm, capture_id=alarm.capture_id, label=alarm.label, by=by, decision=decision, **region, **fields
        )

    def undoing(self, by: User, **fields: Any) -> Verdict:
        """The unsaved row that takes this one back."""
        same = {name: getattr(self, name) for name in ("capture_id", "alarm_id", "source")}
        return Verdict(decision=Decision.UNDONE, replaces=self, by=by, **same, **fields)
