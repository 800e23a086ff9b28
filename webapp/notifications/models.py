import base64
import secrets
import uuid
from urllib.parse import urlsplit

from django.db import models
from django.db.models import Q
from django.urls import reverse
from django.utils import timezone
from django.utils.translation import gettext_lazy as _


def new_secret() -> str:
    """In the form that Standard Webhooks libraries take."""
    return "whsec_" + base64.b64encode(secrets.token_bytes(32)).decode()


class Event(models.TextChoices):
    CRITICAL = "alarm.critical", _("Critical alarms")
    OVERDUE = "alarm.overdue", _("Overdue alarms")
    REOPENED = "batch.reopened", _("Reopened")
    TEST = "test", _("Test")


class Channel(models.Model):
    """Somewhere to send word. With none, nothing is sent."""

    class Medium(models.TextChoices):
        EMAIL = "email", _("Email")
        WEBHOOK = "webhook", _("Webhook")

    medium = models.CharField(max_length=8, choices=Medium)
    address = models.CharField(_("email address or webhook URL"), max_length=1000)
    secret = models.CharField(max_length=64, default=new_secret, editable=False)
    critical = models.BooleanField(_("critical alarms"), default=True)
    overdue = models.BooleanField(_("overdue alarms"), default=True)
    active = models.BooleanField(_("active"), default=True)

    class Meta:
        ordering = ["pk"]

    def __str__(self) -> str:
        """A webhook's path often holds a token, so the trail and the logs get only its host."""
        return (
            self.address
            if self.medium == self.Medium.EMAIL
            else f"{self.Medium.WEBHOOK} {urlsplit(self.address).hostname}"
        )

    def get_absolute_url(self) -> str:
        return reverse("notifications:channels")


class Message(models.Model):
    """One email or request, to a channel or to the signer of a reopened batch, with how its delivery stands."""

    class Progress(models.TextChoices):
        WAITING = "waiting", _("Waiting")
        SENT = "sent", _("Sent")
        FAILED = "failed", _("Given up")

    channel = models.ForeignKey(Channel, models.CASCADE, null=True, related_name="messages")
    reopening = models.OneToOneField("signoff.SignOff", models.CASCADE, null=True, related_name="message")
    key = models.UUIDField(default=uuid.uuid4)  # the same on every attempt, so that a receiver can drop repeats
    event = models.CharField(max_length=16, choices=Event)
    content = models.JSONField()
    progress = models.CharField(max_length=8, choices=Progress, default=Progress.WAITING)
    attempts = models.PositiveSmallIntegerField(default=0)
    error = models.TextField(blank=True)
    created_at = models.DateTimeField(default=timezone.now)
    next_attempt_at = models.DateTimeField(default=timezone.now)

    class Meta:
        # Sending: the few that are due.
        indexes = [models.Index(fields=["next_attempt_at"], condition=Q(progress="waiting"), name="messages_due")]
        constraints = [
            models.CheckConstraint(
                condition=Q(channel__isnull=True) ^ Q(reopening__isnull=True), name="message_has_one_recipient"
            )
        ]

    def __str__(self) -> str:
        return f"{self.event} to {self.recipient}"

    @property
    def recipient(self) -> Channel:
        """A signer's is made from their account, and is not saved."""
        signer = self.reopening.tell if self.reopening else None
        return self.channel or Channel(medium=Channel.Medium.EMAIL, address=signer.email if signer else "")


class Mention(models.Model):
    """An alarm is reported once to each channel for each event."""

    channel = models.ForeignKey(Channel, models.CASCADE, related_name="+", db_index=False)
    alarm = models.ForeignKey("triage.Alarm", models.CASCADE, related_name="+")
    event = models.CharField(max_length=16, choices=Event)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["channel", "event", "alarm"], name="one_mention_an_alarm")]

    def __str__(self) -> str:
        return f"{self.event} {self.alarm_id}"
