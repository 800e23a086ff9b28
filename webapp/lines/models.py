"""Every `_m` field is continuous metres along a line; chainage labels are only for people."""

from django.db import models
from django.db.models import F, Q
from django.urls import reverse
from django.utils.translation import gettext_lazy as _


class Line(models.Model):
    class Posts(models.TextChoices):
        KILOMETRES = "km", _("Kilometres: K12+300")
        MILES = "miles", _("Miles and chains: 7 mi 51 ch")

    name = models.CharField(_("name"), max_length=100, unique=True)
    posts = models.CharField(_("places are shown in"), max_length=8, choices=Posts, default=Posts.KILOMETRES)
    start_m = models.FloatField(default=0)
    end_m = models.FloatField()

    class Meta:
        ordering = ["name"]
        constraints = [models.CheckConstraint(condition=Q(start_m__lt=F("end_m")), name="line_has_length")]

    def __str__(self) -> str:
        return self.name

    def get_absolute_url(self) -> str:
        return reverse("maps:line", args=[self.pk])


class ChainageBreak(models.Model):
    """From `at_m` on, the posts count up from `chainage`. Before the first break, chainage equals metres."""

    line = models.ForeignKey(Line, models.CASCADE, related_name="breaks")
    at_m = models.FloatField()
    chainage = models.FloatField()

    class Meta:
        ordering = ["at_m"]
        constraints = [models.UniqueConstraint(fields=["line", "at_m"], name="one_break_a_place")]

    def __str__(self) -> str:
        return f"{self.line} {self.at_m:g} m"


class Track(models.Model):
    line = models.ForeignKey(Line, models.PROTECT, related_name="tracks")
    name = models.CharField(_("name"), max_length=40)

    class Meta:
        ordering = ["name"]
        constraints = [models.UniqueConstraint(fields=["line", "name"], name="one_track_a_name")]

    def __str__(self) -> str:
        return f"{self.line} · {self.name}"


class Section(models.Model):
    """A named stretch of a line."""

    class Kind(models.TextChoices):
        OPEN = "open", _("Open line")
        STATION = "station", _("Station")
        TUNNEL = "tunnel", _("Tunnel")
        BRIDGE = "bridge", _("Bridge")

    line = models.ForeignKey(Line, models.CASCADE, related_name="sections")
    name = models.CharField(_("name"), max_length=100)
    kind = models.CharField(_("kind"), max_length=8, choices=Kind, default=Kind.OPEN)
    start_m = models.FloatField()
    end_m = models.FloatField()

    class Meta:
        ordering = ["start_m"]
        constraints = [models.CheckConstraint(condition=Q(start_m__lte=F("end_m")), name="section_runs_forward")]

    def __str__(self) -> str:
        return self.name
