import pytest

from tests import alarms, depot
from tests.alarms import confirmed, fresh, on_car, on_track
from webapp.captures.models import Capture
from webapp.defects.models import Defect, Severity
from webapp.defects.repairs import advance
from webapp.triage.relocating import follow
from webapp.triage.verdicts import undo

TURNED = (460, 320, 540, 380)


def run(name="Up"):
    return depot.batch(track=depot.track(name=name))


def corrected(capture, **changes):
    captures = Capture.objects.filter(pk=capture.pk)
    captures.update(**changes)
    follow(captures)


@pytest.mark.parametrize(
    ("finding", "state", "because"),
    [
        ({"box": (105, 96, 184, 158)}, "known", ""),
        ({"box": (80, 85, 200, 175)}, "open", "grown"),
        ({"box": (170, 100, 250, 160)}, "open", "doubtful"),
        ({"box": (110, 110, 130, 130)}, "open", "doubtful"),
        ({"label": "other"}, "open", "doubtful"),
        ({"box": TURNED}, "open", ""),
    ],
)
def test_only_the_same_fault_at_the_same_size_joins_without_a_person(finding, state, because):
    defect = confirmed(on_car())
    alarm = on_car(depot.finding(**finding))
    assert (alarm.state, alarm.because) == (state, because)
    assert (alarm.defect, alarm.recalls) == (defect if state == "known" else None, defect if because else None)


@pytest.mark.parametrize("elsewhere", [{"car": "0102"}, {"end": "B"}, {"shot": 1}, {"camera": "bogie-side-left"}])
def test_the_same_box_at_another_place_is_a_new_alarm(elsewhere):
    confirmed(on_car())
    assert (on_car(**elsewhere).state, Defect.objects.count()) == ("open", 1)


def test_captures_with_no_car_never_share_a_defect():
    confirmed(depot.inspected(depot.batch(), depot.camera(), depot.finding()).alarms.get())
    assert depot.inspected(depot.batch(), depot.camera(), depot.finding()).alarms.get().state == "open"


def test_a_reversed_car_is_upside_down_from_below_and_unchanged_from_the_side():
    confirmed(on_car())
    confirmed(on_car(camera="bogie-side-left"))
    assert on_car(depot.finding(box=TURNED), reversed=True).state == "known"
    assert on_car(reversed=True).state == "open"
    assert on_car(camera="bogie-side-right", side="left", reversed=True).state == "known"


def test_slow_growth_is_measured_from_the_last_verdict():
    defect = confirmed(on_car())
    passes = [on_car(depot.finding(box=(100, 100, right, 160))) for right in (195, 210, 225)]
    assert [alarm.state for alarm in passes] == ["known", "known", "open"]
    assert passes[2].severity == Severity.STOP
    assert confirmed(passes[2]) == defect
    assert on_car(depot.finding(box=(100, 100, 240, 160))).state == "known"


def test_an_overdue_defect_alarms_on_every_pass():
    defect = confirmed(on_car(), at=depot.days_ago(2))
    alarm = on_car()
    assert (alarm.because, confirmed(alarm), on_car().because) == ("overdue", defect, "overdue")


def test_a_fault_seen_after_its_repair_goes_back_to_confirmed_and_undo_restores_it():
    defect = advance(confirmed(on_car()), depot.user(), "repaired")
    alarm = on_car()
    assert (alarm.because, confirmed(alarm), fresh(defect).state) == ("unrepaired", defect, "confirmed")
    undo(alarm.verdicts.get(), depot.user())
    assert (fresh(defect).state, fresh(defect).capture) == ("repaired", defect.capture)


def test_a_closed_defect_that_returns_alarms_and_becomes_a_new_one():
    defect = advance(confirmed(on_car()), depot.user(), "repaired")
    advance(defect, depot.user(), "verified", capture=depot.inspected(depot.batch(), depot.camera(), car=depot.car()))
    alarm = on_car()
    assert (alarm.state, alarm.because, confirmed(alarm).earlier) == ("open", "returned", defect)
    assert (fresh(defect).state, on_car().state) == ("verified", "known")


def test_two_waiting_passes_of_one_fault_make_one_defect():
    first, second = on_car(), on_car()
    assert confirmed(second) == confirmed(first)
    assert Defect.objects.get().capture == second.capture


def test_a_doubtful_match_is_a_new_defect_unless_the_inspector_says_it_is_the_same():
    defect = confirmed(on_car())
    left, right = (on_car(depot.finding(box=(x, 100, x + 80, 160))) for x in (30, 170))
    assert confirmed(left) != defect
    assert confirmed(right, same_defect=True) == defect


def test_a_defect_whose_class_was_corrected_still_collects_the_models_sightings():
    defect = confirmed(on_car(depot.finding(label="other"), camera="car-roof"), label="Missing")
    assert (defect.label, defect.severity) == ("missing", Severity.STOP)
    assert on_car(depot.finding(label="other"), camera="car-roof").defect == defect


@pytest.mark.parametrize(
    ("fault", "options", "outcome"),
    [
        ((1.53, 1.73), {}, ("known", "")),
        ((1.53, 1.73), {"down": True}, ("known", "")),
        ((2.1, 2.3), {}, ("open", "doubtful")),
        ((1.5, 1.7, 0.9, 480), {}, ("open", "")),
        ((1.5, 1.7, 0.9, 480), {"down": True}, ("open", "")),
    ],
)
def test_a_fastener_is_known_by_its_sleeper_and_rail_whichever_way_the_run_goes(fault, options, outcome):
    confirmed(on_track(run(), "fasteners-slab", 0, ("broken", 1.5, 1.7)).alarms.get())
    alarm = on_track(run(), "fasteners-slab", 0.7, ("broken", *fault), **options).alarms.get()
    assert (alarm.state, alarm.because) == outcome


def test_the_other_track_has_its_own_defects():
    confirmed(on_track(run(), "fasteners-slab", 0, ("broken", 1.5, 1.7)).alarms.get())
    assert on_track(run("Down"), "fasteners-slab", 0, ("broken", 1.5, 1.7)).alarms.get().state == "open"


def arc(frame, **place):
    capture, (job,) = alarms.waiting_video(run() if place else depot.batch(), seconds=20, car=depot.car(), **place)
    alarms.store_frames(job, {frame: ("arcing", 0.9)})
    return capture.alarms.get()


def test_an_arc_is_known_by_its_place_on_the_line_and_never_by_its_car_alone():
    confirmed(arc(100, start_m=0, end_m=500))
    assert [arc(frame, start_m=0, end_m=500).state for frame in (103, 300)] == ["known", "open"]
    Defect.objects.update(start_m=None, end_m=None)
    assert (arc(100).state, arc(100).because) == ("open", "again")


def test_undoing_the_only_confirmation_frees_the_sightings_that_joined():
    first = on_car()
    defect, joined = confirmed(first), on_car()
    undo(first.verdicts.get(), depot.user())
    assert (fresh(defect).state, fresh(joined).state, fresh(joined).defect) == ("withdrawn", "open", None)


def test_a_sighting_on_a_misread_car_leaves_that_cars_defect():
    confirmed(on_car())
    joined, other = on_car(), on_car(car="0107")
    corrected(joined.capture, car=depot.car("0102"))
    corrected(other.capture, car=depot.car("0101"))
    assert (fresh(joined).state, fresh(other).state) == ("open", "known")


def test_a_defect_follows_its_corrected_car_and_frees_what_stays_behind():
    defect, joined = confirmed(on_car()), on_car()
    corrected(defect.capture, car=depot.car("0102"))
    assert (fresh(defect).capture.car.number, fresh(joined).state) == ("0102", "open")


def test_a_confirmation_on_a_misread_car_becomes_its_own_defect():
    first, second = on_car(), on_car()
    defect = confirmed(first)
    confirmed(second)
    corrected(second.capture, car=depot.car("0102"))
    assert sorted(Defect.objects.open().values_list("capture__car__number", flat=True)) == ["0101", "0102"]
    assert fresh(defect).capture == first.capture != fresh(second).defect.capture


def test_corrected_metres_move_alarm_and_defect_and_split_a_stretch():
    batch = run()
    first = on_track(batch, "trough", 0, ("damaged", 1.4, 2.4))
    on_track(batch, "trough", 2.4, ("damaged", 2.4, 3.4, 0.6))
    defect = confirmed(batch.alarms.get())
    corrected(first, start_m=1000, end_m=1002.4)
    assert (fresh(defect).start_m, fresh(defect).end_m) == pytest.approx((1001.4, 1002.4))
    assert [(a.state, round(a.start_m, 1)) for a in batch.alarms.order_by("pk")] == [
        ("confirmed", 1001.4),
        ("open", 2.4),
    ]
