"""Adding, changing and trying channels."""

import requests
from django.conf import settings
from django.core.exceptions import ValidationError
from django.core.validators import URLValidator, validate_email
from django.db import transaction
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy, gettext_noop

from inspection.errors import InputError
from webapp.accounts.models import User
from webapp.notifications.models import Channel, Event, Message
from webapp.refusals import Refused
from webapp.trail.models import record

NO_MAIL_SERVER = gettext_lazy("No mail server is set. Set WHEELTAPPER_EMAIL_URL and start Wheeltapper again.")


class _AnyHost(URLValidator):
    """Depots name their own servers without a domain."""

    regex = r"^https?://[^\s/?#]+(?:[/?#]\S*)?\Z"


def _medium(address: str) -> Channel.Medium:
    is_url = "://" in address
    try:
        (_AnyHost(["http", "https"]) if is_url else validate_email)(address)
        if is_url:
            requests.Request("POST", address).prepare()
    except ValidationError, ValueError:
        raise InputError(_("Give one email address, or a URL that starts with http:// or https://.")) from None
    if not is_url and not settings.MAILERS:
        raise Refused(NO_MAIL_SERVER)
    return Channel.Medium.WEBHOOK if is_url else Channel.Medium.EMAIL


@transaction.atomic
def add_channel(by: User, address: str, *, critical: bool = True, overdue: bool = True) -> Channel:
    if not (critical or overdue):
        raise InputError(_("Choose critical alarms, overdue alarms or both."))
    channel = Channel.objects.create(medium=_medium(address), address=address, critical=critical, overdue=overdue)
    record(by, gettext_noop("Added a notification channel"), channel)
    return channel


@transaction.atomic
def set_active(channel: Channel, active: bool, by: User) -> None:
    channel.active = active
    channel.save(update_fields=["active"])
    record(by, gettext_noop("Resumed notifications") if active else gettext_noop("Paused notifications"), channel)


@transaction.atomic
def remove_channel(channel: Channel, by: User) -> None:
    record(by, gettext_noop("Removed a notification channel"), channel)
    channel.delete()


def send_test(channel: Channel) -> Message:
    if not channel.active:
        raise Refused(_("This channel is paused. Resume it first."))
    content = {"summary": _("A test from Wheeltapper"), "url": settings.PUBLIC_URL + channel.get_absolute_url()}
    return channel.messages.create(event=Event.TEST, content=content)
