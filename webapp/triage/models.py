from django.conf import settings
from django.contrib.postgres.fields import ArrayField
from django.db import models
from django.db.models import Q
from django.urls import reverse
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from webapp.captures.models import Batch, Capture
from webapp.defects.models import Defect, Severity
from webapp.inspections.models import Finding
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


class AlarmQuerySet(models.QuerySet["Alarm"]):
    def unsettled(self) -> "AlarmQuerySet":
        """Those that still need a person. "Cannot tell" settles nothing."""
        return self.filter(state__in=UNSETTLED)

    def distinct_events(self) -> "AlarmQuerySet":
        return self.exclude(state=AlarmState.MERGED)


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
    defect = models.ForeignKey(Defect, models.PROTECT, null=True, related_name="alarms")
    start_s = models.FloatField(null=True)  # seconds into a video
    end_s = models.FloatField(null=True)
    start_m = models.FloatField(null=True)  # low to high, on the batch's track
    end_m = models.FloatField(null=True)
    area = models.FloatField(null=True)  # square metres
    run_count = models.PositiveIntegerField(default=1)
    run_length = models.FloatField(default=0)
    raised_at = models.DateTimeField(default=timezone.now)

    objects = AlarmQuerySet.as_manager()

    def __str__(self) -> str:
        return f"A{self.pk} {self.label}"

    def get_absolute_url(self) -> str:
        return reverse("triage:alarm", args=[self.pk])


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


class VerdictQuerySet(models.QuerySet["Verdict"]):
    def standing(self) -> "VerdictQuerySet":
        """Those in force: not undone, and not replaced by a later one."""
        return self.filter(replaced_by=None).exclude(decision=Decision.UNDONE)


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
    reason = models.CharField(max_length=20, blank=True)  # why it was dismissed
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

    def __str__(self) -> str:
        return f"{self.get_decision_display()} by {self.by}"
