"""Turns critical and overdue alarms into messages. It only reads alarms, so it cannot hold up inspection."""

from typing import Any

from django.conf import settings
from django.db import transaction
from django.db.models import Exists, OuterRef
from django.urls import reverse
from django.utils.translation import ngettext

from webapp.captures.models import Batch
from webapp.defects.models import Severity
from webapp.maps.places import place, with_places
from webapp.notifications.models import Channel, Event, Mention
from webapp.triage.models import Alarm, AlarmQuerySet

LISTED = 20  # alarms in one message
MOST_BATCHES = 20  # for each channel and event in one round


@transaction.atomic
def collect() -> None:
    """One message for each batch, so that a flood of alarms is not a flood of mail."""
    for channel in Channel.objects.filter(active=True).select_for_update(skip_locked=True, no_key=True):
        if channel.critical:
            _collect(channel, Event.CRITICAL, Alarm.objects.critical())
        if channel.overdue:
            _collect(channel, Event.OVERDUE, Alarm.objects.overdue())


def _collect(channel: Channel, event: Event, alarms: AlarmQuerySet) -> None:
    fresh = alarms.filter(~Exists(Mention.objects.filter(channel=channel, event=event, alarm=OuterRef("pk"))))
    for batch in Batch.objects.filter(pk__in=fresh.values("batch")).order_by("-pk")[:MOST_BATCHES]:
        if ids := list(fresh.filter(batch=batch).urgent_first().values_list("pk", flat=True)):
            Mention.objects.bulk_create(Mention(channel=channel, event=event, alarm_id=pk) for pk in ids)
            channel.messages.create(event=event, content=_content(event, batch, ids))


def _content(event: Event, batch: Batch, ids: list[int]) -> dict[str, Any]:
    count = len(ids)
    summary = (
        ngettext("%(count)s critical alarm on %(batch)s", "%(count)s critical alarms on %(batch)s", count)
        if event == Event.CRITICAL
        else ngettext("%(count)s overdue alarm on %(batch)s", "%(count)s overdue alarms on %(batch)s", count)
    )
    listed = with_places(Alarm.objects.filter(pk__in=ids[:LISTED]).urgent_first(), "capture")
    return {
        "summary": summary % {"count": count, "batch": batch},
        "url": f"{settings.PUBLIC_URL}{reverse('triage:queue')}?batch={batch.pk}",
        "batch": {"id": batch.pk, "name": batch.name, "due_at": batch.due_at.isoformat()},
        "alarm_ids": ids,
        "alarms": [
            {
                "id": alarm.pk,
                "scenario": alarm.scenario.name,
                "class": alarm.label,
                "severity": Severity(alarm.severity).name.lower(),
                "place": place(alarm),
                "raised_at": alarm.raised_at.isoformat(),
                "url": settings.PUBLIC_URL + alarm.get_absolute_url(),
            }
            for alarm in listed.select_related("scenario")
        ],
    }
