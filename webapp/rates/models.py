"""Audits are evidence and are kept. Tallies and days are only a fast copy of what captures, alarms and verdicts say."""

from django.contrib.postgres.fields import ArrayField
from django.db import models
from django.db.models import Q
from django.utils import timezone


class Plan(models.Model):
    """How much auditing a scenario gets, where a supervisor has changed it."""

    scenario = models.OneToOneField("scenarios.Scenario", models.CASCADE, primary_key=True, related_name="+")
    per_batch = models.FloatField()

    class Meta:
        constraints = [models.CheckConstraint(condition=Q(per_batch__gt=0), name="auditing_never_stops")]

    def __str__(self) -> str:
        return f"{self.per_batch:g} a batch"


class Pool(models.Model):
    """Unalarmed captures of one batch that each had the same chance of being drawn for audit."""

    batch = models.ForeignKey("captures.Batch", models.PROTECT, related_name="+")
    scenario = models.ForeignKey("scenarios.Scenario", models.PROTECT, related_name="+")
    captures = ArrayField(models.BigIntegerField())
    probability = models.FloatField()
    near = models.BooleanField(default=False)  # the highest scores of its draw
    second_draws = models.TextField(blank=True)  # names those that it was part of

    class Meta:
        constraints = [
            models.CheckConstraint(
                condition=Q(probability__gt=0, probability__lte=1), name="every_capture_has_a_chance"
            )
        ]

    def __str__(self) -> str:
        return f"{len(self.captures)} at {self.probability:.3g}"


class Audit(models.Model):
    """A capture drawn for a person to look at. Its answer is the capture's standing verdicts from audit."""

    capture = models.OneToOneField("captures.Capture", models.PROTECT, related_name="audit")
    pool = models.ForeignKey(Pool, models.PROTECT, related_name="audits")
    # The queue's order is random, so that neither it nor where auditors stop depends on the score.
    turn = models.FloatField()
    drawn_at = models.DateTimeField(default=timezone.now)
    # The decision of those verdicts, or empty. A trigger copies it here, so that the queue need not read them all.
    decision = models.CharField(max_length=12, blank=True, editable=False)

    class Meta:
        indexes = [
            # Counting the queues: unanswered audits that have not lapsed, and those in doubt.
            models.Index(fields=["decision", "drawn_at"], name="audits_by_decision"),
            # The next few in turn.
            models.Index(fields=["decision", "turn"], name="audits_in_turn"),
        ]

    def __str__(self) -> str:
        return f"Audit {self.pk}"


class Change(models.Model):
    """Says that a batch's tallies are out of date. Triggers add these, so no writer can forget to."""

    # No foreign key: checking one would make every writer take a lock on the batch.
    batch = models.BigIntegerField(db_index=True)

    def __str__(self) -> str:
        return f"Change in {self.batch}"


class Tally(models.Model):
    """One batch as one model version saw it; without a version, its captures that no model has seen."""

    batch = models.ForeignKey("captures.Batch", models.CASCADE, related_name="+")
    scenario = models.ForeignKey("scenarios.Scenario", models.CASCADE, related_name="+", db_index=False)
    model = models.ForeignKey("scenarios.ModelVersion", models.CASCADE, null=True, related_name="+")
    taken_at = models.DateTimeField()
    captures = models.PositiveIntegerField()
    inspected = models.PositiveIntegerField()
    missing = models.PositiveIntegerField(default=0)  # pictures that were expected and never arrived
    kilometres = models.FloatField(default=0)  # inspected
    missing_kilometres = models.FloatField(default=0)
    # For trying other thresholds: float64 rows of `truths.Case.tops` that reach the floor.
    tops = models.BinaryField(default=bytes)
    # The captures that people saw: float64 rows of an index into `kinds`, the weight, the number of faults, and tops.
    seen = models.BinaryField(default=bytes)
    kinds = models.JSONField(default=list)  # rows of basis, truth and cell; whether a fault is caught is left open
    faults = models.JSONField(default=list)  # of those captures, in their order
    # It changes with the batch's findings and their places, but not with its verdicts.
    stamp = models.BigIntegerField(default=0)

    class Meta:
        indexes = [
            # The pictures behind a figure: one scenario's period.
            models.Index(fields=["scenario", "taken_at"], name="tallies_by_period"),
            # The days that are not summed yet, and a version's latest batches.
            models.Index(fields=["taken_at"], name="tallies_by_time"),
        ]

    def __str__(self) -> str:
        return f"{self.batch} by {self.model}"


class Stratum(models.Model):
    """A tally's share of a cell's audit, as an `estimators.Design`."""

    tally = models.ForeignKey(Tally, models.CASCADE, related_name="strata")
    cell = models.TextField()
    unalarmed = models.PositiveIntegerField()
    drawn = models.PositiveIntegerField()
    answered = models.PositiveIntegerField()
    told = models.PositiveIntegerField()
    least_probability = models.FloatField()

    def __str__(self) -> str:
        return f"{self.answered} of {self.unalarmed}"


class Outcome(models.Model):
    """A tally's captures that came out alike, as an `estimators.Group`. An empty label stands for all classes."""

    tally = models.ForeignKey(Tally, models.CASCADE, related_name="outcomes")
    label = models.TextField(blank=True)
    basis = models.CharField(max_length=8)
    truth = models.CharField(max_length=8)
    alarmed = models.BooleanField()
    cell = models.TextField(blank=True)
    captures = ArrayField(models.BigIntegerField())
    count = models.PositiveIntegerField()
    weight = models.FloatField()
    squares = models.FloatField()

    def __str__(self) -> str:
        return f"{self.count} {self.truth}"


class Workload(models.Model):
    """A tally's alarms and reported misses. An empty label stands for all classes."""

    tally = models.ForeignKey(Tally, models.CASCADE, related_name="workloads")
    label = models.TextField(blank=True)
    alarms = models.PositiveIntegerField(default=0)
    confirmed = models.PositiveIntegerField(default=0)
    dismissed = models.PositiveIntegerField(default=0)
    unsettled = models.PositiveIntegerField(default=0)
    field_finds = models.PositiveIntegerField(default=0)
    drawn_faults = models.PositiveIntegerField(default=0)
    waits = models.BinaryField()  # float32 seconds from each alarm to its first verdict

    def __str__(self) -> str:
        return f"{self.alarms} alarms"


class Day(models.Model):
    """One day's tallies of one version, summed. An empty label stands for all classes, and alone counts captures."""

    zone = models.TextField()  # so that a depot that changes its time zone gets new days
    start = models.DateTimeField(db_index=True)
    end = models.DateTimeField()
    scenario = models.ForeignKey("scenarios.Scenario", models.CASCADE, related_name="+", db_index=False)
    model = models.ForeignKey("scenarios.ModelVersion", models.CASCADE, null=True, related_name="+", db_index=False)
    label = models.TextField(blank=True)
    batches = ArrayField(models.BigIntegerField(), default=list)
    sums = models.JSONField(default=dict)  # of the tallies' and workloads' numbers, by name
    designs = models.JSONField(default=list)  # rows of a cell and its `estimators.Design`
    groups = models.JSONField(default=list)  # rows of `estimators.Group`
    waits = models.BinaryField(default=bytes)

    def __str__(self) -> str:
        return f"{self.start:%Y-%m-%d} by {self.model}"
