from datetime import timedelta

import pytest
from django.utils import timezone

from tests import depot
from webapp.inspections.references import RECENT, references_for
from webapp.triage.verdicts import judge, pass_clean, report_miss


@pytest.fixture
def passing():
    camera = depot.camera("car-roof")
    depot.taught(camera)

    def one_pass(day, *findings, car="0101", clean=False):
        batch = depot.batch(taken_at=timezone.now() + timedelta(days=day - 100))
        capture = depot.inspected(batch, camera, *findings, car=depot.car(car, type="M"))
        if clean:
            pass_clean(capture, depot.user(), "browsing")
        return capture

    return one_pass


def test_the_baseline_stays_however_many_clean_passes_follow(passing):
    clean = [passing(day, clean=True) for day in range(8)]
    passing(8)  # unalarmed, but nobody passed it
    passing(20, clean=True)  # later than the capture
    assert references_for(passing(10)) == [clean[0], *clean[-RECENT:]]


def test_a_new_car_is_compared_with_others_of_its_type(passing):
    assert references_for(passing(0)) == []
    other = passing(1, car="0102", clean=True)
    assert references_for(passing(2)) == [other]


def test_a_fault_that_the_model_found_withdraws_the_recent_passes(passing):
    baseline, _recent = passing(0, clean=True), passing(1, clean=True)
    judge(passing(2, depot.finding()).alarms.get(), depot.user(), "confirmed")
    assert references_for(passing(3)) == [baseline]


def test_a_fault_that_the_model_missed_withdraws_all_until_they_are_passed_again(passing):
    baseline, _recent = passing(0, clean=True), passing(1, clean=True)
    report_miss(passing(2), depot.user(), "foreign object", (10, 10, 60, 60), "field")
    later = passing(3)
    assert references_for(later) == []
    pass_clean(baseline, depot.user(), "browsing")
    assert references_for(later) == [baseline]
