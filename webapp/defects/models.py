from typing import Any, cast

from django.conf import settings
from django.contrib.postgres.fields import ArrayField
from django.db import models
from django.db.models import Q
from django.urls import reverse
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from webapp.captures.models import Capture
from webapp.maps.places import with_places
from webapp.scenarios.models import Scenario

# How far a sighting reaches. Alarms and defects both have these.
MEASURES = ("start_m", "end_m", "area", "seconds", "run_count", "run_length")


class Severity(models.IntegerChoices):
    MONITOR = 1, _("Monitor")
    REPAIR = 2, _("Repair by a date")
    STOP = 3, _("Stop")


class SeverityRule(models.Model):
    """How much a class matters in a scenario. `severity.Rules` has the defaults."""

    scenario = models.ForeignKey(Scenario, models.PROTECT, related_name="severity_rules", db_index=False)
    label = models.TextField()
    severity = models.SmallIntegerField(_("severity"), choices=Severity)
    days = models.PositiveSmallIntegerField(_("days to repair"), default=7)
    # Weather sets it off, so until a person confirms it, it is not critical and may be dismissed in bulk.
    floods = models.BooleanField(_("critical only once confirmed"), default=False)
    stop_run = models.PositiveSmallIntegerField(_("stop at this many in a row"), default=3)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["scenario", "label"], name="one_severity_a_class")]

    def __str__(self) -> str:
        return f"{self.scenario}: {self.label}"


class Recall(models.TextChoices):
    """Why something that was seen before alarms again."""

    GROWN = "grown", _("It has grown since it was last judged")
    OVERDUE = "overdue", _("Its repair is overdue")
    UNREPAIRED = "unrepaired", _("Seen again after the work was reported done")
    RETURNED = "returned", _("It has returned after being closed")
    AGAIN = "again", _("Seen again on the same pantograph")
    DOUBTFUL = "doubtful", _("It may be a known defect, or a new one beside it")
    MEANWHILE = "meanwhile", _("While it waited, the same fault was confirmed in another batch")
    EXTENDED = "extended", _("More of it was found after the verdict")
    UNJOINED = "unjoined", _("The defect that it had joined was withdrawn or moved")


class DefectQuerySet(models.QuerySet["Defect"]):
    def open(self) -> DefectQuerySet:
        """A repair stays open until a person has verified it on a later picture."""
        return self.filter(closed_at=None)

    def overdue(self) -> DefectQuerySet:
        """`Defect.overdue`, in SQL."""
        return self.open().filter(state__in=Defect.UNREPAIRED, due_at__lt=timezone.now())

    def with_places(self) -> DefectQuerySet:
        """With all that it takes to show each one and say where it is."""
        return cast(DefectQuerySet, with_places(self.select_related("scenario", "capture__original"), "capture"))


class Defect(models.Model):
    """One physical fault. Its place is its capture's, so a corrected car number or kilometre takes it along."""

    class State(models.TextChoices):
        CONFIRMED = "confirmed", _("Confirmed")
        ORDERED = "ordered", _("Repair ordered")
        REPAIRED = "repaired", _("Repaired")
        NO_FAULT = "no_fault", _("No fault found")
        VERIFIED = "verified", _("Verified")
        WITHDRAWN = "withdrawn", _("Withdrawn")  # its confirmation was undone

    UNREPAIRED = (State.CONFIRMED, State.ORDERED)

    scenario = models.ForeignKey(Scenario, models.PROTECT, related_name="defects")
    label = models.TextField()
    part = models.TextField(blank=True)
    severity = models.SmallIntegerField(choices=Severity)
    state = models.CharField(max_length=12, choices=State, default=State.CONFIRMED)
    # The sighting on which a person last judged it.
    capture = models.ForeignKey(Capture, models.PROTECT, related_name="defects")
    box = ArrayField(models.FloatField(), size=4)
    time = models.FloatField(null=True)
    start_m = models.FloatField(null=True)  # low to high, on the track of its capture's batch
    end_m = models.FloatField(null=True)
    area = models.FloatField(null=True)  # square metres
    seconds = models.FloatField(null=True)  # how long an arc lasted
    run_count = models.PositiveIntegerField(default=1)
    run_length = models.FloatField(default=0)
    earlier = models.ForeignKey("self", models.PROTECT, null=True, related_name="returns")  # closed, at this place
    opened_at = models.DateTimeField(default=timezone.now)
    due_at = models.DateTimeField(null=True)
    closed_at = models.DateTimeField(null=True)

    objects = DefectQuerySet.as_manager()

    class Meta:
        indexes = [
            # The list of open defects, worst first, and the overdue ones.
            models.Index(fields=["-severity", "due_at"], condition=Q(closed_at=None), name="defects_open"),
            # Matching a sighting on the track, and the line map.
            models.Index(fields=["start_m"], name="defects_by_metres"),
        ]

    def __str__(self) -> str:
        return f"D{self.pk} {self.label}"

    def get_absolute_url(self) -> str:
        return reverse("defects:defect", args=[self.pk])

    def save_step(self, action: str, **details: Any) -> None:
        """Saves it, and adds to its history. Mark `action` with `gettext_noop`; `details` are fields of `Step`."""
        self.save()
        self.steps.create(action=action, state=self.state, severity=self.severity, due_at=self.due_at, **details)

    @property
    def overdue(self) -> bool:
        return self.state in self.UNREPAIRED and self.due_at is not None and self.due_at < timezone.now()

    @property
    def metres(self) -> float | None:
        return None if self.start_m is None or self.end_m is None else self.end_m - self.start_m

    @property
    def tone(self) -> str:
        if self.closed_at:
            return "clear" if self.state == self.State.VERIFIED else "plain"
        return "fault" if self.state in self.UNREPAIRED else "busy"


class Step(models.Model):
    """One entry in a defect's history, with how the defect stood after it."""

    defect = models.ForeignKey(Defect, models.PROTECT, related_name="steps")
    action = models.CharField(max_length=100)  # in English, and translated when shown
    state = models.CharField(max_length=12, choices=Defect.State)
    severity = models.SmallIntegerField(choices=Severity)
    due_at = models.DateTimeField(null=True)
    note = models.TextField(blank=True)
    capture = models.ForeignKey(Capture, models.PROTECT, null=True, related_name="+")  # the picture it was decided on
    by = models.ForeignKey(settings.AUTH_USER_MODEL, models.PROTECT, null=True, related_name="+")  # None: the system
    at = models.DateTimeField(default=timezone.now)
    simulated = models.BooleanField(default=False)

    class Meta:
        ordering = ["pk"]

    def __str__(self) -> str:
        return f"{self.defect}: {self.action}"
