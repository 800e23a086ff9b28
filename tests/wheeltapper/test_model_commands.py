import contextlib
import io
import json

import pytest
from PIL import Image

from inspection.frames import Frame
from inspection.geometry import overlap
from inspection.scenes import bogie
from inspection.scenes.export import write_scene
from inspection.video import write_video
from wheeltapper.cli import main


def run(*arguments):
    with contextlib.redirect_stdout(io.StringIO()) as out, contextlib.redirect_stderr(io.StringIO()) as errors:
        status = main(list(map(str, arguments)))
    return status, out.getvalue(), errors.getvalue()


@pytest.fixture(scope="module")
def depot(tmp_path_factory):
    folder = tmp_path_factory.mktemp("commands")
    for car in range(12):
        write_scene(bogie.render("side", car, car), folder / f"data/train/{car}.jpg")
    write_scene(bogie.render("side", 20, 0, bogie.FAULTS[0]), folder / "data/train/marked.jpg")
    write_scene(bogie.render("side", 100, 0), folder / "data/test/clean.jpg")
    write_scene(bogie.render("side", 101, 1, bogie.FAULTS[0]), folder / "data/test/车 2/faulty.JPG")
    (folder / "data/test/empty.jpg").touch()
    (folder / "data/test/Thumbs.db").write_text("litter")
    status, out, _ = run(
        "train", "bogie", folder / "data", "--out", folder / "new/model", "--steps", 40, "--option", "size=256"
    )
    assert status == 0
    (folder / "taught.txt").write_text(out)
    return folder


def test_train_prints_what_it_read_and_how_sure_the_threshold_is(depot):
    out = (depot / "taught.txt").read_text()
    assert "12 normal, 1 faulty" in out
    assert "foreign object  fault" in out
    assert "there were 12 and it takes 49" in out
    assert "Taught on 13 pictures in" in out


def test_inspect_prints_one_json_line_a_picture_and_draws_on_request(depot):
    status, out, errors = run("inspect", depot / "new/model", depot / "data/test", "--json", "--annotate", depot / "a")
    clean, empty, faulty = map(json.loads, out.splitlines())
    assert status == 0
    assert "frames/s" in errors
    assert (clean["status"], clean["reason"], clean["alarm"]) == ("inspected", None, False)
    assert empty == {
        "file": str(depot / "data/test/empty.jpg"),
        "status": "not_inspected",
        "reason": "empty",
        "score": None,
        "alarm": False,
        "findings": [],
    }
    top = faulty["findings"][0]
    assert faulty["alarm"] and top["alarm"] and faulty["score"] == top["score"]
    assert overlap(top["box"], bogie.render("side", 101, 1, bogie.FAULTS[0]).regions[0].box) > 0.5
    assert Image.open(depot / "a/车 2/faulty.JPG.findings.jpg").size == (1400, 1024)


def test_inspect_gives_a_video_its_alarms_and_the_share_inspected(depot):
    scenes = [bogie.render("side", 101, 1, fault) for fault in (None, bogie.FAULTS[0], None)]
    write_video((Frame(scene.pixels, bogie.SIZE, n / 10) for n, scene in enumerate(scenes)), depot / "pass.mp4")
    _, out, _ = run("inspect", depot / "new/model", depot / "pass.mp4", depot / "data/test/empty.jpg")
    assert "frames inspected: 3 of 3" in out
    assert "at 0.10 s" in out
    assert "NOT INSPECTED" in out


def test_evaluate_reads_only_the_test_split(depot):
    metrics = json.loads(run("evaluate", depot / "new/model", depot / "data", "--json")[1])
    assert (metrics["pictures"], metrics["auroc"], metrics["misses"]["count"]) == (3, 1.0, 0)
    assert "0 of 1 = 0.0%" in run("evaluate", depot / "new/model", depot / "data")[1]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("inspect new/model nowhere", "nowhere does not exist"),
        ("inspect new/model new", "holds no pictures"),
        ("inspect taught.txt data", "not a model file"),
        ("inspect new/model data --reference data/test/clean.jpg", "is for exterior models"),
        ("train bogie data --out data", "is a folder"),
        ("train bogie data --out data/train/0.jpg", "is not a model"),
        ("train bogie data --out other --normal drit", "no such class"),
    ],
)
def test_mistakes_are_named(depot, monkeypatch, arguments, message):
    monkeypatch.chdir(depot)
    status, _, errors = run(*arguments.split())
    assert status == 1
    assert message in errors
