import cv2
import numpy as np
import pytest

from tests import depot
from tests.alarms import confirmed, dismissed, fresh, on_car, on_track
from webapp.captures.models import Capture
from webapp.refusals import Refused
from webapp.triage.bulk import dismiss_together, dismissable, undo_together
from webapp.triage.clean import passed_clean
from webapp.triage.models import Alarm
from webapp.triage.queue import deal
from webapp.triage.verdicts import undo


def flood(count, camera="bogie-bottom", label="foreign object"):
    batch = depot.batch()
    return [on_car(depot.finding(label=label), camera=camera, batch=batch, car=f"F{n}").pk for n in range(count)]


@pytest.mark.parametrize(("camera", "label"), [("bogie-bottom", "foreign object"), ("car-roof", "foreign object")])
def test_a_flood_is_dismissed_but_for_spot_checks_and_can_be_undone(inspector, camera, label):
    made = inspector.post("/api/v1/bulk-dismissals/", {"alarms": flood(8, camera, label), "reason": "water"}).json()
    assert made["dismissed"] == 5
    assert sorted(Alarm.objects.unsettled().values_list("pk", flat=True)) == sorted(made["spot_checks"])
    assert not passed_clean(Capture.objects.all()).exists()
    assert (
        inspector.post("/api/v1/bulk-dismissals/", {"alarms": made["spot_checks"], "reason": "water"}).status_code
        == 409
    )
    assert inspector.post(f"/api/v1/bulk-dismissals/{made['id']}/undo/").json()["undone_at"]
    assert Alarm.objects.unsettled().count() == 8
    assert dismiss_together(Alarm.objects.values_list("pk", flat=True), inspector.user, "water").verdicts.count() == 5


def test_critical_recalled_and_held_alarms_are_left_out():
    confirmed(on_car())
    beside_a_defect = on_car(depot.finding(box=(170, 100, 250, 160)))
    critical, held = on_car(depot.finding(label="missing"), camera="car-roof"), on_car(car="0102")
    deal(Alarm.objects.all(), depot.user(), keep=[held.pk], count=1)
    singly = [beside_a_defect, critical, held]
    bulk = dismiss_together([*flood(4), *(alarm.pk for alarm in singly)], depot.user("inspector"), "water")
    assert (bulk.verdicts.count(), bulk.spot_checks.count()) == (2, 2)
    assert {fresh(alarm).state for alarm in singly} == {"open"}


def test_an_alarm_that_waited_while_its_fault_was_confirmed_in_another_batch_is_left_out():
    first, again, other_car = on_car(), on_car(), on_car(car="0102")
    elsewhere = on_car(depot.finding(box=(400, 300, 480, 360)))
    defect = confirmed(first)
    assert (fresh(again).recalls, fresh(again).because, fresh(again).severity) == (defect, "meanwhile", defect.severity)
    assert set(dismissable(Alarm.objects.all(), depot.user())) == {other_car, elsewhere}
    assert confirmed(again) == defect


def test_a_waiting_alarm_on_the_track_names_a_defect_only_while_that_stands():
    first, again = (
        on_track(depot.batch(track=depot.track()), "trough", 100, ("damaged", 100.5, 101)).alarms.get() for _ in "ab"
    )
    defect = confirmed(first)
    assert fresh(again).recalls == defect
    undo(first.latest_verdict(), depot.user())
    assert (fresh(again).recalls, fresh(again).because) == (None, "")


def test_a_real_fault_among_the_spot_checks_undoes_the_dismissal():
    bulk = dismiss_together(flood(6), depot.user(), "water")
    harmless, real, _ = bulk.spot_checks.all()
    dismissed(harmless)
    assert Alarm.objects.unsettled().count() == 2
    confirmed(real)
    assert (Alarm.objects.unsettled().count(), bool(fresh(bulk).undone_at)) == (4, True)


def test_only_its_author_or_a_supervisor_undoes_it_and_only_once():
    bulk = dismiss_together(flood(2), depot.user("inspector"), "water")
    with pytest.raises(Refused):
        undo_together(bulk, depot.user("inspector", "second inspector"))
    assert undo_together(bulk, depot.user()) == 1
    with pytest.raises(Refused):
        undo_together(bulk, depot.user())


def test_a_dark_bar_among_bright_drops_stands_apart(inspector):
    random, batch = np.random.default_rng(0), depot.batch()

    def alarm_on(drop):
        pixels = (random.normal(0, 4, (480, 640)) + random.integers(70, 130)).astype(np.uint8)
        x, y, radius = (int(n) for n in random.integers((100, 100, 22), (500, 380, 32)))
        if drop:
            cv2.circle(pixels, (x, y), radius, int(pixels.mean()) + 70, -1)
        else:
            cv2.line(pixels, (x - radius, y - radius), (x + radius, y + radius), 10, 20)
        return on_car(
            depot.finding(box=(x - radius, y - radius, x + radius, y + radius)), batch=batch, pixels=pixels
        ).pk

    drops, bar = [alarm_on(True) for _ in range(6)], alarm_on(False)
    assert inspector.get("/api/v1/alarms/groups/").json() == {"groups": [drops], "alone": [bar], "not_compared": 0}
