from datetime import datetime, timedelta

from django.conf import settings
from django.utils import timezone


def shift_start(at: datetime) -> datetime:
    """When the shift that is at work at this moment began, by the depot's clock."""
    today = timezone.localdate(at)
    days = (today - timedelta(days=1), today)
    starts = (timezone.make_aware(datetime.combine(day, time)) for day in days for time in settings.SHIFT_STARTS)
    return max(start for start in starts if start <= at)


def shift_at(at: datetime) -> tuple[datetime, datetime]:
    start = shift_start(at)
    end = shift_start(start + timedelta(days=1, hours=2))  # beyond a day, whatever the clocks do in spring
    while (earlier := shift_start(end - timedelta(seconds=1))) > start:
        end = earlier
    return start, end
