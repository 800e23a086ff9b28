from django.core.files.uploadedfile import SimpleUploadedFile
from django.urls import reverse

from tests import depot
from webapp.fleet.consists import follow_pass
from webapp.fleet.models import Car, Train


def fleet():
    return list(Car.objects.order_by("key").values_list("number", "type", "train__number", "position", "pantograph"))


def send(client, text, encoding="utf-8-sig", route="api:car-fleet-list", **fields):
    return client.post(reverse(route), {"file": SimpleUploadedFile("fleet.csv", text.encode(encoding)), **fields})


def test_a_fleet_list_is_read_as_saved_and_again_changes_nothing(supervisor):
    depot.car("0101", type="Old")
    text = "Fleet 2026;;;\n\nTRAIN;Car No.;Pantograph;Type\nG1;01-01;yes;\ng 1;0102;;Mp\n;Total;;\n"
    assert send(supervisor, text).json() == {"added": 1, "changed": 1, "unchanged": 0}
    assert Train.objects.count() == 1
    assert [(*row[:2], *row[3:]) for row in fleet()] == [("01-01", "Old", 1, True), ("0102", "Mp", 2, False)]
    assert send(supervisor, text).json() == {"added": 0, "changed": 0, "unchanged": 2}


def test_a_chinese_list_names_its_encoding_on_the_page(supervisor):
    text = "车号,车型,车组\n0101,硬座,G1\n"
    assert "State its encoding" in send(supervisor, text, "gbk", "fleet:import").text
    file = SimpleUploadedFile("fleet.csv", text.encode("gbk"))
    supervisor.post(reverse("fleet:import"), {"file": file, "encoding": "gb18030"})
    assert fleet() == [("0101", "硬座", "G1", 1, False)]


def test_one_bad_row_imports_nothing_and_is_named(supervisor):
    answer = send(supervisor, "car,train\n0101,G1\n21 81 2471 217-4,G1\n01 01,G2\n").json()["detail"]
    assert "Row 3: 21 81 2471 217-4 fails the UIC check" in answer
    assert "Row 4: Car 01 01 is listed twice" in answer
    assert not Car.objects.exists() and not Train.objects.exists()


def test_a_train_is_made_up_from_numbers(supervisor, inspector):
    url = reverse("fleet:train_new")
    assert inspector.post(url, {"number": "G1"}).status_code == 403
    supervisor.post(url, {"number": "G1", "numbers": "0102\r\n0101\r\n"})
    assert "already in the fleet" in supervisor.post(url, {"number": "g-1"}).text
    made = supervisor.post(reverse("api:train-list"), {"number": "G2", "cars": ["0101"]}, "application/json")
    assert made.json()["cars"] == ["0101"]
    assert fleet() == [("0101", "", "G2", 1, False), ("0102", "", "G1", 1, False)]


def test_a_car_cannot_take_anothers_number_and_one_with_passes_stays(supervisor):
    depot.batch(cars=["0101"])
    spare, used = (reverse("api:car-detail", args=[depot.car(number).pk]) for number in ("0102", "0101"))
    assert supervisor.patch(spare, {"number": "01-01"}, "application/json").status_code == 409
    assert [supervisor.delete(url).status_code for url in (spare, used)] == [204, 409]


def test_a_late_upload_of_an_old_pass_does_not_move_a_car_back():
    follow_pass(depot.batch(cars=["1"], train="New"))
    follow_pass(depot.batch(cars=["1", "2"], train="Old", taken_at=depot.days_ago(1)))
    assert fleet() == [("1", "", "New", 1, False), ("2", "", "Old", 2, False)]
