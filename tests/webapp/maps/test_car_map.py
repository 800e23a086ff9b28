from django.urls import reverse

from inspection.findings import Reason
from tests import alarms, depot
from tests.depot import days_ago
from webapp.maps.places import place


def car_map(client, number="0101", **query):
    return client.get(reverse("api:car-map", args=[depot.car(number).pk]), query).json()


def parts(answer):
    return {"/".join(part["key"]): part["state"] for part in answer["parts"] if part["state"]}


def test_a_reversed_pass_puts_a_fault_at_the_same_spot(viewer):
    alarms.on_car(depot.finding(box=(100, 100, 180, 160)), car="1", end="A")
    alarms.on_car(depot.finding(box=(460, 320, 540, 380)), car="2", end="A", reversed=True)
    [forward], [backward] = (car_map(viewer, number)["pins"] for number in "12")
    assert (round(forward["x"]), round(forward["y"])) == (round(backward["x"]), round(backward["y"])) == (153, 610)


def test_each_bogie_has_its_own_state_and_a_reversed_car_its_own_sides(viewer):
    left = depot.camera("bogie-side-left", pictures_per_car=2)
    batch = depot.batch(cars=["0101"], cameras=[left, depot.camera("car-roof")], reversed=["0101"])
    depot.inspected(batch, left, car=depot.car(), side="right", end="A", reversed=True)
    depot.inspected(batch, left, car=depot.car(), side="right", end="B", shot=1, reason=Reason.TOO_DARK)
    assert parts(car_map(viewer)) == {
        "roof//": "not_inspected",
        "bogie_side/right/A": "clear",
        "bogie_side/right/B": "not_inspected",
    }


def test_a_fault_whose_end_is_not_stated_marks_both_bogies(viewer):
    alarm = alarms.on_car()
    assert parts(car_map(viewer)) == {"bogie_bottom//A": "alarm", "bogie_bottom//B": "alarm"}
    assert place(alarm) == "Car 0101 · Bogie bottom"


def test_a_car_that_never_passed_is_not_inspected(viewer):
    answer = car_map(viewer)
    assert {answer["now"]["state"], *parts(answer).values()} == {"not_inspected"}
    assert "No pass yet" in viewer.get(depot.car().get_absolute_url()).text


def test_history_crosses_trains_and_an_unseen_defect_stays(viewer):
    first, second, third = (depot.batch(["0101"], train=f"T{days}", taken_at=days_ago(days)) for days in (3, 2, 1))
    depot.inspected(first, depot.camera(), car=depot.car())
    alarms.confirmed(alarms.on_car(batch=second))
    depot.inspected(third, depot.camera(), car=depot.car())
    answer = car_map(viewer, batch=first.pk)
    assert [(each["train"], each["state"]) for each in answer["passes"]] == [
        (third.train_id, "faulty"),
        (second.train_id, "faulty"),
        (first.train_id, "clear"),
    ]
    assert (answer["pins"], answer["now"]["state"]) == ([], "faulty")


def test_a_link_to_an_old_pass_opens_its_page_of_the_history(viewer):
    oldest, *_later = [depot.batch(["0101"], taken_at=days_ago(40 - day)) for day in range(32)]
    page = viewer.get(depot.car().get_absolute_url(), {"pass": oldest.pk})
    assert (page.context["shown"].batch, page.context["page"].number) == (oldest, 2)


def test_alarms_on_no_car_are_reached_from_the_pass(viewer):
    batch = depot.batch(cars=["0101"])
    alarm = depot.inspected(batch, depot.camera(), depot.finding()).alarms.get()
    for route in ("maps:pass", "signoff:signoff"):
        assert alarm.get_absolute_url() in viewer.get(reverse(route, args=[batch.pk])).text


def test_a_defect_follows_a_corrected_car_number(inspector):
    alarm = alarms.on_car(car="0181")
    alarms.confirmed(alarm)
    assert (
        reverse("captures:consist", args=[alarm.batch_id]) in inspector.get(alarm.capture.car.get_absolute_url()).text
    )
    url = reverse("api:batch-correct-car", args=[alarm.batch_id, 1])
    assert inspector.put(url, {"number": "0101"}, "application/json").status_code == 200
    assert [len(car_map(inspector, number)["pins"]) for number in ("0101", "0181")] == [1, 0]
