"""Draws captures for audit."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np
from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone
from django.utils.translation import gettext as _
from django.utils.translation import gettext_noop

from webapp.accounts.models import User
from webapp.captures.models import Batch
from webapp.rates.models import Audit, Plan, Pool, Tally
from webapp.rates.sampling import AUDITS_PER_BATCH, pools, with_second_chance
from webapp.rates.truths import Case
from webapp.refusals import Refused
from webapp.scenarios.models import Scenario
from webapp.trail.models import record


def audits_per_batch(scenario: int) -> float:
    plan = Plan.objects.filter(scenario=scenario).first()
    return plan.per_batch if plan else AUDITS_PER_BATCH


def plan_audits(scenario: Scenario, per_batch: float, by: User) -> None:
    Plan.objects.update_or_create(scenario=scenario, defaults={"per_batch": per_batch})
    record(by, gettext_noop("Changed the number of audits"), scenario, per_batch=per_batch)


def draw(batch: Batch, cases: Sequence[Case]) -> None:
    """Gives one chance to each inspected, unalarmed capture that has had none."""
    unalarmed = defaultdict(list)
    for case in cases:
        if case.inspected and not case.alarms:
            unalarmed[case.scenario].append(case)
    rng = np.random.default_rng()
    for scenario, eligible in unalarmed.items():
        if not (new := [case for case in eligible if case.pool is None]):
            continue
        # Latecomers get their share of the batch's audits, not a whole batch's worth.
        audits = audits_per_batch(scenario) * len(new) / len(eligible)
        for indices, probability, near in pools(np.array([case.score for case in new], float), audits):
            members = [new[index] for index in indices]
            ids = [case.capture for case in members]
            pool = Pool.objects.create(
                batch=batch, scenario_id=scenario, captures=ids, probability=probability, near=near
            )
            drawn = {audit.capture_id for audit in Audit.objects.bulk_create(_picked(pool, ids, probability, rng))}
            for case in members:
                case.pool, case.drawn = pool, case.capture in drawn


def _picked(pool: Pool, captures: Sequence[int], probability: float, rng: np.random.Generator) -> list[Audit]:
    lucky = np.flatnonzero(rng.random(len(captures)) < probability).tolist()
    return [Audit(capture_id=captures[index], pool=pool, turn=rng.random()) for index in lucky]


@transaction.atomic
def draw_more(scenario: Scenario, tallies: QuerySet[Tally], count: int, by: User) -> int:
    """Gives every undrawn capture in these tallies a second, equal chance, so that about `count` are drawn."""
    chosen = Pool.objects.filter(scenario=scenario, batch__in=tallies.values("batch"), probability__lt=1)
    locked = list(chosen.order_by("pk").select_for_update())
    drawn = set(Audit.objects.filter(pool__in=locked).values_list("capture", flat=True))
    left = {pool: [pk for pk in pool.captures if pk not in drawn] for pool in locked}
    if not (size := sum(map(len, left.values()))):
        raise Refused(_("Every unalarmed capture of this period has already been drawn."))
    second, rng, audits = min(count / size, 1.0), np.random.default_rng(), []
    name = f"{timezone.now():%Y-%m-%dT%H:%M:%S} "
    for pool, captures in left.items():
        pool.probability = with_second_chance(pool.probability, second)
        pool.second_draws += name
        audits += _picked(pool, captures, second, rng)
    Pool.objects.bulk_update(locked, ["probability", "second_draws"], batch_size=500)
    Audit.objects.bulk_create(audits, batch_size=2000)
    record(by, gettext_noop("Drew more audits"), scenario, drawn=len(audits))
    return len(audits)
