from django.conf import settings
from django.contrib.postgres.fields import ArrayField
from django.db import models
from django.urls import reverse
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from inspection.geometry import bounds
from inspection.samples import Region
from webapp.captures.models import Capture
from webapp.jobs.models import Job
from webapp.scenarios.models import ModelVersion, Scenario
from webapp.storage import stored_name


class LabelledSet(models.Model):
    """A zip of pictures with label files, as a labelling tool saved them."""

    scenario = models.ForeignKey(Scenario, models.PROTECT, related_name="labelled_sets")
    name = models.TextField()
    sha256 = models.CharField(max_length=64)
    in_use = models.BooleanField(default=True)
    added_by = models.ForeignKey(settings.AUTH_USER_MODEL, models.PROTECT, related_name="+")
    added_at = models.DateTimeField(default=timezone.now)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["scenario", "sha256"], name="labelled_set_once")]

    def __str__(self) -> str:
        return self.name

    @property
    def file_name(self) -> str:
        return stored_name("labelled", self.sha256)


class Labelling(models.Model):
    """Everything in one picture, as a person drew it."""

    capture = models.OneToOneField(Capture, models.PROTECT, related_name="labelling")
    shapes = models.JSONField(default=list)  # each has a label and points: two corners of a box, or an outline
    has_fault = models.BooleanField()
    by = models.ForeignKey(settings.AUTH_USER_MODEL, models.PROTECT, related_name="+")
    at = models.DateTimeField(auto_now=True)

    def __str__(self) -> str:
        return str(self.capture)

    @property
    def regions(self) -> list[Region]:
        drawn = ((shape["label"], tuple((x, y) for x, y in shape["points"])) for shape in self.shapes)
        return [Region(label, bounds(points), points if len(points) > 2 else ()) for label, points in drawn]


class Method(models.TextChoices):
    DEFAULT = "default", _("Default: minutes on a CPU")
    PUBLISHED = "published", _("As published: hours without a GPU")


class Errand(models.Model):
    """Work on the teaching queue whose progress a person watches."""

    job = models.OneToOneField(Job, models.PROTECT)
    stage = models.TextField(blank=True)
    done = models.PositiveIntegerField(default=0)
    total = models.PositiveIntegerField(default=0)

    class Meta:
        abstract = True

    @property
    def unfinished(self) -> bool:
        return self.job.state in Job.UNFINISHED

    @property
    def jobs_ahead(self) -> int:
        return Job.objects.filter(queue=self.job.queue, state__in=Job.UNFINISHED, pk__lt=self.job_id).count()


class Run(Errand):
    """One teaching of a scenario."""

    scenario = models.ForeignKey(Scenario, models.PROTECT, related_name="runs")
    method = models.CharField(max_length=12, choices=Method, default=Method.DEFAULT)
    target_false_alarm_rate = models.FloatField(default=0.02)
    steps = models.PositiveIntegerField(null=True, blank=True)
    harmless = ArrayField(models.TextField(), default=list, blank=True)
    options = models.JSONField(default=dict, blank=True)
    losses = models.JSONField(default=list)  # [stage, [[step, loss], ...]] in the order taught, which a dict would lose
    classes = models.JSONField(default=dict)  # class name -> how many it was taught
    version = models.OneToOneField(ModelVersion, models.PROTECT, null=True, related_name="run")
    started_by = models.ForeignKey(settings.AUTH_USER_MODEL, models.PROTECT, related_name="+")
    started_at = models.DateTimeField(default=timezone.now)

    def __str__(self) -> str:
        return str(self.scenario)

    def get_absolute_url(self) -> str:
        return reverse("teaching:run", args=[self.pk])


class Comparison(Errand):
    """A candidate and the active model, each at its own threshold, on the same reviewed captures."""

    candidate = models.ForeignKey(ModelVersion, models.PROTECT, related_name="comparisons")
    active = models.ForeignKey(ModelVersion, models.PROTECT, related_name="+")
    # For "candidate" and "active": the `false_alarms` and `misses` on held-out captures, as `inspection.rates.Rate`.
    rates = models.JSONField(default=dict)
    faults_checked = models.PositiveIntegerField(default=0)
    lost = models.ManyToManyField("triage.Verdict", related_name="+")  # confirmed faults that only the active one finds
    gained = models.ManyToManyField("triage.Verdict", related_name="+")

    def __str__(self) -> str:
        return f"{self.candidate} against {self.active}"
