from django.conf import settings
from django.core.validators import MaxValueValidator, MinValueValidator
from django.db import models
from django.urls import reverse
from django.utils import timezone
from django.utils.translation import gettext_lazy as _


class Retention(models.Model):
    """One setting of how long uneventful originals are kept. The newest row is in force; with none, all are kept."""

    days = models.PositiveIntegerField(
        _("days to keep"),
        null=True,
        blank=True,
        validators=[MinValueValidator(7), MaxValueValidator(36_500)],
        help_text=_("Leave empty to keep everything."),
    )
    set_by = models.ForeignKey(settings.AUTH_USER_MODEL, models.PROTECT, related_name="+")
    set_at = models.DateTimeField(default=timezone.now)

    def __str__(self) -> str:
        return f"{self.days} days" if self.days else "for ever"

    def get_absolute_url(self) -> str:
        return reverse("operations:storage")


class Pulse(models.Model):
    """The sweep's last sign of life. There is one row."""

    at = models.DateTimeField()

    def __str__(self) -> str:
        return str(self.at)
