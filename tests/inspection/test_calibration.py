import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from inspection.calibration import calibrate, pictures_needed, shortfall
from inspection.rates import auroc, describe, rate

SCORES = st.lists(st.floats(0, 1), max_size=80)


@pytest.mark.parametrize("count", [49, 120, 400])
def test_new_normal_pictures_alarm_at_no_more_than_the_target_rate(count):
    rng = np.random.default_rng(0)
    thresholds = np.array([calibrate(rng.exponential(size=count).tolist(), [], 0.02).threshold for _ in range(1500)])
    assert 0.014 < np.exp(-thresholds).mean() < 0.0212


def test_too_few_pictures_still_give_a_threshold_and_say_so():
    calibration = calibrate([1.0, 1.1, 1.2], [], 0.02)
    assert pictures_needed(0.02) == 49
    assert 1.2 < calibration.threshold < 1.5
    assert "there were 3 and it takes 49" in shortfall(calibration)
    assert shortfall(calibrate([1.0] * 49, [], 0.02)) == ""


def test_one_odd_picture_in_a_handful_does_not_set_the_threshold():
    assert calibrate([1.0, 1.0, 3.0], [], 0.02).threshold == 1.103
    assert calibrate([1.0] * 20 + [3.0], [], 0.02).threshold == 3.001


def test_probabilities_keep_their_natural_threshold_when_it_separates():
    assert calibrate([0.01] * 60, [0.9], 0.02, natural=0.5).threshold == 0.5
    assert calibrate([], [], 0.02, natural=0.5).threshold == 0.5


def test_held_out_faults_lower_the_threshold():
    assert calibrate([0.1, 0.2], [0.4, 0.9], 0.02, natural=0.5).threshold == pytest.approx(0.3, abs=1e-3)


def test_a_faint_fault_does_not_buy_a_threshold_that_plainly_breaks_the_target_rate():
    normal = [0.1] * 26 + [0.45, 0.59, 0.8, 0.87, 0.92]
    assert calibrate(normal, [0.33] + [0.7] * 3 + [1.0] * 16, 0.02, natural=0.5).threshold == 0.8001


def test_faint_faults_do_not_lower_the_threshold_into_the_normal_scores():
    assert calibrate([0.1] * 29 + [0.4, 0.57], [0.3, 0.31, 0.33, 0.9, 1.0], 0.02, natural=0.5).threshold >= 0.5


def test_false_alarms_that_the_target_rate_explains_do_not_raise_the_threshold():
    assert calibrate([0.2] * 29 + [0.7, 0.8], [0.9] * 20, 0.02, natural=0.5).threshold == 0.5
    assert 0.6 < calibrate([0.2] * 28 + [0.6, 0.7, 0.8], [0.9] * 20, 0.02, natural=0.5).threshold < 0.7


def test_one_normal_picture_in_two_raises_the_threshold_only_where_many_faults_allow_it():
    assert calibrate([0.2, 0.7], [0.9] * 4, 0.02, natural=0.5).threshold == 0.5
    assert calibrate([0.2, 0.7], [0.9] * 20, 0.02, natural=0.5).threshold == pytest.approx(0.8, abs=1e-3)


def test_the_target_rate_is_not_proven_at_the_price_of_held_out_faults():
    normal = [0.2] * 59 + [0.9]
    proven, costly = (calibrate(normal, [faintest, 0.99], 0.02, natural=0.5) for faintest in (0.95, 0.7))
    assert (proven.threshold, proven.supported) == (0.9001, True)
    assert (costly.threshold, costly.supported) == (0.5, False)


def test_one_mislabelled_picture_does_not_silence_the_model():
    calibration = calibrate([0.01] * 60 + [0.9999], [0.99], 0.02, natural=0.5)
    assert calibration.threshold < 0.99
    assert "Check their labels" in shortfall(calibration)


@settings(derandomize=True)
@given(SCORES.filter(bool), SCORES, st.sampled_from([None, 0.5]))
def test_the_floor_lies_below_a_positive_threshold_whatever_the_order(normal, faulty, natural):
    calibration = calibrate(normal, faulty, 0.02, natural)
    assert 0 < calibration.floor < calibration.threshold
    assert calibrate(normal[::-1], faulty[::-1], 0.02, natural).threshold == pytest.approx(calibration.threshold)


@settings(derandomize=True)
@given(*[st.lists(st.integers(0, 5), min_size=1)] * 2)
def test_auroc_is_the_share_of_pairs_in_the_right_order(normal, faulty):
    pairs = [(fault > clean) + (fault == clean) / 2 for fault in faulty for clean in normal]
    assert auroc(normal, faulty) == pytest.approx(np.mean(pairs))


def test_a_rate_has_its_counts_and_interval_or_is_unknown():
    assert describe(rate(1, 10)) == "1 of 10 = 10.0% (95% interval 1.8% to 40.4%)"
    assert rate(0, 0)["rate"] is None
    assert auroc([], [1.0]) is None
