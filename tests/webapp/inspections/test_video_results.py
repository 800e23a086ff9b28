import itertools

import pytest

from inspection.findings import Prediction, Reason
from tests import depot
from webapp.captures.models import Capture, Original
from webapp.captures.runs import arcs_of
from webapp.inspections.results import store_failure, store_results
from webapp.inspections.scheduling import schedule
from webapp.jobs.models import Job

ARC, DARK = range(19, 22), range(38, 43)


def video():
    """50 s at one frame a second, which makes three jobs."""
    camera = depot.camera("pantograph")
    depot.taught(camera, labels={"normal": False, "arcing": True})
    original = Original.objects.create(sha256="v", bytes=1, width=640, height=480, duration=50, frame_rate=1)
    capture = depot.capture(depot.batch(), camera, original=original)
    schedule(Capture.objects.all())
    return capture, list(Job.objects.order_by("pk"))


def finish(job, dark=()):
    frames = [
        Prediction(
            [depot.finding(0.9 if t in ARC else 0.01, "arcing")],
            Reason.TOO_DARK if t in dark else None,
            time=t,
            seconds=1,
        )
        for t in range(int(job.span[0]), int(min(job.span[1], 50)))
    ]
    store_results(job, {job.inspections[0]: frames}, {})


@pytest.mark.parametrize("order", list(itertools.permutations(range(3))))
def test_spans_add_up_to_the_same_result_in_any_order(order):
    capture, jobs = video()
    for index in order:
        capture.refresh_from_db()
        assert capture.status == "waiting"
        finish(jobs[index], DARK)
    capture = Capture.objects.get()
    assert (capture.status, capture.reason, capture.score) == ("not_inspected", "too_dark", 0.9)
    assert (capture.inspection.frames_inspected, capture.inspection.gaps) == (45, [[38, 43, "too_dark"]])
    assert list(capture.alarms.distinct_events().values_list("start_s", "end_s")) == [(19, 22)]
    assert arcs_of(capture.batch).rate == 3 / 45


def test_a_span_that_is_given_up_is_a_gap():
    _, (first, second, last) = video()
    finish(first), finish(second), store_failure(last)
    capture = Capture.objects.get()
    assert (capture.status, capture.inspection.gaps) == ("not_inspected", [[40, 50, "failed"]])


def test_an_arc_in_a_slow_stretch_of_a_variable_rate_video_is_one_event():
    capture, jobs = video()
    frames = [Prediction([depot.finding(0.9, "arcing")], time=at, seconds=3) for at in (2, 5, 8)]
    store_results(jobs[0], {jobs[0].inspections[0]: frames}, {})
    assert list(capture.alarms.distinct_events().values_list("start_s", "end_s")) == [(2, 11)]


def test_the_arcing_rate_of_a_variable_rate_video_is_over_the_seconds_that_were_inspected():
    capture, jobs = video()
    frames = [
        Prediction([depot.finding(0.9, "arcing")], time=0, seconds=3),
        Prediction(time=3, seconds=9),
        *(Prediction(reason=Reason.TOO_DARK, time=12 + n / 2, seconds=0.5) for n in range(16)),
    ]
    store_results(jobs[0], {jobs[0].inspections[0]: frames}, {})
    arcs = arcs_of(capture.batch)
    assert (arcs.inspected_seconds, arcs.rate) == (12, 0.25)
