import pytest

from inspection.arcing import summarise


def test_a_run_gives_its_count_longest_arc_and_rate():
    arcing = summarise([(10.0, 10.04), (3.0, 3.46)], inspected_seconds=50)
    assert (arcing.count, arcing.longest, arcing.rate) == (2, pytest.approx(0.46), pytest.approx(0.01))


def test_the_rate_is_unknown_when_nothing_was_inspected():
    assert (summarise([], 0).rate, summarise([], 10).rate) == (None, 0)
