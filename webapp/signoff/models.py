from django.conf import settings
from django.db import models
from django.utils import timezone
from django.utils.translation import gettext
from django.utils.translation import gettext_lazy as _

from webapp.captures.models import Batch


class SignOff(models.Model):
    """A batch's release, hold or reopening. Rows are only ever added."""

    class Decision(models.TextChoices):
        RELEASED = "released", _("Released")
        HELD = "held", _("Held")
        REOPENED = "reopened", _("Reopened")

    batch = models.ForeignKey(Batch, models.PROTECT, related_name="signoffs")
    decision = models.CharField(max_length=8, choices=Decision)
    by = models.ForeignKey(settings.AUTH_USER_MODEL, models.PROTECT, null=True, related_name="+")  # None: the system
    at = models.DateTimeField(default=timezone.now)
    reason = models.TextField(blank=True)
    outstanding = models.JSONField(default=dict)  # how many of each `obstacles.Kind` stood in the way
    # Of a reopening: who had released the batch, and when they acknowledged being told.
    tell = models.ForeignKey(settings.AUTH_USER_MODEL, models.PROTECT, null=True, related_name="+")
    acknowledged_at = models.DateTimeField(null=True)

    class Meta:
        ordering = ["-pk"]

    def __str__(self) -> str:
        return f"{self.batch}: {self.get_decision_display()}"

    @property
    def why(self) -> str:
        """A person's reason as they wrote it, or the system's in the reader's language."""
        return self.reason if self.by_id else gettext(self.reason)


class Tally(models.Model):
    """A batch's captures summed up, so that maps of whole lines need not read them. See `tallies`."""

    batch = models.OneToOneField(Batch, models.CASCADE, primary_key=True, related_name="+")
    views = models.JSONField(default=list)
    extent = models.JSONField(default=list)
    stretches = models.JSONField(default=list)

    def __str__(self) -> str:
        return f"Tally of {self.pk}"


class CaptureChange(models.Model):
    """Says that a batch's tally is out of date. A trigger adds these, so no writer can forget to."""

    # No foreign key: checking one would make every writer of captures take a lock on the batch.
    batch = models.BigIntegerField(db_index=True)

    def __str__(self) -> str:
        return f"Change in {self.batch}"
