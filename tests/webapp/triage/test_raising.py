from itertools import permutations

import pytest

from inspection.arcing import HEAD_LOST
from tests import alarms, depot
from tests.alarms import confirmed, dismissed, fresh, on_track, states
from webapp.captures.models import Batch
from webapp.defects.models import Severity
from webapp.scenarios.models import Threshold
from webapp.triage.models import Alarm
from webapp.triage.raising import raise_alarms

ORDERS = list(permutations(range(3)))
STRETCH = [(0, ("damaged", 1.4, 2.4, 0.7)), (2.4, ("damaged", 2.4, 4.8, 0.6)), (4.8, ("damaged", 4.8, 5.4, 0.8))]
ARC = {number: ("arcing", 0.95 if number == 700 else 0.6) for number in range(490, 1010, 2)}  # 19.6 s to 40.4 s


def run():
    return depot.batch(track=depot.track())


def changed_threshold(version, value, **per_label):
    version.threshold = Threshold.objects.create(model=version, value=value, per_label=per_label, reason="Tuned")
    version.save()
    return version.threshold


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


def test_each_class_alarms_from_its_own_threshold():
    camera, batch = depot.camera("car-roof"), depot.batch()
    changed_threshold(depot.taught(camera), 0.5, missing=0.2, other=0.8)
    seen = [("missing", 0.2), ("missing", 0.19), ("other", 0.79), ("displaced", 0.5)]
    depot.inspected(batch, camera, *(depot.finding(score, label) for label, score in seen))
    assert {(alarm.label, alarm.limit) for alarm in Alarm.objects.all()} == {("missing", 0.2), ("displaced", 0.5)}


@pytest.mark.parametrize("order", ORDERS)
def test_a_stretch_is_one_alarm_in_whatever_order_its_pictures_are_inspected(order):
    batch = run()
    for index in order:
        on_track(batch, "trough", *STRETCH[index])
    alarm = batch.alarms.distinct_events().get()
    assert (alarm.start_m, alarm.end_m, alarm.area, alarm.score) == pytest.approx((1.4, 5.4, 4 * 0.3, 0.8))
    assert alarm.members.count() == 3


@pytest.mark.parametrize("order", ORDERS)
def test_a_run_of_fasteners_is_counted_once_each_and_ranked_as_stop_in_any_order(order):
    pictures = [
        (0, ("missing", 1.5, 1.7), ("missing", 2.1, 2.3)),
        (2.0, *(("missing", at, at + 0.2, 0.8) for at in (2.1, 2.7, 3.3, 3.9))),
        (4.4, ("broken", 4.5, 4.7), ("broken", 6.3, 6.5)),
    ]
    batch = run()
    for index in order:
        on_track(batch, "fasteners-slab", *pictures[index])
    found = batch.alarms.distinct_events().order_by("start_m")
    assert [(alarm.run_count, alarm.severity) for alarm in found] == [(6, Severity.STOP)] * 6 + [(1, Severity.REPAIR)]
    assert found[0].run_length == pytest.approx(3.2)


def test_two_bad_fasteners_in_a_row_come_before_a_higher_scoring_single_one():
    batch = run()
    on_track(
        batch, "fasteners-slab", 0, ("missing", 0.1, 0.3, 0.99), ("missing", 1.5, 1.7, 0.6), ("missing", 2.1, 2.3, 0.6)
    )
    assert [alarm.run_count for alarm in Alarm.objects.urgent_first()] == [2, 2, 1]


@pytest.mark.parametrize("order", ORDERS)
def test_an_arc_across_jobs_is_one_alarm_in_any_order(order):
    capture, jobs = alarms.waiting_video(depot.batch())
    for index in order:
        alarms.store_frames(jobs[index], ARC | {1400: ("arcing", 0.7)})
    found = capture.alarms.distinct_events().order_by("start_s")
    assert [(round(a.start_s, 2), round(a.end_s, 2), a.finding.time) for a in found] == [
        (19.6, 40.36, 28),
        (56, 56.04, 56),
    ]


@pytest.mark.parametrize("order", [(0, 1), (1, 0)])
def test_a_head_lost_across_jobs_alarms_whatever_the_threshold(order):
    changed_threshold(depot.taught(depot.camera("pantograph")), 1.5)
    capture, jobs = alarms.waiting_video(depot.batch(), seconds=40)
    lost = dict.fromkeys([*range(100, 110), *range(470, 530)], (HEAD_LOST, 1.0))
    alarms.store_frames(jobs[order[0]], lost)
    assert not capture.alarms.exists()
    alarms.store_frames(jobs[order[1]], lost)
    assert (capture.alarms.get().seconds, capture.alarms.get().severity) == (pytest.approx(2.4), Severity.STOP)


def test_a_dismissed_event_that_grows_needs_a_person_again():
    batch = run()
    alarm = on_track(batch, "trough", *STRETCH[0]).alarms.get()
    verdict = dismissed(alarm)
    on_track(batch, "trough", *STRETCH[1])
    alarm = batch.alarms.get()
    assert (alarm.state, alarm.because, alarm.end_m) == ("open", "extended", pytest.approx(4.8))
    assert dismissed(alarm).replaces == verdict


@pytest.mark.parametrize(("score", "state"), [(0.6, "dismissed"), (0.95, "open")])
def test_a_second_view_of_a_dismissed_fastener_reopens_it_only_if_it_is_stronger(score, state):
    batch = run()
    dismissed(on_track(batch, "fasteners-slab", 0, ("broken", 2.1, 2.3, 0.7)).alarms.get())
    on_track(batch, "fasteners-slab", 2.0, ("broken", 2.11, 2.31, score))
    assert states(batch) == [state]


def test_a_confirmed_stretch_takes_its_defect_along_as_it_grows():
    batch = run()
    alarm = on_track(batch, "trough", *STRETCH[0]).alarms.get()
    defect = confirmed(alarm)
    on_track(batch, "trough", *STRETCH[2])
    on_track(batch, "trough", *STRETCH[1])
    assert states(batch) == ["confirmed"]
    assert (fresh(defect).metres, fresh(alarm).finding) == (pytest.approx(4), alarm.finding)


def test_a_confirmed_fastener_becomes_stop_when_its_run_does():
    batch = run()
    defect = confirmed(on_track(batch, "fasteners-slab", 0, ("missing", 2.1, 2.3)).alarms.get())
    on_track(batch, "fasteners-slab", 2.4, ("missing", 2.7, 2.9), ("missing", 3.3, 3.5))
    assert (defect.severity, fresh(defect).severity, fresh(defect).run_count) == (Severity.REPAIR, Severity.STOP, 3)
    assert fresh(defect).due_at < defect.due_at


def test_a_sighting_that_joined_a_defect_alarms_when_the_next_job_shows_it_has_grown():
    defect = confirmed(on_track(run(), "trough", *STRETCH[0]).alarms.get())
    batch = run()
    on_track(batch, "trough", *STRETCH[0])
    assert states(batch) == ["known"]
    on_track(batch, "trough", *STRETCH[1])
    alarm = batch.alarms.get()
    assert (alarm.state, alarm.because, alarm.recalls, alarm.defect) == ("open", "grown", defect, None)


def test_the_first_piece_of_a_known_stretch_joins_it_once_the_rest_arrives():
    first, second = run(), run()
    for picture in STRETCH:
        on_track(first, "trough", *picture)
    confirmed(first.alarms.distinct_events().get())
    for picture in STRETCH:
        on_track(second, "trough", *picture)
    assert states(second) == ["known"]


def test_raising_the_threshold_never_shrinks_or_closes_an_alarm():
    batch, version = run(), depot.taught(depot.camera("trough"))
    on_track(batch, "trough", *STRETCH[0])
    on_track(batch, "trough", *STRETCH[1])
    raise_alarms(batch, changed_threshold(version, 0.75))
    on_track(batch, "trough", *STRETCH[2])
    assert (batch.alarms.get().state, batch.alarms.get().metres) == ("open", pytest.approx(4))


def test_lowering_the_threshold_joins_what_the_lower_scores_connect():
    batch, version = run(), depot.taught(depot.camera("trough"), threshold=0.65)
    for picture in STRETCH:
        on_track(batch, "trough", *picture)
    assert states(batch) == ["open", "open"]
    assert raise_alarms(batch, changed_threshold(version, 0.5)) == []
    assert states(batch) == ["open"]


def test_inspecting_again_keeps_a_judged_alarm_and_adds_only_new_ones():
    alarm = alarms.on_car(depot.finding(0.6))
    dismissed(alarm)
    depot.taught(depot.camera())
    again = depot.finding(7.0, box=(102, 101, 181, 160)), depot.finding(box=(400, 300, 450, 350))
    alarms.inspected_again(alarm.capture, *again)
    alarms.inspected_again(alarm.capture, *again)
    assert states(alarm.batch) == ["dismissed", "open"]
    assert fresh(alarm).threshold == alarm.threshold


def test_inspecting_again_never_closes_an_open_alarm_and_explains_it_by_the_model_that_last_saw_it():
    alarm = alarms.on_car()
    alarms.inspected_again(alarm.capture)
    assert states(alarm.batch) == ["open"]
    version = depot.taught(depot.camera(), threshold=3)
    alarms.inspected_again(alarm.capture, depot.finding(4.0))
    alarm = alarm.batch.alarms.get()
    assert (alarm.score, alarm.threshold.model, alarm.finding.inspection.model) == (4.0, version, version)


def test_a_dismissed_alarm_is_reopened_when_a_new_model_calls_it_critical():
    alarm = alarms.on_car(depot.finding(label="other"), camera="car-roof")
    dismissed(alarm)
    depot.taught(depot.camera("car-roof"))
    alarms.inspected_again(alarm.capture, depot.finding(label="missing"))
    assert [(a.state, a.label, a.severity) for a in Alarm.objects.all()] == [("open", "missing", Severity.STOP)]


def test_a_stretch_that_is_inspected_again_stays_one_judged_alarm():
    batch = run()
    captures = [on_track(batch, "trough", *picture) for picture in STRETCH]
    dismissed(batch.alarms.distinct_events().get())
    depot.taught(depot.camera("trough"))
    for capture in (captures[0], captures[2], captures[1]):
        alarms.inspected_again(capture, capture.inspection.findings.get().plain())
    assert states(batch) == ["dismissed"]


def test_an_alarm_after_release_reopens_the_batch_and_a_known_sighting_does_not():
    confirmed(alarms.on_car())
    batch = depot.batch(cars=["0101"], state=Batch.State.RELEASED)
    assert alarms.on_car(batch=batch).state == "known"
    assert fresh(batch).state == Batch.State.RELEASED
    alarms.on_car(depot.finding(box=(400, 300, 450, 350)), batch=batch)
    assert fresh(batch).state == Batch.State.OPEN
