from inspection.findings import Prediction
from tests import depot
from webapp.inspections.results import store_results
from webapp.inspections.scheduling import inspect_again
from webapp.jobs.models import Job
from webapp.triage.models import Alarm
from webapp.triage.raising import raise_alarms


def test_only_fault_findings_over_the_threshold_alarm_and_only_once():
    camera, batch = depot.camera(), depot.batch()
    version = depot.taught(camera, threshold=0.5)
    capture = depot.inspected(batch, camera, depot.finding(0.5), depot.finding(0.49), depot.finding(0.9, fault=False))
    assert raise_alarms(batch, version.threshold) == []
    assert (capture.status, capture.score) == ("inspected", 0.5)
    assert list(Alarm.objects.values_list("score", "threshold")) == [(0.5, version.threshold.pk)]


def test_a_dark_picture_alarms_but_is_not_inspected():
    capture = depot.inspected(depot.batch(), depot.camera(), depot.finding(), reason="too_dark")
    assert (capture.status, capture.reason, capture.alarms.count()) == ("not_inspected", "too_dark", 1)


def test_inspecting_again_keeps_a_judged_alarm_and_adds_only_new_ones():
    camera, batch = depot.camera(), depot.batch()
    capture = depot.inspected(batch, camera, depot.finding())
    Alarm.objects.update(state="dismissed")
    depot.taught(camera)
    inspect_again(batch.captures.all())
    job = Job.objects.latest("pk")
    seen = Prediction([depot.finding(box=(102, 101, 181, 160)), depot.finding(box=(400, 300, 450, 350))])
    store_results(job, {job.inspections[0]: [seen]}, {})
    assert list(capture.alarms.order_by("pk").values_list("state", flat=True)) == ["dismissed", "open"]
    assert capture.inspections.count() == 2
