from django.db import models
from django.db.models import F, Func, Value
from django.db.models.functions import Upper
from django.urls import reverse
from django.utils.translation import gettext_lazy as _


class End(models.TextChoices):
    """A car's own ends, whichever way it faces."""

    A = "A", _("A end")
    B = "B", _("B end")


class Side(models.TextChoices):
    """A car's own sides, looking towards its A end; for a camera, looking the way the train moves."""

    LEFT = "left", _("Left")
    RIGHT = "right", _("Right")


def _key() -> models.GeneratedField:
    """The number as it is matched: without spaces or hyphens, and with its leading zeros."""
    bare = Upper(Func(F("number"), Value(r"[\s-]"), Value(""), Value("g"), function="regexp_replace"))
    return models.GeneratedField(
        expression=bare, output_field=models.CharField(max_length=40), db_persist=True, unique=True
    )


class Train(models.Model):
    number = models.CharField(_("number"), max_length=40)
    key = _key()

    class Meta:
        ordering = ["number"]

    def __str__(self) -> str:
        return self.number

    def get_absolute_url(self) -> str:
        return reverse("maps:train", args=[self.pk])


class Car(models.Model):
    number = models.CharField(_("number"), max_length=40)
    key = _key()
    type = models.CharField(_("type"), max_length=40, blank=True)
    pantograph = models.BooleanField(
        _("has a pantograph"), default=False, help_text=_("A pass without a picture of it is not clear.")
    )
    # Where it runs now. Each batch keeps the consist of its own pass.
    train = models.ForeignKey(Train, models.SET_NULL, null=True, blank=True, related_name="cars")
    position = models.PositiveSmallIntegerField(_("position"), null=True, blank=True)

    def __str__(self) -> str:
        return self.number

    def get_absolute_url(self) -> str:
        return reverse("maps:car", args=[self.pk])
