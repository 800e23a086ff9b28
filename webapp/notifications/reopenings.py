"""Writes to whoever released a batch that is back in review, since they may have left their desk."""

from datetime import timedelta

from django.conf import settings
from django.utils import timezone
from django.utils.translation import gettext as _

from webapp.notifications.models import Event, Message
from webapp.signoff.models import SignOff

NEWS_FOR = timedelta(days=1)  # so that setting a mail server does not send word of old reopenings


def tell_signers() -> None:
    if not settings.MAILERS:
        return
    unseen = SignOff.objects.filter(acknowledged_at=None, at__gt=timezone.now() - NEWS_FOR, message=None)
    reopenings = unseen.filter(tell__is_active=True).exclude(tell__email="").select_related("batch")
    messages = [Message(reopening=each, event=Event.REOPENED, content=_content(each)) for each in reopenings]
    Message.objects.bulk_create(messages, ignore_conflicts=True)  # a second sweep may be doing the same


def _content(reopening: SignOff) -> dict[str, str]:
    summary = _("%(batch)s, which you released, is back in review. %(why)s")
    return {
        "summary": summary % {"batch": reopening.batch, "why": reopening.why},
        "url": settings.PUBLIC_URL + reopening.batch.get_absolute_url(),
    }
