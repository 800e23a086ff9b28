"""A scenario's figures for a period, from its days."""

import math
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any
from urllib.parse import urlencode

import numpy as np
from django.db.models import QuerySet

from webapp.rates.days import TALLY_SUMS, WORKLOAD_SUMS, days_in
from webapp.rates.estimators import Design, Estimate, Group, estimate
from webapp.rates.intervals import Rate, proportion
from webapp.rates.models import Day, Tally
from webapp.rates.periods import Period
from webapp.scenarios.models import ModelVersion, Scenario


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

    @cached_property
    def dismissed_share(self) -> Rate:
        """Of the alarms that are settled."""
        return proportion(self.dismissed, self.dismissed + self.confirmed)

    @cached_property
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

    @cached_property
    def median_wait(self) -> float | None:
        """Seconds from an alarm to its first verdict."""
        return float(np.median(self.waits)) if len(self.waits) else None

    @property
    def slowest_tenth_wait(self) -> float | None:
        return float(np.quantile(self.waits, 0.9)) if len(self.waits) else None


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

    @cached_property
    def _days(self) -> list[Day]:
        days = days_in(self.period, scenario=self.scenario)
        return [day for day in days if not self.version or day.model_id == self.version.pk]

    @property
    def labels(self) -> list[str]:
        """The classes that alarmed or were found."""
        return sorted({day.label for day in self._days if day.groups} - {""})

    def summary(self) -> Summary:
        return _summary(self._days, self.label)

    def trend(self) -> list[tuple[Scope, Summary]]:
        steps = self.period.steps()
        starts = [step.bounds[0] for step in steps]
        found = _summaries(self._days, lambda day: bisect_right(starts, day.start) - 1, self.label)
        return [(replace(self, period=step), found[index]) for index, step in enumerate(steps)]

    def by_version(self) -> list[tuple[Scope, Summary]]:
        found = _summaries(self._days, lambda day: day.model_id, self.label)
        versions = self.scenario.versions.filter(pk__in=[pk for pk in found if pk]).defer("card_data")
        return [(replace(self, version=version), found[version.pk]) for version in versions.order_by("-number")]

    def by_class(self) -> list[tuple[Scope, Summary]]:
        return [(replace(self, label=label), _summary(self._days, label)) for label in self.labels]


def by_scenario(period: Period) -> dict[int, Summary]:
    """By id. It has no key for a scenario without captures, and gives an empty summary if asked for one."""
    return _summaries(days_in(period, label=""), lambda day: day.scenario_id, "")


def _summaries(days: Iterable[Day], key: Callable[[Day], Any], label: str) -> dict[Any, Summary]:
    grouped = defaultdict(list)
    for day in days:
        grouped[key(day)].append(day)
    return defaultdict(Summary, {each: _summary(own, label) for each, own in grouped.items()})


def _summary(days: list[Day], label: str) -> Summary:
    """Captures and audits are the same whichever class is asked about."""
    whole, own = ([day for day in days if day.label == wanted] for wanted in ("", label))
    designs, groups = defaultdict(list), defaultdict(list)
    for cell, *design in (row for day in whole for row in day.designs):
        designs[cell].append(design)
    for basis, truth, alarmed, cell, *sums in (row for day in own for row in day.groups):
        groups[basis, truth, alarmed, cell].append(sums)
    return Summary(
        batches=len({batch for day in whole if day.model_id for batch in day.batches}),
        **{name: sum(day.sums[name] for day in whole) for name in TALLY_SUMS},
        **{name: sum(day.sums.get(name, 0) for day in own) for name in WORKLOAD_SUMS},
        waits=np.frombuffer(b"".join(day.waits for day in own), np.float32),
        groups=[Group(*kind, *map(sum, zip(*rows, strict=True))) for kind, rows in groups.items()],
        designs={cell: _design(rows) for cell, rows in designs.items()},
    )


def _design(rows: list[list[Any]]) -> Design:
    unalarmed, drawn, answered, told, probabilities = zip(*rows, strict=True)
    return Design(sum(unalarmed), sum(drawn), sum(answered), sum(told), min(probabilities))
