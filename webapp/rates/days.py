"""Sums up each day's tallies when it is first asked for, so that a month's figures cost the same at any depot."""

from collections.abc import Collection
from datetime import datetime
from typing import Any

from django.contrib.postgres.aggregates import ArrayAgg
from django.db import connection, transaction
from django.db.models import Aggregate, BinaryField, Min, Q, QuerySet, Sum
from django.db.models.functions import TruncDate
from django.utils import timezone

from webapp.rates.models import Day, Outcome, Stratum, Tally, Workload
from webapp.rates.periods import Period

TALLY_SUMS = "captures", "inspected", "missing", "kilometres", "missing_kilometres"
WORKLOAD_SUMS = "alarms", "confirmed", "dismissed", "unsettled", "field_finds", "drawn_faults"
DESIGN = Sum("unalarmed"), Sum("drawn"), Sum("answered"), Sum("told"), Min("least_probability")  # of strata
_LOCK = 0x64617973


class _Joined(Aggregate):
    name = "joined"
    template = "string_agg(%(expressions)s, ''::bytea)"
    output_field = BinaryField()


@transaction.atomic
def days_in(period: Period, **only: Any) -> list[Day]:
    _take_turn()
    start, end = period.bounds
    days = Day.objects.filter(zone=timezone.get_current_timezone_name(), start__gte=start, start__lt=end)
    if (unsummed := _unsummed(days, start, end)).exists():
        Day.objects.bulk_create(_summed(unsummed), batch_size=500)
    return list(days.filter(**only))


def forget_days(times: Collection[datetime]) -> None:
    """Call it in the transaction that changes tallies of these times."""
    _take_turn()
    for time in times:
        Day.objects.filter(start__lte=time, end__gt=time).delete()


def _take_turn() -> None:
    """Until the transaction ends. Tallies then change either before days are summed and read, or after."""
    with connection.cursor() as cursor:
        cursor.execute("SELECT pg_advisory_xact_lock(%s)", [_LOCK])


def _unsummed(days: QuerySet[Day], start: datetime, end: datetime) -> QuerySet[Tally]:
    """The tallies in the gaps between these days."""
    gaps = Q(pk__in=[])
    for first, after in [*days.order_by("start").values_list("start", "end").distinct(), (end, end)]:
        if start < first:
            gaps |= Q(taken_at__gte=start, taken_at__lt=first)
        start = after
    return Tally.objects.filter(gaps)


def _summed(tallies: QuerySet[Tally]) -> list[Day]:
    days: dict[tuple[Any, ...], Day] = {}

    def day(*key: Any) -> Day:
        if key not in days:
            date, scenario, model, label = key
            (start, end), zone = Period(date, date).bounds, timezone.get_current_timezone_name()
            days[key] = Day(zone=zone, start=start, end=end, scenario_id=scenario, model_id=model, label=label)
        return days[key]

    def grouped(parts: Any, *fields: str) -> Any:
        rows = parts.objects.filter(tally__in=tallies).annotate(date=TruncDate("tally__taken_at"))
        return rows.values_list("date", "tally__scenario", "tally__model", *fields)

    dated = tallies.annotate(date=TruncDate("taken_at")).values_list("date", "scenario", "model")
    for row in dated.annotate(batches=ArrayAgg("batch")).annotate(*(Sum(name) for name in TALLY_SUMS)):
        whole = day(*row[:3], "")
        whole.batches, whole.sums = row[3], dict(zip(TALLY_SUMS, row[4:], strict=True))
    for row in grouped(Stratum, "cell").annotate(*DESIGN):
        day(*row[:3], "").designs.append(row[3:])
    for row in grouped(Workload, "label").annotate(_Joined("waits"), *(Sum(name) for name in WORKLOAD_SUMS)):
        own = day(*row[:4])
        own.waits, own.sums = row[4], own.sums | dict(zip(WORKLOAD_SUMS, row[5:], strict=True))
    alike = grouped(Outcome, "label", "basis", "truth", "alarmed", "cell")
    for row in alike.annotate(Sum("count"), Sum("weight"), Sum("squares")):
        day(*row[:4]).groups.append(row[4:])
    return list(days.values())
