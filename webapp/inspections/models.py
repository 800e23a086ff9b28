from typing import cast

from django.contrib.postgres.fields import ArrayField
from django.db import models
from django.db.models import F

from inspection import findings
from inspection.geometry import Box
from webapp.captures.models import Capture, Status
from webapp.captures.reasons import Reason
from webapp.scenarios.models import ModelVersion, Threshold


class Inspection(models.Model):
    """One model version run on one capture. Earlier ones are kept; the capture points at its current one."""

    capture = models.ForeignKey(Capture, models.PROTECT, related_name="inspections")
    model = models.ForeignKey(ModelVersion, models.PROTECT, related_name="inspections")
    threshold = models.ForeignKey(Threshold, models.PROTECT, null=True, related_name="+")  # in force when it ran
    status = models.CharField(max_length=16, choices=Status, default=Status.WAITING)
    reason = models.CharField(max_length=16, choices=Reason, blank=True)
    score = models.FloatField(null=True)  # None: no fault finding at all
    jobs_left = models.PositiveIntegerField(default=1)  # a video is shared between several jobs
    frames = models.PositiveIntegerField(default=0)
    frames_inspected = models.PositiveIntegerField(default=0)
    seconds_inspected = models.FloatField(default=0, db_default=0)  # for which a video shows those frames
    gaps = models.JSONField(default=list)  # of a video: [start, end, reason] for the seconds not inspected
    references = ArrayField(models.BigIntegerField(), default=list)  # the captures it was compared with
    ignored = models.JSONField(default=list)  # the camera's ignored zones at the time
    quality = models.JSONField(default=dict)
    finished_at = models.DateTimeField(null=True)

    def __str__(self) -> str:
        return f"{self.capture} by {self.model}"


class Overlay(models.Model):
    """A picture that explains an inspection, kept apart so that lists never load it."""

    class Kind(models.TextChoices):
        HEAT = "heat"  # grey PNG: 0 at the model's floor, 128 at its calibrated threshold
        RECONSTRUCTION = "reconstruction"  # JPEG

    inspection = models.ForeignKey(Inspection, models.CASCADE, related_name="overlays", db_index=False)
    kind = models.CharField(max_length=16, choices=Kind)
    content = models.BinaryField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["inspection", "kind"], name="one_overlay_a_kind")]

    def __str__(self) -> str:
        return self.kind


class FindingQuerySet(models.QuerySet["Finding"]):
    def current(self) -> FindingQuerySet:
        return self.filter(inspection__current_for__isnull=False)

    def crossing(self, threshold: findings.Threshold) -> FindingQuerySet:
        """`Threshold.alarms`, in SQL."""
        cases = (models.When(label=label, then=value) for label, value in threshold.per_label.items())
        limit = models.Case(*cases, default=threshold.value, output_field=models.FloatField())
        return self.alias(limit=limit).filter(fault=True, score__gte=F("limit"))


class Finding(models.Model):
    inspection = models.ForeignKey(Inspection, models.PROTECT, related_name="findings")
    label = models.TextField()
    score = models.FloatField()
    fault = models.BooleanField()
    box = ArrayField(models.FloatField(), size=4)
    outline = models.JSONField(default=list)
    part = models.TextField(blank=True)
    time = models.FloatField(null=True)  # seconds into a video
    seconds = models.FloatField(default=0, db_default=0)  # for which the video shows that frame

    objects = FindingQuerySet.as_manager()

    def __str__(self) -> str:
        return f"{self.label} {self.score:.3g}"

    def plain(self) -> findings.Finding:
        outline = tuple((x, y) for x, y in self.outline)
        box = cast(Box, tuple(self.box))
        return findings.Finding(self.label, self.score, box, self.fault, outline=outline, part=self.part)
