import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from inspection.findings import Prediction, Reason
from tests import alarms, depot
from webapp.captures.models import Capture
from webapp.inspections.results import store_results
from webapp.inspections.scheduling import inspect_again
from webapp.intake.models import Awaited
from webapp.signoff.coverage import coverage_of
from webapp.signoff.models import CaptureChange
from webapp.signoff.stretches import topmost
from webapp.signoff.tallies import refresh_changed


def states(batch):
    return [car.state for car in coverage_of(batch).cars]


def pieces(batch):
    return [(round(each.start_m, 1), round(each.end_m, 1), each.fate) for each in coverage_of(batch).stretches]


def test_a_car_is_clear_only_when_every_expected_view_was_inspected():
    bottom, left = depot.camera(), depot.camera("bogie-side-left")
    batch = depot.batch(cars=["1", "2", "3", "4", "5"], cameras=[bottom, left], reversed=["2"])
    for number in "1234":
        depot.inspected(batch, bottom, car=depot.car(number))
    depot.inspected(batch, left, car=depot.car("1"))
    depot.inspected(batch, left, car=depot.car("3"), reason=Reason.BLURRED)
    depot.capture(batch, left, car=depot.car("4"))
    coverage = coverage_of(batch)
    assert states(batch) == ["clear", *["not_inspected"] * 4]
    assert [[(view.side, view.fates) for view in car.gaps] for car in coverage.cars[1:4]] == [
        [("right", {"missing": 1})],
        [("left", {"blurred": 1})],
        [("left", {"waiting": 1})],
    ]
    assert (coverage.missing_pictures, coverage.not_inspected, coverage.state) == (3, 2, "not_inspected")


def test_a_camera_that_sent_anything_is_expected_for_every_car_and_every_shot():
    camera = depot.camera(pictures_per_car=2)
    batch = depot.batch(cars=["1", "2", "3"])
    for number, shot in [("1", 0), ("1", 1), ("2", 0), ("2", 0)]:
        depot.inspected(batch, camera, car=depot.car(number), shot=shot)
    assert [car.views[0].missing for car in coverage_of(batch).cars] == [0, 1, 2]


def test_a_pantograph_is_expected_only_of_cars_that_have_one():
    depot.car("1", pantograph=True)
    batch = depot.batch(cars=["1", "2"], cameras=[depot.camera("pantograph")])
    for number in "12":
        depot.inspected(batch, depot.camera(), car=depot.car(number))
    assert states(batch) == ["not_inspected", "clear"]
    assert [camera.name for camera in coverage_of(batch).silent_cameras] == ["pantograph"]


def test_ignored_zones_are_never_clear():
    batch = depot.batch(cars=["1"])
    depot.inspected(batch, depot.camera(ignored=[[[0, 0], [9, 0], [9, 9]]]), car=depot.car("1"))
    assert states(batch) == ["partly"] == [coverage_of(batch).state]


def test_faults_from_other_passes_keep_a_car_from_being_clear():
    alarm = alarms.on_car()
    later = depot.batch(cars=["0101"])
    depot.inspected(later, depot.camera(), car=depot.car())
    assert states(later) == ["alarm"]
    alarms.confirmed(alarm)
    assert states(later) == ["faulty"]


def test_a_car_is_not_clear_while_a_file_of_it_is_astray():
    batch = depot.batch(cars=["1", "2", "3", "4"])
    for number in "1234":
        depot.inspected(batch, depot.camera(), car=depot.car(number))
    for number, camera in (("2", depot.camera().pk), ("3", None)):
        Awaited.objects.create(batch=batch, name=number, stem=number, placement={"car": number, "camera": camera})
    depot.capture(batch, None, car=depot.car("4"), status="not_inspected", reason="unmatched")
    assert states(batch) == ["clear", *["not_inspected"] * 3]
    batch.completed_at = None
    assert states(batch) == ["not_inspected"] * 4


def test_kept_sums_follow_any_change_to_captures():
    batch = depot.batch(cars=["1", "2"])
    depot.inspected(batch, depot.camera(), car=depot.car("1"))
    assert states(batch) == ["clear", "not_inspected"]
    Capture.objects.update(car=depot.car("2"))
    refresh_changed()
    assert not CaptureChange.objects.exists()
    assert states(batch) == ["not_inspected", "clear"]
    inspect_again(Capture.objects.all())
    assert states(batch) == ["not_inspected", "not_inspected"]


def test_a_run_down_the_line_shows_what_failed_and_what_never_arrived():
    batch = depot.batch(track=depot.track(), start_m=110, end_m=100)
    camera = depot.camera("trough")
    for start, end, reason in [
        (109.95, 108, None),
        (107.92, 106, None),
        (106.5, 105, Reason.TOO_DARK),
        (103, 100, None),
    ]:
        depot.inspected(batch, camera, start_m=start, end_m=end, reason=reason)
    assert pieces(batch) == [
        (100, 103, "inspected"),
        (103, 105, "missing"),
        (105, 106.5, "too_dark"),
        (106.5, 110, "inspected"),
    ]
    assert coverage_of(batch).missing_metres == pytest.approx(2)


def test_a_camera_that_stops_halfway_is_missed_even_without_a_stated_stretch():
    batch = depot.batch(track=depot.track())
    depot.inspected(batch, depot.camera("trough"), start_m=0, end_m=100)
    depot.inspected(batch, depot.camera("fasteners-slab"), start_m=1, end_m=50)
    assert coverage_of(batch).missing_metres == pytest.approx(50)


def test_a_gap_in_a_video_is_placed_by_its_odometer():
    batch = depot.batch(track=depot.track(), start_m=0, end_m=300)
    _video, [job] = alarms.waiting_video(batch, seconds=20, odometer=[[0, 0], [10, 100], [20, 300]])
    assert pieces(batch) == [(0, 300, "waiting")]
    frames = [(0, None), (5, Reason.TOO_DARK), (15, None)]
    store_results(job, {job.inspections[0]: [Prediction(reason=why, time=time) for time, why in frames]}, {})
    assert pieces(batch) == [(0, 50, "inspected"), (50, 200, "too_dark"), (200, 300, "inspected")]


@settings(max_examples=60)
@given(st.lists(st.tuples(st.integers(-5, 25), st.integers(0, 10), st.sampled_from("abc")), max_size=8))
def test_the_topmost_layer_shows_at_every_place(drawn):
    layers = [(low, low + length, value) for low, length, value in drawn]
    shown = topmost(layers, 0, 20)
    for at in (metre + 0.5 for metre in range(20)):
        expected = [value for low, high, value in layers if low < at < high][:1]
        assert [value for low, high, value in shown if low < at < high] == expected
