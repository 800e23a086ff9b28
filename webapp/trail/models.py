from typing import Any

from django.conf import settings
from django.core.serializers.json import DjangoJSONEncoder
from django.db import models
from django.utils import timezone


class Entry(models.Model):
    at = models.DateTimeField(default=timezone.now)
    user = models.ForeignKey(settings.AUTH_USER_MODEL, models.PROTECT, null=True)  # None: the system itself
    action = models.CharField(max_length=100)  # in English, and translated when shown
    subject = models.TextField()
    url = models.TextField(blank=True)
    details = models.JSONField(default=dict, encoder=DjangoJSONEncoder)

    def __str__(self) -> str:
        return f"{self.action}: {self.subject}"

    @property
    def shown_details(self) -> list[tuple[str, Any]]:
        return [
            (name.replace("_", " "), value) for name, value in self.details.items() if value not in ("", None, [], {})
        ]


def record(user: Any, action: str, subject: models.Model, **details: Any) -> None:
    """Adds to the audit trail. Mark `action` with `gettext_noop`."""
    url = subject.get_absolute_url() if hasattr(subject, "get_absolute_url") else ""
    Entry.objects.create(user=user, action=action, subject=str(subject), url=url, details=details)
