from django.contrib.postgres.fields import ArrayField
from django.db import models
from django.urls import reverse
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from webapp.captures.models import Capture
from webapp.scenarios.models import Scenario


class Severity(models.IntegerChoices):
    MONITOR = 1, _("Monitor")
    REPAIR = 2, _("Repair by a date")
    STOP = 3, _("Stop")


class DefectQuerySet(models.QuerySet["Defect"]):
    def open(self) -> "DefectQuerySet":
        """A repair stays open until a person has verified it on a later picture."""
        return self.filter(closed_at=None)


class Defect(models.Model):
    """One physical fault. Its place is its capture's, so a corrected car number or kilometre takes it along."""

    class State(models.TextChoices):
        CONFIRMED = "confirmed", _("Confirmed")
        ORDERED = "ordered", _("Repair ordered")
        REPAIRED = "repaired", _("Repaired")
        NO_FAULT = "no_fault", _("No fault found")
        VERIFIED = "verified", _("Verified")
        WITHDRAWN = "withdrawn", _("Withdrawn")  # its confirmation was undone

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
    opened_at = models.DateTimeField(default=timezone.now)
    due_at = models.DateTimeField(null=True)
    closed_at = models.DateTimeField(null=True)

    objects = DefectQuerySet.as_manager()

    def __str__(self) -> str:
        return f"D{self.pk} {self.label}"

    def get_absolute_url(self) -> str:
        return reverse("defects:defect", args=[self.pk])
