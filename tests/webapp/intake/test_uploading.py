import io

import pytest
from django.core.files.storage import default_storage
from django.test import Client

from tests import depot
from tests.sending import add, by_name, consist, jpeg, pictures, post, upload, zipped
from webapp.accounts.tokens import issue_token
from webapp.captures.models import Batch, Capture, Original
from webapp.intake import limits
from webapp.jobs.models import Job
from webapp.signoff.coverage import coverage_of
from webapp.signoff.signing import sign_off

BOTTOM = "bogie-bottom"


def camera_host(user):
    return Client(headers={"Authorization": f"Bearer {issue_token(user, 'host', 'upload')[1]}"})


def test_one_call_stores_places_and_queues_the_pictures(inspector):
    depot.taught(depot.camera())
    files = pictures("10.jpg", "2.jpg")
    batch = upload(inspector, files, camera=BOTTOM, cars="0101")
    assert by_name(batch, "car__number", "shot", "status") == {
        "2.jpg": ("0101", 0, "waiting"),
        "10.jpg": ("0101", 1, "waiting"),
    }
    assert default_storage.open(batch.captures.get(name="2.jpg").original.file_name).read() == files["2.jpg"]
    assert [len(job.inspections) for job in Job.objects.all()] == [2]
    assert batch.completed_at and depot.camera().last_seen


def test_inspection_is_queued_while_files_are_still_to_come(inspector):
    depot.taught(depot.camera())
    files = pictures("1.jpg", "2.jpg", "3.jpg", "4.jpg")
    batch = upload(inspector, listing=files, camera=BOTTOM, cars="A1, A2")
    add(inspector, batch, {"4.jpg": files["4.jpg"]})
    assert by_name(batch, "car__number", "shot") == {"4.jpg": ("A2", 1)}
    assert Job.objects.count() == 1 and not batch.completed_at
    assert add(inspector, batch, listing=files)["wanted"] == ["1.jpg", "2.jpg", "3.jpg"]
    assert add(inspector, batch, complete=True)["problems"] == ["3 files never arrived, such as 1.jpg."]
    assert coverage_of(batch).incomplete


def test_files_that_trickle_in_unannounced_are_put_in_order_at_the_end(inspector):
    batch = upload(inspector, camera=BOTTOM, cars="A1, A2*")
    for name, content in pictures("4.jpg", "1.jpg", "3.jpg", "2.jpg").items():
        add(inspector, batch, {name: content})
    assert set(by_name(batch, "car").values()) == {None}
    post(inspector, f"{batch.pk}/complete/")
    assert by_name(batch, "car__number", "shot") == {
        "1.jpg": ("A1", 0),
        "2.jpg": ("A1", 1),
        "3.jpg": ("A2", 1),
        "4.jpg": ("A2", 0),
    }


def test_without_a_model_the_batch_waits_visibly(inspector):
    batch = upload(inspector, pictures("1.jpg"), camera=BOTTOM)
    assert by_name(batch, "status", "reason") == {"1.jpg": ("waiting", "no_model")}
    assert "has no model yet" in inspector.get(batch.get_absolute_url()).text
    assert inspector.get(f"/api/v1/batches/{batch.pk}/").json()["progress"]["finished"] is False


def test_teaching_pictures_are_not_inspected_and_may_be_sent_for_inspection_later(inspector):
    depot.taught(depot.camera())
    teaching = upload(inspector, pictures("1.jpg"), camera=BOTTOM, kind="teaching", cars="0101")
    assert by_name(teaching, "reason") == {"1.jpg": "for_teaching"}
    assert not Job.objects.exists() and not depot.camera().last_seen
    assert by_name(upload(inspector, pictures("1.jpg"), camera=BOTTOM, cars="0202"), "status") == {"1.jpg": "waiting"}


@pytest.mark.parametrize(
    "files", [pictures("1.jpg", "2.jpg"), {"pass.zip": zipped(pictures("1.jpg", "2.jpg"))}], ids=["loose", "zip"]
)
def test_sending_a_batch_twice_changes_nothing(inspector, files):
    depot.taught(depot.camera())
    first = upload(inspector, files, camera=BOTTOM, cars="0101")
    sign_off(first, depot.user(), "released", "Checked on foot")
    before = [list(model.objects.values()) for model in (Batch, Capture, Job)]
    again = post(inspector, "", files, camera=BOTTOM, cars="0101").json()
    assert (again["id"], again["added"], again["known"]) == (first.pk, 0, 2)
    assert [list(model.objects.values()) for model in (Batch, Capture, Job)] == before


def test_a_key_is_not_reused_for_other_settings(inspector):
    first = upload(inspector, key="monday", camera=BOTTOM)
    assert upload(inspector, key="monday", camera=BOTTOM) == first
    assert post(inspector, "", key="monday", camera="car-roof").status_code == 409


def test_a_new_file_reopens_a_released_batch(inspector):
    batch = upload(inspector, pictures("1.jpg"), camera=BOTTOM)
    sign_off(batch, depot.user(), "released", "Checked on foot")
    add(inspector, batch, pictures("2.jpg"))
    assert (batch.state, batch.completed_at, batch.signoffs.first().tell) == ("open", None, depot.user())


def test_other_bytes_under_a_known_name_are_kept_beside_the_first(inspector):
    batch = upload(inspector, {"1.jpg": jpeg(1)[:300]}, camera=BOTTOM, cars="0101")
    for _ in range(2):
        add(inspector, batch, {"1.jpg": jpeg(1)}, complete=True)
    first, second = batch.captures.order_by("pk")
    assert (first.original.bytes, second.original.bytes) == (300, len(jpeg(1)))
    assert (second.car, second.shot) == (first.car, first.shot) and "same name" in second.problem


def test_the_same_picture_under_a_second_car_is_a_stuck_camera_whichever_arrives_first(inspector):
    batch = upload(inspector, listing=["1.jpg", "2.jpg", "3.jpg"], camera=BOTTOM, cars="A1, A2, A3")
    add(inspector, batch, {"3.jpg": jpeg(1)})
    add(inspector, batch, {"1.jpg": jpeg(2), "2.jpg": jpeg(1)})
    assert by_name(batch, "reason") == {"1.jpg": "no_model", "2.jpg": "no_model", "3.jpg": "stuck_camera"}
    assert by_name(upload(inspector, {"x.jpg": jpeg(2)}, camera=BOTTOM, cars="B1"), "reason") == {
        "x.jpg": "stuck_camera"
    }
    assert Original.objects.count() == 2


def test_empty_files_are_kept_and_not_taken_for_a_stuck_camera(inspector):
    batch = upload(
        inspector, {"1.jpg": b"", "2.jpg": b"", "notes.txt": b"x", "Thumbs.db": b"x"}, camera=BOTTOM, cars="A1,A2"
    )
    assert by_name(batch, "status") == {"1.jpg": "waiting", "2.jpg": "waiting"}


def test_a_train_expects_its_cars_and_the_cameras_of_its_last_pass(inspector):
    pattern = "{camera}/{car}"
    upload(
        inspector,
        pictures("bogie-bottom/A1.jpg", "bogie-bottom/A2.jpg", "car-roof/A1.jpg"),
        train="G 1",
        pattern=pattern,
    )
    second = upload(inspector, pictures("bogie-bottom/A2.jpg", seed=1), train="g-1", pattern=pattern)
    assert consist(second) == ["A2", "A1"]
    assert [camera.name for camera in coverage_of(second).silent_cameras] == ["car-roof"]


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"car": "0101"}, "no such field"),
        ({"camera": "nope"}, "There are: bogie-bottom"),
        ({"cars": "21 81 2471 217-4"}, "UIC"),
        ({"cars": "A-1, a1"}, "twice"),
        ({"start": "K1+000"}, "needs a track"),
        ({"spacing": "nan"}, "in metres"),
        ({"pattern": "{wagon}"}, "no field"),
        ({"encoding": "rot13"}, "No encoding"),
        ({"taken_at": "01/02/2026"}, "more than one date"),
        ({"files": {"a.zip": b"PK broken"}}, "not a whole zip"),
        ({"files": {f"{n}.jpg": b"" for n in range(101)}}, "Send a zip"),
        ({"files": {"x" * 501 + ".jpg": b""}}, "500 characters"),
    ],
)
def test_bad_input_is_named_and_opens_no_batch(inspector, fields, message):
    answer = post(inspector, "", **fields)
    assert answer.status_code == 400 and message in answer.text
    assert not Batch.objects.exists()


def test_a_request_that_breaks_off_keeps_nothing(inspector):
    batch = upload(inspector, camera=BOTTOM)
    body = b'--E\r\nContent-Disposition: form-data; name="files"; filename="1.jpg"\r\n\r\n' + jpeg(1)[:400]
    path, kind = f"/api/v1/batches/{batch.pk}/files/", "multipart/form-data; boundary=E"
    answer = inspector.generic("POST", path, body, kind, CONTENT_LENGTH="5000", **{"wsgi.input": io.BytesIO(body)})
    assert answer.status_code == 400 and not batch.captures.exists()


def test_a_file_whose_name_cannot_be_read_is_refused_and_not_dropped(inspector):
    body = '--E\r\nContent-Disposition: form-data; name="files"; filename="车.jpg"\r\n\r\nx\r\n--E--\r\n'.encode("gbk")
    assert "not UTF-8" in inspector.generic("POST", "/api/v1/batches/", body, "multipart/form-data; boundary=E").text


def test_a_full_disk_is_an_answer_that_senders_retry(inspector, monkeypatch):
    monkeypatch.setattr(limits, "SPARE_BYTES", 2**60)
    assert post(inspector, "", pictures("1.jpg")).status_code == 507


def test_a_large_file_goes_on_from_where_it_stopped(inspector):
    content, url = zipped(pictures("1.jpg", "2.jpg")), "/api/v1/transfers/0123456789/"

    def put(start, end):
        where = f"{url}?offset={start}&size={len(content)}"
        return inspector.put(where, content[start:end], "application/octet-stream").json()["received"]

    batch = upload(inspector, camera=BOTTOM)
    assert [put(0, 100), put(0, 100), put(200, 300), inspector.get(url).json()["received"]] == [100] * 4
    assert post(inspector, f"{batch.pk}/files/", transfers="0123456789:a.zip").status_code == 400
    assert put(100, len(content)) == len(content)
    assert [add(inspector, batch, transfers="0123456789:a.zip")["added"] for _ in range(2)] == [2, 0]
    assert sorted(by_name(batch, "pk")) == ["a/1.jpg", "a/2.jpg"]


def test_a_camera_token_uploads_to_its_own_batches_and_does_nothing_else(inspector, viewer):
    host = camera_host(depot.user("inspector", "camera"))
    own, other = upload(host, camera=BOTTOM), upload(inspector, key="theirs")
    assert add(host, own, pictures("1.jpg"), complete=True)["complete"]
    refused = [
        post(host, f"{other.pk}/files/", pictures("2.jpg")),
        post(host, "", key="theirs"),
        post(host, f"{own.pk}/remap/"),
        host.get("/api/v1/batches/"),
        post(viewer, "", pictures("1.jpg")),
    ]
    assert [answer.status_code for answer in refused] == [403] * 5
