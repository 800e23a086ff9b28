"""Delivers messages at least once. Webhooks are signed as Standard Webhooks specifies."""

import base64
import hmac
import json
import time
from datetime import timedelta

import requests
from django.conf import settings
from django.core.mail import EmailMessage
from django.db import transaction
from django.utils import timezone
from django.utils.translation import gettext as _

from webapp.notifications.channels import NO_MAIL_SERVER
from webapp.notifications.models import Channel, Message
from webapp.scenarios.labels import label_name

TIMEOUT = 10  # seconds
RETRY_AFTER = [timedelta(minutes=minutes) for minutes in (0.5, 1, 2, 5, 15, 30, 60, 120, 240, 480, 480)]
KEPT = timedelta(days=30)


class Undelivered(Exception):
    pass


def send_due() -> None:
    """A channel that fails is left until the next round, so one dead server does not delay the others for long."""
    failing: set[int | None] = set()
    while message := _claim(failing):
        try:
            (_email if message.recipient.medium == Channel.Medium.EMAIL else _post)(message)
        except Undelivered as error:
            failing.add(message.channel_id)
            given_up = message.attempts > len(RETRY_AFTER)
            outcome = {"error": str(error), "progress": Message.Progress.FAILED if given_up else message.progress}
        else:
            outcome = {"error": "", "progress": Message.Progress.SENT}
        Message.objects.filter(pk=message.pk).update(**outcome)


@transaction.atomic
def _claim(failing: set[int | None]) -> Message | None:
    """The next attempt is booked before this one starts, so a sender that dies loses nothing."""
    due = Message.objects.filter(progress=Message.Progress.WAITING, next_attempt_at__lte=timezone.now())
    due = due.exclude(channel__active=False).exclude(channel__in=failing).select_related("channel")
    if message := due.select_for_update(skip_locked=True, of=["self"]).order_by("attempts", "pk").first():
        message.next_attempt_at = timezone.now() + RETRY_AFTER[min(message.attempts, len(RETRY_AFTER) - 1)]
        message.attempts += 1
        message.save(update_fields=["next_attempt_at", "attempts"])
    return message


def signature(secret: str, key: str, timestamp: int, body: bytes) -> str:
    signed = f"{key}.{timestamp}.".encode() + body
    digest = hmac.digest(base64.b64decode(secret.removeprefix("whsec_")), signed, "sha256")
    return "v1," + base64.b64encode(digest).decode()


def _post(message: Message) -> None:
    key, now = str(message.key), int(time.time())
    body = json.dumps({"type": message.event, "timestamp": message.created_at.isoformat(), "data": message.content})
    headers = {
        "Content-Type": "application/json",
        "User-Agent": "Wheeltapper",
        "webhook-id": key,
        "webhook-timestamp": str(now),
        "webhook-signature": signature(message.recipient.secret, key, now, body.encode()),
    }
    try:
        # No redirect is followed and no answer is read, so a receiver can neither steer nor feed this server.
        with requests.post(
            message.recipient.address, body, headers=headers, timeout=TIMEOUT, allow_redirects=False, stream=True
        ) as response:
            status = response.status_code
    except requests.exceptions.SSLError as error:
        raise Undelivered(_("The server's certificate was not accepted.")) from error
    except requests.Timeout as error:
        raise Undelivered(_("No answer within %(seconds)s s.") % {"seconds": TIMEOUT}) from error
    except (requests.RequestException, ValueError) as error:
        # The library's own message would repeat the URL, and any token in it.
        raise Undelivered(_("Could not connect.")) from error
    if not 200 <= status < 300:
        raise Undelivered(_("The server answered with status %(status)s.") % {"status": status})


def _email(message: Message) -> None:
    if not settings.MAILERS:
        raise Undelivered(NO_MAIL_SERVER)
    content = message.content
    alarms = [f"A{a['id']} · {label_name(a['class'])} · {a['place']}\n{a['url']}" for a in content.get("alarms", [])]
    if more := len(content.get("alarm_ids", [])) - len(alarms):
        alarms.append(_("And %(count)s more.") % {"count": more})
    mail = EmailMessage(
        subject=" ".join(content["summary"].split()),
        body="\n\n".join([f"{content['summary']}\n{content['url']}", *alarms]),
        to=[message.recipient.address],
        headers={"Message-ID": f"<{message.key}@wheeltapper>", "Auto-Submitted": "auto-generated"},
    )
    try:
        mail.send()
    except (OSError, ValueError) as error:
        raise Undelivered(str(error).replace("\0", "")[:300] or type(error).__name__) from error


def forget_old() -> None:
    old = Message.objects.filter(created_at__lt=timezone.now() - KEPT)
    old.exclude(progress=Message.Progress.WAITING).delete()
