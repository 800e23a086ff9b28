from functools import cached_property

from django.conf import settings
from django.core.validators import MaxValueValidator, MinValueValidator
from django.db import models
from django.db.models.functions import Lower
from django.urls import reverse
from django.utils import timezone
from django.utils.translation import gettext_lazy as _
from django.utils.translation import pgettext

from inspection import findings
from inspection.card import Calibration, Card
from inspection.geometry import Outline
from webapp.fleet.models import Side
from webapp.storage import stored_name


class Task(models.TextChoices):
    BOGIE = "bogie", _("Bogie foreign objects")
    EXTERIOR = "exterior", _("Car exterior")
    PANTOGRAPH = "pantograph", _("Pantograph arcs")
    FASTENER = "fastener", _("Rail fasteners")
    TROUGH = "trough", _("Cable-trough covers")


def scenario_name(name: str) -> str:
    """A standard name in the reader's language, and a depot's own as it wrote it."""
    return pgettext("scenario", name)


class Scenario(models.Model):
    """A task as one kind of camera sees it."""

    name = models.CharField(_("name"), max_length=100, unique=True)
    task = models.CharField(_("task"), max_length=16, choices=Task)
    active_model = models.ForeignKey("ModelVersion", models.PROTECT, null=True, blank=True, related_name="+")

    class Meta:
        ordering = ["pk"]

    def __str__(self) -> str:
        return scenario_name(self.name)

    def get_absolute_url(self) -> str:
        return reverse("scenarios:scenario", args=[self.pk])

    @property
    def on_track(self) -> bool:
        """Its faults belong to a place on the line, never to a car."""
        return self.task in (Task.FASTENER, Task.TROUGH)


class Camera(models.Model):
    class View(models.TextChoices):
        BOGIE_BOTTOM = "bogie_bottom", _("Bogie bottom")
        BOGIE_SIDE = "bogie_side", _("Bogie side")
        SIDE = "side", _("Car side")
        ROOF = "roof", _("Roof")
        UNDERFRAME = "underframe", _("Underframe")
        PANTOGRAPH = "pantograph", _("Pantograph")
        TRACK = "track", _("Track")

    class Axis(models.TextChoices):
        Y = "y", _("Top to bottom")
        X = "x", _("Left to right")

    class Drift(models.TextChoices):
        QUALITY = "quality", _("Many recent pictures are dark, blurred or unlike those taught. Check the camera.")
        HIGHER = "higher", _("Ordinary pictures score higher than when it was taught. Expect false alarms; retrain.")
        LOWER = (
            "lower",
            _("Pictures score lower than any it was calibrated on. Faults may be missed; check the camera."),
        )

    scenario = models.ForeignKey(Scenario, models.PROTECT, related_name="cameras")
    name = models.SlugField(
        _("name"), max_length=60, unique=True, allow_unicode=True, help_text=_("As folders and manifests spell it.")
    )
    view = models.CharField(_("view"), max_length=16, choices=View)
    side = models.CharField(
        _("side"), max_length=8, choices=Side, blank=True, help_text=_("Looking the way the train moves.")
    )
    pictures_per_car = models.PositiveSmallIntegerField(
        _("pictures per car"),
        default=1,
        validators=[MinValueValidator(1)],
        help_text=_("A car with fewer is not clear."),
    )
    metres_per_pixel = models.FloatField(
        _("metres per pixel"),
        null=True,
        blank=True,
        validators=[MinValueValidator(1e-6), MaxValueValidator(1)],
        help_text=_("Gives lengths and areas along the track."),
    )
    along = models.CharField(_("the line runs"), max_length=1, choices=Axis, default=Axis.Y)
    ignored = models.JSONField(default=list, blank=True)  # outlines, in the original's pixels
    last_seen = models.DateTimeField(null=True, editable=False)
    drift = models.CharField(max_length=8, choices=Drift, blank=True, editable=False)

    class Meta:
        ordering = ["scenario_id", "name"]
        constraints = [
            models.UniqueConstraint(
                Lower("name"), name="one_camera_a_name", violation_error_message=_("Another camera has this name.")
            )
        ]

    def __str__(self) -> str:
        return self.name

    @property
    def ignored_outlines(self) -> tuple[Outline, ...]:
        return tuple(tuple((x, y) for x, y in outline) for outline in self.ignored)


class ModelVersion(models.Model):
    scenario = models.ForeignKey(Scenario, models.PROTECT, related_name="versions")
    number = models.PositiveIntegerField()
    sha256 = models.CharField(max_length=64)
    card_data = models.JSONField()
    threshold = models.ForeignKey("Threshold", models.PROTECT, null=True, related_name="+")  # the one in force
    created_by = models.ForeignKey(settings.AUTH_USER_MODEL, models.PROTECT, related_name="+")
    created_at = models.DateTimeField(default=timezone.now)
    activated_at = models.DateTimeField(null=True)  # when it last became the active model

    class Meta:
        constraints = [models.UniqueConstraint(fields=["scenario", "number"], name="one_version_a_number")]

    def __str__(self) -> str:
        return f"{self.scenario} v{self.number}"

    def get_absolute_url(self) -> str:
        return reverse("teaching:version", args=[self.pk])

    @property
    def file_name(self) -> str:
        return stored_name("models", self.sha256)

    @property
    def rule(self) -> findings.Threshold:
        assert self.threshold, "a version gets its threshold in the transaction that makes it"
        return self.threshold.rule

    @cached_property
    def card(self) -> Card:
        return Card(**self.card_data | {"calibration": Calibration(**self.card_data["calibration"])})


class Threshold(models.Model):
    """One setting in a model version's history. Rows are only ever added."""

    model = models.ForeignKey(ModelVersion, models.PROTECT, related_name="thresholds")
    value = models.FloatField()
    per_label = models.JSONField(default=dict, blank=True)
    reason = models.TextField()
    set_by = models.ForeignKey(settings.AUTH_USER_MODEL, models.PROTECT, null=True, related_name="+")
    set_at = models.DateTimeField(default=timezone.now)

    def __str__(self) -> str:
        return f"{self.value:.3g}"

    @property
    def rule(self) -> findings.Threshold:
        return findings.Threshold(self.value, self.per_label)
