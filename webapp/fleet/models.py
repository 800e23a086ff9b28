from django.db import models
from django.db.models import F, Func, Value
from django.db.models.functions import Upper
from django.utils.translation import gettext_lazy as _


class End(models.TextChoices):
    """A car's own ends, whichever way it faces."""

    A = "A", _("A end")
    B = "B", _("B end")


class Side(models.TextChoices):
    """A car's own sides, looking towards its A end; for a camera, looking the way the train moves."""

    LEFT = "left", _("Left")
    RIGHT = "right", _("Right")


class Train(models.Model):
    number = models.CharField(_("number"), max_length=40, unique=True)

    class Meta:
        ordering = ["number"]

    def __str__(self) -> str:
        return self.number


class Car(models.Model):
    number = models.CharField(_("number"), max_length=40)
    # The number as it is matched: without spaces or hyphens, and with its leading zeros.
    key = models.GeneratedField(
        expression=Upper(Func(F("number"), Value(r"[\s-]"), Value(""), Value("g"), function="regexp_replace")),
        output_field=models.CharField(max_length=40),
        db_persist=True,
        unique=True,
    )
    type = models.CharField(_("type"), max_length=40, blank=True)
    # Where it runs now. Each batch keeps the consist of its own pass.
    train = models.ForeignKey(Train, models.SET_NULL, null=True, blank=True, related_name="cars")
    position = models.PositiveSmallIntegerField(_("position"), null=True, blank=True)

    def __str__(self) -> str:
        return self.number
