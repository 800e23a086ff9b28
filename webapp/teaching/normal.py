"""Choosing whole batches as normal. That choice is a verdict on each picture, and can be taken back."""

from collections.abc import Collection

from django.db.models import Count, Exists, OuterRef, Q, QuerySet

from webapp.accounts.models import User
from webapp.captures.models import Batch, Capture
from webapp.scenarios.models import Scenario
from webapp.triage.models import Verdict
from webapp.triage.verdicts import pass_all_clean

OFFERED = 30


def _choices(scenario: Scenario) -> QuerySet[Verdict]:
    return Verdict.objects.standing().filter(source=Verdict.Source.TEACHING, capture__camera__scenario=scenario)


def chosen_batches(scenario: Scenario) -> set[int]:
    return set(_choices(scenario).values_list("capture__batch", flat=True).distinct())


def offered_batches(scenario: Scenario) -> QuerySet[Batch]:
    """Those chosen before and the latest others, each with its count of `pictures` from this scenario."""
    own = Batch.objects.filter(Exists(Capture.objects.filter(batch=OuterRef("pk"), camera__scenario=scenario)))
    latest = [own.filter(kind=kind).order_by("-pk").values_list("pk", flat=True)[:OFFERED] for kind in Batch.Kind]
    shown = Batch.objects.filter(pk__in=chosen_batches(scenario).union(*latest))
    counted = shown.annotate(pictures=Count("captures", filter=Q(captures__camera__scenario=scenario)))
    return counted.order_by("-kind", "-pk")


def choose_normal_batches(scenario: Scenario, batches: Collection[int], by: User) -> None:
    """Makes these the scenario's normal batches. A picture with a fault or an unsettled alarm is never included."""
    withdraw(_choices(scenario).exclude(capture__batch__in=batches), by)
    pictures = Capture.objects.filter(batch__in=batches, camera__scenario=scenario)
    pass_all_clean(pictures.exclude(labelling__has_fault=True), by, Verdict.Source.TEACHING)


def withdraw(verdicts: QuerySet[Verdict], by: User) -> None:
    Verdict.objects.bulk_create(verdict.undoing(by) for verdict in verdicts)
