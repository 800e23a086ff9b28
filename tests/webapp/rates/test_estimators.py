from datetime import date

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from benchmarks.rates import DEPOTS, Depot, simulate, trial
from webapp.rates.estimators import Design, Group, audits_needed, estimate, faults_needed
from webapp.rates.intervals import proportion
from webapp.rates.periods import Period
from webapp.rates.sampling import pools
from webapp.rates.wording import headline, percent


def group(basis, truth, count, weight=1, cell="first"):
    return Group(basis, truth, basis == "alarm", cell, count, count * weight, count * weight**2)


REVIEWED = [group("alarm", "caught", 200), group("alarm", "normal", 100)]


def audited(*groups, drawn=100, answered=100):
    """10,000 unalarmed captures, each with one chance in a hundred."""
    told = sum(each.count for each in groups if each.basis == "audit" and each.truth != "doubtful")
    return estimate(10_300, 300, [*REVIEWED, *groups], {"first": Design(10_000, drawn, answered, told, 0.01)})


@pytest.mark.parametrize("depot", [DEPOTS[index] for index in (3, 6, 7, 9)], ids=lambda depot: depot.name)
def test_simulated_misses_are_unbiased_and_the_intervals_cover_the_truth(depot):
    figures = simulate(depot, trials=120)
    # With rare faults, so few trials often hold no find at all, and then the standard error means nothing.
    if depot.faulty > 0.01:
        assert abs(figures["bias"]) < 3 * figures["bias_error"]
    assert min(figures["miss_cover"], figures["false_alarm_cover"]) >= 0.93


def test_plain_counts_get_the_published_clopper_pearson_interval():
    assert (proportion(5, 20).low, proportion(5, 20).high) == pytest.approx((0.0866, 0.4910), abs=1e-4)
    assert (proportion(0, 10).low, proportion(0, 10).high) == pytest.approx((0, 0.3085), abs=1e-4)


def test_without_audits_misses_are_unknown_and_false_alarms_have_a_lower_bound():
    found = audited(answered=0)
    assert (headline(found.miss), headline(found.false_alarm)) == ("Unknown", "At least 0.81%")


def test_audits_that_find_nothing_give_an_upper_bound():
    found = audited(group("audit", "normal", 100, 100))
    assert (found.miss.value, headline(found.miss)) == (None, "At most 65%")
    assert found.misses.high == pytest.approx(368.9, abs=0.1)


def test_a_find_stands_for_the_captures_that_were_not_drawn_or_not_answered():
    assert audited(group("audit", "missed", 1, 100), group("audit", "normal", 99, 100)).miss.value == 100 / 300
    half = audited(group("audit", "missed", 1, 100), group("audit", "normal", 49, 100), answered=50)
    assert half.misses.estimate == 200


def test_cannot_tell_raises_the_upper_bound_as_a_fault_would():
    clean = group("audit", "normal", 99, 100)
    unsure, faulty = (audited(group("audit", truth, 1, 100), clean).miss for truth in ("doubtful", "missed"))
    assert (unsure.low, unsure.high) == (0, faulty.high)


def test_field_finds_are_a_floor_and_are_not_weighted():
    found = audited(group("audit", "normal", 100, 100), group("report", "missed", 5))
    assert (found.misses.estimate, found.misses.low, found.miss.value) == (0, 5, None)


def test_audits_under_one_threshold_say_nothing_about_another():
    designs = {"first": Design(5000, 50, 50, 50, 0.01), "later": Design(5000, 50, 0, 0, 0.01)}
    found = estimate(10_300, 300, [*REVIEWED, group("audit", "normal", 50, 100)], designs)
    assert found.unsampled == 5000 and found.misses.high > 5000


def test_the_audits_asked_for_are_enough():
    count = audits_needed(audited(group("audit", "normal", 100, 100)), 0.1)
    design = Design(10_000, count, count, count, count / 9900)
    found = estimate(10_300, 300, [*REVIEWED, group("audit", "normal", count, 9900 / count)], {"first": design})
    assert found.miss.high == pytest.approx(0.1, abs=1e-3)
    assert audits_needed(found, 0.01) is None and faults_needed(0.02) == 183


@settings(max_examples=150)
@given(st.integers(0, 10**6), st.integers(1, 30), *[st.sampled_from([0, 0.1, 0.5, 1])] * 5)
def test_any_depot_gets_ordered_bounds_around_what_is_known(seed, captures, faulty, answered, late, unsure, reported):
    chances = {"unreviewed": late, "unsure": (unsure, unsure), "reported": reported, "faulty": faulty}
    result = trial(Depot("", 2, captures, answered=(answered,), **chances), np.random.default_rng(seed))
    assert result.found.misses.least <= result.misses <= result.found.misses.most
    for rate in (result.found.miss, result.found.false_alarm):
        assert 0 <= rate.low <= (rate.low if rate.value is None else rate.value) <= rate.high <= 1
    assert result.found.miss.value != 0


@given(st.lists(st.none() | st.floats(0, 1), min_size=1, max_size=60), st.floats(0.1, 100))
def test_every_capture_has_a_chance_and_higher_scores_no_less(scores, audits):
    scores, chances = np.array(scores, float), np.zeros(len(scores))
    for indices, probability, _near in pools(scores, audits):
        chances[indices] = probability
    assert 0 < chances.min() <= chances.max() <= 1 and chances.sum() <= audits + 1e-9
    assert (np.diff(chances[np.argsort(-scores, kind="stable")]) <= 0).all()


def test_a_share_is_never_rounded_to_nothing_or_everything():
    assert [percent(share) for share in (1e-6, 0.0132, 0.996, 0.99999)] == ["<0.01%", "1.3%", "99.6%", ">99.9%"]


@pytest.mark.parametrize("days", [1, 15, 30, 365, 2000])
def test_the_steps_of_a_trend_cover_each_day_once(days):
    period = Period(date.fromordinal(date(2024, 3, 13).toordinal() - days + 1), date(2024, 3, 13))
    assert sum((step.last - step.first).days + 1 for step in period.steps()) == days
