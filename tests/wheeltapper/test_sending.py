"""`upload` and `watch`, against a live depot."""

import shutil

import pytest
import requests

from tests import depot
from tests.sending import by_name, jpeg, pictures, zipped
from webapp.accounts.tokens import issue_token
from webapp.captures.models import Batch, Capture
from wheeltapper import sending
from wheeltapper.cli import main
from wheeltapper.watching import BROKEN_AFTER, Watcher


@pytest.fixture
def token(live_server, transactional_db, monkeypatch):
    secret = issue_token(depot.user("inspector"), "host", "upload")[1]
    monkeypatch.setenv("WHEELTAPPER_TOKEN", secret)
    monkeypatch.setenv("WHEELTAPPER_URL", live_server.url)
    return secret


def write(folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content)


def test_an_upload_survives_lost_answers_and_a_second_run_changes_nothing(token, tmp_path, monkeypatch, capsys):
    write(
        tmp_path / "pass",
        pictures("1.jpg", "2.jpg") | {"more.zip": zipped(pictures("3.jpg", "4.jpg")), "Thumbs.db": b""},
    )
    options = ["--camera", "bogie-bottom", "--cars", "A1,A2"]
    assert main(["upload", str(tmp_path / "pass"), "--preview", *options]) == 0
    assert "pass/more/4.jpg  bogie-bottom  A2" in capsys.readouterr().out and not Batch.objects.exists()

    send, calls = requests.Session.send, []

    def lose_every_other_answer(session, request, **options):
        answer = send(session, request, **options)
        calls.append(request.method)
        if len(calls) % 2 == 0:
            raise requests.ConnectionError
        return answer

    with monkeypatch.context() as flaky:
        flaky.setattr(requests.Session, "send", lose_every_other_answer)
        flaky.setattr(sending, "PIECE", 1200)
        flaky.setattr(sending.time, "sleep", int)
        assert main(["upload", str(tmp_path / "pass"), *options]) == 0
    batch = Batch.objects.get()
    assert by_name(batch, "car__number") == {
        "pass/1.jpg": "A1",
        "pass/2.jpg": "A1",
        "pass/more/3.jpg": "A2",
        "pass/more/4.jpg": "A2",
    }
    assert batch.completed_at and calls.count("PUT") >= 2

    shutil.copytree(tmp_path / "pass", tmp_path / "copy" / "pass", copy_function=shutil.copy)
    assert main(["upload", str(tmp_path / "copy" / "pass"), *options]) == 0
    assert "Sent 0 new" in capsys.readouterr().out and (Batch.objects.count(), Capture.objects.count()) == (1, 4)

    assert main(["upload", str(tmp_path / "pass"), "--camera", "nope"]) == 1
    assert "camera: No camera is called “nope”" in capsys.readouterr().err


def test_a_watched_file_is_never_read_early_or_skipped_for_good(token, live_server, tmp_path):
    def watcher():
        connection = sending.Depot(live_server.url, token)
        return Watcher(connection, tmp_path / "in", tmp_path / "state", {"camera": "car-roof"}, settle=3, quiet=60)

    def names(watching, *times):
        for time in times:
            watching.look(time)
        return sorted(Capture.objects.values_list("name", flat=True))

    folder = tmp_path / "in" / "G1"
    write(folder, {"1.jpg": jpeg(1), "2.jpg": jpeg(2)[:-200], "3.jpg": jpeg(3)[:-200]})
    first = watcher()
    with (folder / "4.jpg").open("wb", buffering=0) as held:
        held.write(jpeg(4))
        assert names(first, 0, 2) == []
        assert names(first, 3, 200) == ["G1/1.jpg"]
    write(folder, {"2.jpg": jpeg(2)})
    restarted = watcher()
    assert names(restarted, 0, 3, 100) == ["G1/1.jpg", "G1/2.jpg", "G1/4.jpg"]
    assert not Batch.objects.get().completed_at
    assert "G1/3.jpg" in names(restarted, BROKEN_AFTER, 700)
    assert Batch.objects.get().completed_at

    write(folder, {"5.jpg": jpeg(5)})
    names(restarted, 800, 803, 900)
    assert Batch.objects.get().captures.count() == 5
    write(folder, {"1.jpg": jpeg(6)})
    names(restarted, 1000, 1003)
    assert [batch.captures.count() for batch in Batch.objects.order_by("pk")] == [5, 1]
