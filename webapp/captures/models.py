import numpy as np
from django.conf import settings
from django.db import models
from django.db.models import Q
from django.urls import reverse
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from inspection.geometry import Box, Outline
from webapp.captures.reasons import Reason
from webapp.fleet.models import Car, End, Side, Train
from webapp.lines.models import Track
from webapp.scenarios.models import Camera
from webapp.storage import stored_name


class Batch(models.Model):
    """One train pass or one track run: the unit of upload, review and sign-off."""

    class Kind(models.TextChoices):
        PASS = "pass", _("Train pass")
        RUN = "run", _("Track run")
        TEACHING = "teaching", _("Pictures to teach from")

    class State(models.TextChoices):
        OPEN = "open", _("In review")
        RELEASED = "released", _("Released")
        HELD = "held", _("Held")

    name = models.CharField(_("name"), max_length=200)
    key = models.CharField(max_length=200, blank=True)  # the sender's; sending it again finds this batch
    kind = models.CharField(_("kind"), max_length=8, choices=Kind, default=Kind.PASS)
    state = models.CharField(max_length=8, choices=State, default=State.OPEN)
    train = models.ForeignKey(Train, models.PROTECT, null=True, blank=True, related_name="batches")
    track = models.ForeignKey(Track, models.PROTECT, null=True, blank=True, related_name="batches")
    # The stretch that the run should cover. A run down the line starts above its end.
    start_m = models.FloatField(null=True, blank=True)
    end_m = models.FloatField(null=True, blank=True)
    cameras = models.ManyToManyField(Camera, blank=True, related_name="+")  # expected, whether or not they arrive
    taken_at = models.DateTimeField(_("time"), default=timezone.now)
    due_at = models.DateTimeField(_("review by"))
    urgent = models.BooleanField(_("urgent"), default=False)
    owner = models.ForeignKey(settings.AUTH_USER_MODEL, models.PROTECT, null=True, blank=True, related_name="+")
    created_by = models.ForeignKey(settings.AUTH_USER_MODEL, models.PROTECT, related_name="+")
    created_at = models.DateTimeField(default=timezone.now)
    completed_at = models.DateTimeField(null=True, blank=True)  # when the sender said that everything was sent

    class Meta:
        constraints = [models.UniqueConstraint(fields=["key"], condition=~Q(key=""), name="one_batch_a_key")]
        indexes = [
            # Home: the batches in review, most urgent first.
            models.Index(fields=["-urgent", "due_at"], condition=Q(state="open"), name="batches_in_review"),
            # The list of batches, and any period's.
            models.Index(fields=["-taken_at"], name="batches_by_time"),
        ]

    def __str__(self) -> str:
        return self.name

    def get_absolute_url(self) -> str:
        return reverse("captures:batch", args=[self.pk])


class BatchCar(models.Model):
    """A car's place in the consist of one pass."""

    batch = models.ForeignKey(Batch, models.PROTECT, related_name="consist")
    car = models.ForeignKey(Car, models.PROTECT, related_name="passes")
    position = models.PositiveSmallIntegerField()  # from 1, in passing order
    reversed = models.BooleanField(default=False)  # its B end came first
    corrected = models.BooleanField(default=False)  # a person set its number or facing; no manifest changes them
    misread_as = models.JSONField(default=list, blank=True)  # the keys under which its files may still arrive

    class Meta:
        ordering = ["position"]
        constraints = [
            models.UniqueConstraint(fields=["batch", "car"], name="car_once_a_pass"),
            models.UniqueConstraint(fields=["batch", "position"], name="one_car_a_position"),
        ]

    def __str__(self) -> str:
        return f"{self.position}: {self.car}"


class Original(models.Model):
    """Uploaded bytes, kept once however many captures share them."""

    sha256 = models.CharField(max_length=64, unique=True)
    bytes = models.BigIntegerField()
    # From the file's header, upright. None if it has no readable one.
    width = models.PositiveIntegerField(null=True)
    height = models.PositiveIntegerField(null=True)
    duration = models.FloatField(null=True)  # seconds; None for a picture
    frame_rate = models.FloatField(null=True)
    stored_at = models.DateTimeField(default=timezone.now)
    removed_at = models.DateTimeField(null=True)  # retention removed the file; the row stays

    def __str__(self) -> str:
        return self.sha256

    @property
    def file_name(self) -> str:
        return stored_name("originals", self.sha256)

    @property
    def is_video(self) -> bool:
        return self.duration is not None


class Status(models.TextChoices):
    WAITING = "waiting", _("Waiting")
    INSPECTED = "inspected", _("Inspected")
    NOT_INSPECTED = "not_inspected", _("Not inspected")


class Capture(models.Model):
    batch = models.ForeignKey(Batch, models.PROTECT, related_name="captures", db_index=False)
    original = models.ForeignKey(Original, models.PROTECT, related_name="captures")
    name = models.TextField()  # its path in the upload
    camera = models.ForeignKey(Camera, models.PROTECT, null=True, related_name="captures", db_index=False)
    taken_at = models.DateTimeField()

    # Its place on a car. End, side and shot are the car's own, so they match from pass to pass whichever way it faces.
    car = models.ForeignKey(Car, models.PROTECT, null=True, blank=True, related_name="captures")
    end = models.CharField(max_length=1, choices=End, blank=True)
    side = models.CharField(max_length=8, choices=Side, blank=True)
    shot = models.PositiveSmallIntegerField(default=0)  # which of the camera's pictures of this car, from the A end
    reversed = models.BooleanField(default=False)

    # Its place on the batch's track: of a picture's first and last row (or column), or a video's first and last frame.
    start_m = models.FloatField(null=True, blank=True)
    end_m = models.FloatField(null=True, blank=True)
    odometer = models.JSONField(default=list, blank=True)  # of a video: [seconds, metres] pairs in time order

    problem = models.TextField(blank=True)  # why its camera, place or time is missing or in doubt
    pinned = models.BooleanField(default=False)  # placed outright, so no later manifest or pattern moves it

    # The current inspection's outcome is copied here, so that lists and maps need no join.
    inspection = models.OneToOneField("inspections.Inspection", models.PROTECT, null=True, related_name="current_for")
    status = models.CharField(max_length=16, choices=Status, default=Status.WAITING)
    reason = models.CharField(max_length=16, choices=Reason, blank=True)
    score = models.FloatField(null=True)

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["batch", "name"], name="one_capture_a_name"),
            models.CheckConstraint(
                condition=~Q(status="not_inspected", reason=""), name="not_inspected_capture_has_a_reason"
            ),
            models.CheckConstraint(
                condition=~Q(status="inspected") | Q(inspection__isnull=False, reason=""),
                name="inspected_capture_has_an_inspection",
            ),
        ]
        indexes = [
            # Scheduling: the captures that no job covers yet.
            models.Index(fields=["camera"], condition=Q(status="waiting", inspection=None), name="captures_to_queue"),
            # The picture grid: a batch's, a camera's or a period's captures, and the few that were not inspected.
            models.Index(fields=["batch", "id"], name="captures_by_batch"),
            models.Index(fields=["camera", "id"], name="captures_by_camera"),
            models.Index(fields=["taken_at"], name="captures_by_time"),
            models.Index(fields=["reason", "-id"], condition=~Q(status="inspected"), name="captures_not_inspected"),
            # The kilometre map and defect matching: a run's captures at a place.
            models.Index(fields=["batch", "start_m"], condition=Q(start_m__isnull=False), name="captures_by_metres"),
            # References and car history: earlier passes of one place.
            models.Index(fields=["car", "end", "side", "shot", "-taken_at"], name="captures_by_car_place"),
        ]

    def __str__(self) -> str:
        return self.name

    def get_absolute_url(self) -> str:
        return reverse("triage:capture", args=[self.pk])

    @property
    def ignored(self) -> tuple[Outline, ...]:
        """Its camera's ignored zones as they are now."""
        return self.camera.ignored_outlines if self.camera else ()

    def along(self, box: Box, time: float | None) -> tuple[float, float] | None:
        """The metres along the line, low to high, that a region of this capture covers."""
        if time is not None and self.odometer:
            times, places = np.array(self.odometer).T
            at = float(np.interp(time, times, places))
            return at, at
        if self.start_m is None or self.end_m is None or self.camera is None:
            return None
        if time is not None:
            edges, whole = (time, time), self.original.duration
        elif self.camera.along == Camera.Axis.X:
            edges, whole = (box[0], box[2]), self.original.width
        else:
            edges, whole = (box[1], box[3]), self.original.height
        low, high = sorted(self.start_m + (self.end_m - self.start_m) * edge / (whole or 1) for edge in edges)
        return low, high
