from django.db import models
from django.utils.translation import gettext_lazy as _

from webapp.captures.models import Batch
from webapp.scenarios.models import Camera


class Pattern(models.Model):
    """A saved way to read folder and file names, such as `{camera}/{car}_{shot}`."""

    name = models.CharField(_("name"), max_length=100, unique=True)
    template = models.CharField(_("pattern"), max_length=200)

    class Meta:
        ordering = ["name"]

    def __str__(self) -> str:
        return self.name


class DateOrder(models.TextChoices):
    DAY_FIRST = "dmy", _("Day first: 31/12/2026")
    MONTH_FIRST = "mdy", _("Month first: 12/31/2026")
    YEAR_FIRST = "ymd", _("Year first: 26/12/31")


class Plan(models.Model):
    """What the sender said about a batch, from which each file's place follows."""

    batch = models.OneToOneField(Batch, models.CASCADE, primary_key=True, related_name="plan")
    camera = models.ForeignKey(Camera, models.SET_NULL, null=True, related_name="+")
    pattern = models.CharField(max_length=200, blank=True)
    cars = models.JSONField(default=list)  # [number, reversed], in passing order
    start_m = models.FloatField(null=True)
    end_m = models.FloatField(null=True)
    spacing = models.FloatField(null=True)  # metres from one picture to the next; negative down the line
    taken_at = models.DateTimeField(null=True)
    date_order = models.CharField(max_length=3, choices=DateOrder, blank=True)
    encoding = models.CharField(max_length=20, blank=True)
    pairs = models.JSONField(default=dict)  # file name -> the path of the manifest row that a person chose for it
    terms = models.CharField(max_length=64, blank=True)  # a digest of all that was said, to know a resend by
    listed = models.BooleanField(default=False)  # all file names are known, so their order means something
    provisional = models.BooleanField(default=False)  # some files were placed without that knowledge

    def __str__(self) -> str:
        return str(self.batch)


class Sheet(models.Model):
    """A manifest or odometer file, kept as it came so that it can be read again with another encoding."""

    batch = models.ForeignKey(Batch, models.CASCADE, related_name="sheets", db_index=False)
    name = models.TextField()
    content = models.BinaryField()
    problem = models.TextField(blank=True)

    class Meta:
        ordering = ["pk"]
        constraints = [models.UniqueConstraint(fields=["batch", "name"], name="one_sheet_a_name")]

    def __str__(self) -> str:
        return self.name


class Awaited(models.Model):
    """A file that the sender announced, or a manifest lists, and that has not arrived."""

    batch = models.ForeignKey(Batch, models.CASCADE, related_name="awaited", db_index=False)
    name = models.TextField()
    stem = models.TextField()  # what any spelling of its path has in common
    sheet = models.TextField(blank=True)  # the manifest, if only that knows of the file
    row = models.PositiveIntegerField(null=True)
    placement = models.JSONField()

    class Meta:
        ordering = ["pk"]
        # Receiving: what was planned for the files that have just come.
        indexes = [models.Index(fields=["batch", "stem"], name="awaited_by_stem")]

    def __str__(self) -> str:
        return self.name
