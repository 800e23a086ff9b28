"""A scenario's figures for a period, from its tallies."""

import math
from collections import defaultdict
from collections.abc import Hashable, Iterable
from dataclasses import dataclass, field, replace
from datetime import date, datetime, time, timedelta
from functools import cached_property
from typing import Any
from urllib.parse import urlencode

import numpy as np
from django.db.models import Aggregate, BinaryField, Count, DateField, F, Min, Q, QuerySet, Sum
from django.db.models.functions import Trunc
from django.utils import timezone

from webapp.rates.estimators import Design, Estimate, Group, estimate
from webapp.rates.intervals import Rate, proportion
from webapp.rates.models import Outcome, Stratum, Tally, Workload
from webapp.scenarios.models import ModelVersion, Scenario

_TALLY_SUMS = "captures", "inspected", "missing", "kilometres", "missing_kilometres"
_DESIGN_SUMS = "unalarmed", "drawn", "answered", "told"
_WORKLOAD_SUMS = "alarms", "confirmed", "dismissed", "unsettled", "field_finds", "drawn_faults"


@dataclass(frozen=True)
class Period:
    """Whole days in the depot's time zone, both ends included."""

    first: date
    last: date

    @classmethod
    def recent(cls, days: int) -> "Period":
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

    def steps(self) -> dict[date, "Period"]:
        """Each step, as far as it lies within the period, by the date on which the whole step starts."""
        back = {"day": 0, "week": self.first.weekday(), "month": self.first.day - 1}
        start = self.first - timedelta(days=back.get(self.step, self.first.timetuple().tm_yday - 1))
        length = timedelta(days={"day": 1, "week": 7, "month": 31, "year": 366}[self.step])
        steps = {}
        while start <= self.last:
            following = start + length if self.step in ("day", "week") else (start + length).replace(day=1)
            steps[start] = Period(max(start, self.first), min(following - timedelta(days=1), self.last))
            start = following
        return steps


@dataclass
class Summary:
    batches: int = 0
    captures: int = 0
    inspected: int = 0
    missing: int = 0
    kilometres: float = 0
    missing_kilometres: float = 0
    alarms: int = 0
    confirmed: int = 0
    dismissed: int = 0
    unsettled: int = 0
    field_finds: int = 0
    drawn_faults: int = 0
    waits: np.ndarray = field(default_factory=lambda: np.empty(0))
    groups: list[Group] = field(default_factory=list)
    designs: dict[str, Design] = field(default_factory=dict)

    @cached_property
    def estimate(self) -> Estimate:
        return estimate(self.inspected, sum(g.count for g in self.groups if g.alarmed), self.groups, self.designs)

    @property
    def dismissed_share(self) -> Rate:
        """Of the alarms that are settled."""
        return proportion(self.dismissed, self.dismissed + self.confirmed)

    @property
    def coverage(self) -> Rate:
        """Line that never arrived counts as the captures that it would have taken."""
        unsent = self.missing_kilometres * self.inspected / self.kilometres if self.kilometres else 0
        return proportion(self.inspected, self.captures + self.missing + math.ceil(round(unsent, 2)))

    @property
    def not_inspected(self) -> int:
        return self.captures - self.inspected

    @property
    def audits_drawn(self) -> int:
        return sum(design.drawn for design in self.designs.values())

    @property
    def audits_answered(self) -> int:
        return sum(design.answered for design in self.designs.values())

    @property
    def audits_unsure(self) -> int:
        return self.audits_answered - sum(design.told for design in self.designs.values())

    @property
    def known_misses(self) -> int:
        return self.field_finds + self.drawn_faults

    @property
    def alarms_per_batch(self) -> float | None:
        return self.alarms / self.batches if self.batches else None

    @property
    def alarms_per_kilometre(self) -> float | None:
        return self.alarms / self.kilometres if self.kilometres else None

    @property
    def median_wait(self) -> float | None:
        """Seconds from an alarm to its first verdict."""
        return float(np.median(self.waits)) if len(self.waits) else None

    @property
    def slowest_tenth_wait(self) -> float | None:
        return float(np.quantile(self.waits, 0.9)) if len(self.waits) else None


class _Joined(Aggregate):
    name = "joined"
    template = "string_agg(%(expressions)s, ''::bytea)"
    output_field = BinaryField()


def tallies_in(
    period: Period, scenario: Scenario | None = None, version: ModelVersion | None = None
) -> QuerySet[Tally]:
    start, end = period.bounds
    chosen = {name: value for name, value in (("scenario", scenario), ("model", version)) if value}
    return Tally.objects.filter(taken_at__gte=start, taken_at__lt=end, **chosen)


@dataclass(frozen=True)
class Scope:
    """What a figure is about."""

    scenario: Scenario
    period: Period
    version: ModelVersion | None = None
    label: str = ""

    @property
    def tallies(self) -> QuerySet[Tally]:
        return tallies_in(self.period, self.scenario, self.version)

    @property
    def query(self) -> str:
        """For the address of its pages."""
        chosen: dict[str, object] = {"first": self.period.first, "last": self.period.last}
        chosen |= {"version": self.version and self.version.pk, "label": self.label}
        return urlencode({name: value for name, value in chosen.items() if value})

    def summary(self) -> Summary:
        return summarise(self.tallies, "scenario", self.label)[self.scenario.pk]

    def trend(self) -> list[tuple["Scope", Summary]]:
        by_start = summarise(self.tallies, self.period.step, self.label)
        return [(replace(self, period=step), by_start[start]) for start, step in self.period.steps().items()]

    def by_version(self) -> list[tuple["Scope", Summary]]:
        found = summarise(self.tallies, "model", self.label)
        versions = self.scenario.versions.filter(pk__in=[pk for pk in found if pk]).defer("card_data")
        return [(replace(self, version=version), found[version.pk]) for version in versions.order_by("-number")]

    def by_class(self) -> list[tuple["Scope", Summary]]:
        scopes = [replace(self, label=label) for label in labels_in(self.tallies)]
        return [(scope, scope.summary()) for scope in scopes]


def _summed(names: Iterable[str]) -> list[Any]:
    return [Sum(name) for name in names]


def _key(by: str, path: str = "") -> Any:
    if by in ("scenario", "model"):
        return F(path + by)
    return Trunc(f"{path}taken_at", by, output_field=DateField())


def designs_by(tallies: QuerySet[Tally], by: str) -> dict[Hashable, dict[str, Design]]:
    rows = Stratum.objects.filter(tally__in=tallies).annotate(key=_key(by, "tally__")).values_list("key", "cell")
    designs: dict[Hashable, dict[str, Design]] = defaultdict(dict)
    for key, cell, *sums in rows.annotate(*_summed(_DESIGN_SUMS), Min("least_probability")):
        designs[key][cell] = Design(*sums)
    return designs


def summarise(tallies: QuerySet[Tally], by: str, label: str = "") -> dict[Any, Summary]:
    """By "scenario" or "model" (their ids), or by "day", "week", "month" or "year" (their first dates)."""
    summaries: dict[Any, Summary] = defaultdict(Summary)
    batches = Count("batch", distinct=True, filter=Q(model__isnull=False))
    summed = tallies.annotate(key=_key(by)).values_list("key").annotate(*_summed(_TALLY_SUMS))
    for key, *sums, count in summed.annotate(batches=batches):
        vars(summaries[key]).update(zip(_TALLY_SUMS, sums, strict=True), batches=count)
    for key, designs in designs_by(tallies, by).items():
        summaries[key].designs = designs

    workloads = Workload.objects.filter(tally__in=tallies, label=label).annotate(key=_key(by, "tally__"))
    for key, waits, *sums in workloads.values_list("key").annotate(_Joined("waits"), *_summed(_WORKLOAD_SUMS)):
        vars(summaries[key]).update(zip(_WORKLOAD_SUMS, sums, strict=True), waits=np.frombuffer(waits, np.float32))

    outcomes = Outcome.objects.filter(tally__in=tallies, label=label).annotate(key=_key(by, "tally__"))
    alike = outcomes.values_list("key", "basis", "truth", "alarmed", "cell")
    for key, *group in alike.annotate(Sum("count"), Sum("weight"), Sum("squares")):
        summaries[key].groups.append(Group(*group))
    return summaries


def labels_in(tallies: QuerySet[Tally]) -> list[str]:
    """The classes that alarmed or were found."""
    outcomes = Outcome.objects.filter(tally__in=tallies).exclude(label="")
    return list(outcomes.order_by("label").values_list("label", flat=True).distinct())
