import pytest

from tests import depot
from tests.sending import add, by_name, consist, pictures, post, upload
from webapp.signoff.signing import sign_off
from webapp.triage.verdicts import judge

LEFT = "bogie-side-left"
ON_CAR = ("car__number", "end", "side", "shot")


def correct(client, batch, position, number, turned=False):
    said = {"number": number, "reversed": turned}
    return client.put(f"/api/v1/batches/{batch.pk}/consist/{position}/", said, "application/json")


def test_a_misread_car_takes_its_defect_along_and_reopens_a_released_batch(inspector):
    batch = depot.batch(cars=["0107"])
    capture = depot.inspected(batch, depot.camera(), depot.finding(), car=depot.car("0107"))
    defect = judge(capture.alarms.get(), inspector.user, "confirmed").defect
    sign_off(batch, depot.user(), "released", "Car taken out")
    inspector.post(f"/batches/{batch.pk}/consist/", {"position": 1, "number": "0101"})
    defect.refresh_from_db(), batch.refresh_from_db()
    assert (defect.capture.car.number, consist(batch), batch.state) == ("0101", ["0101"], "open")


def test_a_sighting_that_joined_the_wrong_cars_defect_alarms_again(inspector):
    first, second = (depot.batch(cars=["0101"]) for _ in range(2))
    judge(
        depot.inspected(first, depot.camera(), depot.finding(), car=depot.car()).alarms.get(),
        inspector.user,
        "confirmed",
    )
    again = depot.inspected(second, depot.camera(), depot.finding(), car=depot.car())
    assert again.alarms.get().state == "known"
    correct(inspector, second, 1, "0202")
    assert again.alarms.get().state == "open"


def test_a_correction_holds_for_later_files_and_later_mappings(inspector):
    depot.camera(LEFT, pictures_per_car=2)
    files = pictures("0107/1.jpg", "0107/2.jpg")
    batch = upload(inspector, listing=files, camera=LEFT, pattern="{car}/*")
    add(inspector, batch, pictures("0107/1.jpg"))
    assert correct(inspector, batch, 1, "0101", turned=True).status_code == 200
    add(inspector, batch, files, complete=True)
    post(inspector, f"{batch.pk}/remap/")
    assert by_name(batch, *ON_CAR) == {"0107/1.jpg": ("0101", "B", "right", 1), "0107/2.jpg": ("0101", "A", "right", 0)}
    assert consist(batch) == ["0101*"]


def test_turning_a_car_keeps_an_end_that_the_manifest_gave_as_its_own(inspector):
    batch = upload(
        inspector, pictures("1.jpg", "2.jpg") | {"m.csv": "file,car,end\n1.jpg,A1,B\n2.jpg,A2,rear"}, camera=LEFT
    )
    correct(inspector, batch, 1, "A1", True), correct(inspector, batch, 2, "A2", True)
    assert by_name(batch, "end", "side") == {"1.jpg": ("B", "right"), "2.jpg": ("A", "right")}


def test_a_misread_number_fills_the_seat_of_the_car_that_seemed_missing(inspector):
    batch = upload(inspector, pictures("A1.jpg", "A7.jpg"), camera=LEFT, cars="A1, A2", pattern="{car}")
    assert correct(inspector, batch, 3, "A1").status_code == 409
    correct(inspector, batch, 3, "A2")
    assert (consist(batch), by_name(batch, "car__number")["A7.jpg"]) == (["A1", "A2"], "A2")


def test_only_a_supervisor_stops_expecting_a_car_or_camera(inspector, supervisor):
    batch = upload(inspector, pictures("A1.jpg"), camera=LEFT, cameras="car-roof", cars="A1, A2", pattern="{car}")
    url = f"/api/v1/batches/{batch.pk}"
    for client, statuses in ((inspector, [403, 403, 403]), (supervisor, [409, 204, 200])):
        answers = [client.delete(f"{url}/consist/{position}/") for position in (1, 2)]
        answers.append(client.put(f"{url}/cameras/", {"cameras": []}, "application/json"))
        assert [answer.status_code for answer in answers] == statuses
    assert (consist(batch), [camera.name for camera in batch.cameras.all()]) == (["A1"], [LEFT])


def test_another_camera_means_another_inspection(inspector):
    capture = depot.inspected(depot.batch(), depot.camera())
    model = depot.taught(depot.camera(LEFT))
    inspector.post(f"/captures/{capture.pk}/correct/", {"camera": depot.camera(LEFT).pk, "car": "0101", "shot": 1})
    capture.refresh_from_db()
    assert (capture.status, capture.inspection.model, capture.side, consist(capture.batch)) == (
        "waiting",
        model,
        "left",
        ["0101"],
    )


def test_a_corrected_place_moves_the_alarm(inspector):
    batch, camera = depot.batch(track=depot.track()), depot.camera("fasteners-slab")
    capture = depot.inspected(
        batch, camera, depot.finding(label="missing", box=(0, 0, 64, 240)), start_m=100, end_m=102
    )
    assert (
        inspector.patch(f"/api/v1/captures/{capture.pk}/", {"place": "K1+000"}, "application/json").json()["end_m"]
        == 1002
    )
    assert capture.alarms.values_list("start_m", "end_m").get() == pytest.approx((1000, 1001))


def test_a_wrong_start_is_put_right_without_sending_anything(inspector):
    depot.track()
    terms = {"camera": "trough", "track": "North line/Up", "spacing": "2"}
    batch = upload(inspector, pictures("1.jpg", "2.jpg"), start="K1+000", **terms)
    assert "is not on" in inspector.post(f"/batches/{batch.pk}/files/", terms | {"start": "K99+000"}).text
    inspector.post(f"/batches/{batch.pk}/files/", terms | {"start": "K2+000"})
    batch.refresh_from_db()
    assert (by_name(batch, "start_m"), batch.start_m, batch.end_m) == ({"1.jpg": 2000, "2.jpg": 2002}, 2000, 2004)
