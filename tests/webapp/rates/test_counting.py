import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from inspection.findings import Prediction
from tests import depot, reviewed
from webapp.inspections.results import store_results
from webapp.inspections.scheduling import inspect_again
from webapp.jobs.models import Job
from webapp.rates import audits
from webapp.rates.counting import catch_up, uncounted
from webapp.rates.models import Audit, Pool
from webapp.triage.models import Alarm
from webapp.triage.verdicts import judge, report_miss, undo


@pytest.fixture
def camera():
    return depot.camera()


def test_verdicts_alone_leave_the_miss_rate_unknown_and_bound_false_alarms(camera):
    real, false, *_ = reviewed.inspected(camera, 0.9, 0.8, *[0.2] * 6)
    reviewed.confirm(real)
    reviewed.dismiss(false)
    found = reviewed.summary(camera).estimate
    assert not found.miss.known
    assert found.false_alarm.known and found.false_alarm.value is None
    assert 0 < found.false_alarm.low < 1 / 7


def test_a_full_audit_gives_the_true_rates(camera):
    reviewed.audit_everything(camera)
    real, false, missed, *_ = reviewed.inspected(camera, 0.9, 0.8, 0.4, 0.2, 0.2, 0.2)
    reviewed.confirm(real)
    reviewed.dismiss(false)
    reviewed.answer_audits(faulty=[missed])
    summary = reviewed.summary(camera)
    assert (summary.estimate.miss.value, summary.estimate.false_alarm.value) == (0.5, 0.25)
    assert (summary.alarms, summary.dismissed_share.value, summary.known_misses) == (2, 0.5, 0)


def test_unreviewed_unsure_and_uninspected_captures_are_never_normal(camera):
    reviewed.audit_everything(camera)
    _open, unsure, quiet = reviewed.inspected(camera, 0.9, 0.8, 0.2)
    depot.inspected(quiet.batch, camera, reason="too_dark")
    judge(unsure.alarms.get(), depot.user(), "unsure")
    catch_up()
    audits.answer(Audit.objects.get(), depot.user(), unsure=True)
    summary = reviewed.summary(camera)
    assert (summary.estimate.false_alarm.of, summary.estimate.false_alarm.known) == (0, False)
    assert (summary.estimate.misses.most, summary.unsettled, summary.coverage.value) == (1, 2, 0.75)


def test_a_fault_beside_a_false_alarm_is_a_known_miss(camera):
    (capture,) = reviewed.inspected(camera, 0.9)
    reviewed.dismiss(capture)
    report_miss(capture, depot.user(), "foreign object", (400, 300, 450, 350), "field")
    summary = reviewed.summary(camera)
    assert (summary.estimate.miss.count, summary.field_finds, summary.estimate.false_alarm.count) == (1, 1, 0)


def test_a_class_is_the_one_that_the_inspector_gave(camera):
    first, second = reviewed.inspected(camera, 0.9, 0.9)
    reviewed.confirm(first)
    reviewed.confirm(second, label="other")
    assert [reviewed.summary(camera, label).estimate.caught.least for label in ("", "other")] == [2, 1]


def test_an_undone_verdict_leaves_the_rates(camera):
    (capture,) = reviewed.inspected(camera, 0.9)
    reviewed.dismiss(capture)
    assert reviewed.summary(camera).dismissed == 1
    undo(capture.verdicts.get(), depot.user())
    assert reviewed.summary(camera).dismissed == 0


def test_a_confirmed_fault_that_a_new_model_does_not_see_is_its_miss(camera):
    (capture,) = reviewed.inspected(camera, 0.9)
    reviewed.confirm(capture)
    depot.taught(camera)
    inspect_again(capture.batch.captures.all())
    job = Job.objects.latest("pk")
    store_results(job, {job.inspections[0]: [Prediction([depot.finding(0.2)])]}, {})
    Job.objects.update(state="done")
    assert reviewed.summary(camera).estimate.miss.value == 1


def test_pictures_that_never_arrived_count_against_coverage(camera):
    batch = depot.batch(cars=["01", "02"], cameras=[camera])
    depot.inspected(batch, camera, car=depot.car("01"))
    assert reviewed.summary(camera).coverage.value == 0.5


def test_a_run_is_measured_in_inspected_kilometres():
    camera, batch = depot.camera("trough"), depot.batch(track=depot.track(), start_m=0, end_m=1000)
    depot.inspected(batch, camera, depot.finding(), start_m=0, end_m=500)
    summary = reviewed.summary(camera)
    assert (summary.alarms_per_kilometre, summary.missing_kilometres) == pytest.approx((2, 0.5), abs=1e-3)
    assert summary.coverage.value == 0.5


def test_each_capture_gets_one_chance_and_only_once_its_batch_is_finished(camera):
    captures = reviewed.inspected(camera, 0.9, 0.45, *[0.2] * 9, completed_at=None)
    batch = captures[0].batch
    catch_up()
    assert not Pool.objects.exists()
    batch.completed_at = batch.created_at
    batch.save()
    catch_up()
    reviewed.dismiss(captures[0])
    catch_up()
    near, rest = Pool.objects.order_by("-probability")
    assert (near.captures, rest.captures) == ([captures[1].pk], [capture.pk for capture in captures[2:]])
    assert near.probability > rest.probability > 0


def test_opening_an_alarm_does_not_cause_a_recount(camera):
    reviewed.inspected(camera, 0.9)
    catch_up()
    Alarm.objects.update(held_by=depot.user())
    assert not uncounted().exists()


def test_counting_takes_no_more_queries_for_a_larger_batch(camera):
    reviewed.audit_everything(camera)
    counts = []
    for size in (2, 6):
        captures = reviewed.inspected(camera, *[0.9, 0.2] * size)
        reviewed.confirm(*captures[::2])
        with CaptureQueriesContext(connection) as queries:
            catch_up()
        counts.append(len(queries))
    assert counts[0] == counts[1]
