from dataclasses import dataclass
from datetime import date, datetime, time, timedelta

from django.utils import timezone


@dataclass(frozen=True)
class Period:
    """Whole days in the depot's time zone, both ends included."""

    first: date
    last: date

    @classmethod
    def recent(cls, days: int) -> Period:
        today = timezone.localdate()
        return cls(today - timedelta(days=days - 1), today)

    @property
    def bounds(self) -> tuple[datetime, datetime]:
        start, end = (datetime.combine(day, time.min) for day in (self.first, self.last + timedelta(days=1)))
        return timezone.make_aware(start), timezone.make_aware(end)

    @property
    def step(self) -> str:
        days = (self.last - self.first).days
        return "day" if days < 16 else "week" if days < 130 else "month" if days < 750 else "year"

    def steps(self) -> list[Period]:
        """Each step, as far as it lies within the period."""
        back = {"day": 0, "week": self.first.weekday(), "month": self.first.day - 1}
        start = self.first - timedelta(days=back.get(self.step, self.first.timetuple().tm_yday - 1))
        length = timedelta(days={"day": 1, "week": 7, "month": 31, "year": 366}[self.step])
        steps = []
        while start <= self.last:
            following = start + length if self.step in ("day", "week") else (start + length).replace(day=1)
            steps.append(Period(max(start, self.first), min(following - timedelta(days=1), self.last)))
            start = following
        return steps
