from django.contrib.postgres.fields import ArrayField
from django.db import models
from django.db.models import Q
from django.db.models.functions import Now
from django.utils.translation import gettext_lazy as _

from webapp.captures.models import Batch


class Queue(models.TextChoices):
    INSPECT = "inspect", _("Inspection")
    TEACH = "teach", _("Teaching")


class Job(models.Model):
    """A chunk of pictures or a span of video to inspect, or one teaching run."""

    class State(models.TextChoices):
        WAITING = "waiting", _("Waiting")
        RUNNING = "running", _("Running")
        DONE = "done", _("Done")
        FAILED = "failed", _("Failed")
        CANCELLED = "cancelled", _("Cancelled")

    UNFINISHED = (State.WAITING, State.RUNNING)
    URGENT_FIRST = ("-batch__urgent", "batch__due_at", "pk")

    queue = models.CharField(max_length=8, choices=Queue, default=Queue.INSPECT)
    state = models.CharField(max_length=12, choices=State, default=State.WAITING)
    batch = models.ForeignKey(Batch, models.PROTECT, null=True, related_name="jobs")
    inspections = ArrayField(models.BigIntegerField(), default=list)
    span = ArrayField(models.FloatField(), size=2, null=True)  # seconds of a video
    token = models.PositiveIntegerField(default=0)  # rises with every claim; only its holder may write results
    attempts = models.SmallIntegerField(default=0)
    worker = models.TextField(blank=True)
    error = models.TextField(blank=True)
    # All by the database's clock, so that hosts whose clocks differ agree on them.
    created_at = models.DateTimeField(db_default=Now())
    not_before = models.DateTimeField(db_default=Now())
    lease_until = models.DateTimeField(null=True)
    finished_at = models.DateTimeField(null=True)

    class Meta:
        # Claiming and sweeping: the few unfinished jobs among all that ever ran.
        indexes = [
            models.Index(fields=["queue", "state"], condition=Q(state__in=["waiting", "running"]), name="jobs_live")
        ]

    def __str__(self) -> str:
        return f"{self.queue} {self.pk}"


class Worker(models.Model):
    """A worker's last sign of life."""

    name = models.TextField(unique=True)
    queues = ArrayField(models.TextField())
    seen_at = models.DateTimeField()

    def __str__(self) -> str:
        return self.name
