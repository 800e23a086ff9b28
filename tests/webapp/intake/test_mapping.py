"""Where files land, by the form, a pattern or a manifest."""

from datetime import UTC, datetime

import numpy as np
import pytest
from django.utils import timezone

from inspection.frames import Frame
from inspection.video import write_video
from tests import depot
from tests.sending import add, by_name, consist, pictures, post, upload, zipped
from webapp.captures.models import Batch
from webapp.fleet.models import Car
from webapp.intake.models import Pattern
from webapp.signoff.coverage import coverage_of

LEFT, RIGHT, TROUGH = "bogie-side-left", "bogie-side-right", "trough"
ON_CAR = ("car__number", "end", "side", "shot")


def numbered(*numbers):
    return pictures(*(f"f{number}.jpg" for number in numbers))


def test_a_reversed_car_maps_to_the_same_end_side_and_shot(inspector):
    depot.camera(LEFT, pictures_per_car=4), depot.camera(RIGHT, pictures_per_car=4)
    forward = by_name(upload(inspector, numbered(1, 2, 3, 4), camera=LEFT, cars="0101"), *ON_CAR)
    turned = by_name(upload(inspector, numbered(5, 6, 7, 8), camera=RIGHT, cars="01-01*"), *ON_CAR)
    assert forward["f1.jpg"] == turned["f8.jpg"] == ("0101", "A", "left", 0)
    assert forward["f3.jpg"] == turned["f6.jpg"] == ("0101", "B", "left", 2)


def test_a_dropped_frame_does_not_shift_the_cars_behind_it(inspector):
    depot.camera(LEFT, pictures_per_car=2)
    batch = upload(inspector, numbered(7, 8, 10, 11, 12), camera=LEFT, cars="A1, A2, A3")
    assert list(dict(sorted(by_name(batch, "car__number", "shot").items())).items())[:2] == [
        ("f10.jpg", ("A2", 1)),
        ("f11.jpg", ("A3", 0)),
    ]


def test_pictures_that_do_not_divide_between_the_cars_get_no_car_but_are_inspected(inspector):
    batch = upload(inspector, numbered(1, 2, 3), camera=LEFT, cars="A1, A2")
    assert set(by_name(batch, "car", "status", "problem").values()) == {
        (None, "waiting", "3 files from this camera do not divide between 2 cars.")
    }


@pytest.mark.parametrize(
    ("terms", "first", "last", "stretch"),
    [
        ({"spacing": "2,5"}, (1000, 1002.5), (1010, 1012.5), (1000, 1012.5)),
        ({"spacing": "-2.5"}, (1000, 997.5), (990, 987.5), (1000, 987.5)),
        ({"spacing": "2.5", "end": "K0+900"}, (1000, 997.5), (990, 987.5), (1000, 900)),
    ],
)
def test_a_run_is_laid_out_from_its_start_and_leaves_a_gap_for_a_dropped_frame(inspector, terms, first, last, stretch):
    depot.track()
    batch = upload(inspector, numbered(8, 9, 10, 12), camera=TROUGH, track="north line/up", start="K1+000", **terms)
    places = by_name(batch, "start_m", "end_m")
    assert (batch.kind, places["f8.jpg"], places["f12.jpg"], (batch.start_m, batch.end_m)) == (
        "run",
        first,
        last,
        stretch,
    )


def test_a_picture_covers_only_what_its_cameras_scale_says(inspector):
    depot.track(), depot.camera(TROUGH, metres_per_pixel=0.025)
    batch = upload(inspector, numbered(1), camera=TROUGH, track="Up", start="1 km", spacing=5)
    assert by_name(batch, "start_m", "end_m") == {"f1.jpg": (1000, 1001.2)}


def test_a_saved_pattern_reads_folders_and_names(inspector):
    Pattern.objects.create(name="Wayside", template=r"{train}\{camera}-{car}_{shot}_{date}_{time}.jpg")
    files = pictures("x/G7/bogie-side-left-0101_2_20261231_143005.jpg", "x/G7/stray.jpg")
    batch = upload(inspector, files, pattern="wayside")
    good, stray = batch.captures.order_by("name")
    assert (good.camera.name, good.car.number, good.shot, batch.train.number) == (LEFT, "0101", 1, "G7")
    assert good.taken_at == batch.taken_at == timezone.make_aware(datetime(2026, 12, 31, 14, 30, 5))
    assert (stray.reason, stray.problem) == ("unmatched", "Its name does not fit the pattern.")


def test_folders_named_for_cameras_put_several_scenarios_in_one_batch(inspector):
    batch = upload(inspector, pictures("Bogie_Bottom/1.jpg", "car-roof/1.jpg", "car-side-left_1.jpg"), cars="0101")
    assert sorted(by_name(batch, "camera__name").values()) == ["bogie-bottom", "car-roof", "car-side-left"]


MANIFEST = """\ufeff过车记录;;;;
;;;;
时间;文件名;车号;相机;朝向
31.12.2026 14:30:06;D:\\过车\\left\\2.JPG;01 02;Bogie-Side-Left;反向
31.12.2026 14:30:05;D:\\过车\\left\\1.jpg;0101;bogie-side-left;正向
31.12.2026 14:30:07;D:\\过车\\roof\\1.jpg;21 81 2471 217-3;car-roof;
"""


def test_a_manifest_in_a_zip_places_files_and_keeps_what_does_not_match(inspector, settings):
    settings.TIME_ZONE = "Asia/Shanghai"
    files = pictures("left/1.jpg", "left/2.jpg", "roof/one.jpg") | {"清单.csv": MANIFEST}
    batch = upload(inspector, {"pass.zip": zipped(files)})
    assert by_name(batch, "car__key", "side", "reason") == {
        "pass/left/1.jpg": ("0101", "left", "no_model"),
        "pass/left/2.jpg": ("0102", "right", "no_model"),
        "pass/roof/one.jpg": (None, "", "unmatched"),
    }
    assert consist(batch) == ["0101", "01 02*", "21 81 2471 217-3"]
    assert batch.taken_at == datetime(2026, 12, 31, 6, 30, 5, tzinfo=UTC)
    assert list(batch.awaited.values_list("name", "row")) == [("roof/1.jpg", 6)]

    stray = batch.captures.get(reason="unmatched")
    inspector.post(f"/batches/{batch.pk}/files/pair/", {"capture": stray.pk, "path": "roof/1.jpg"})
    stray.refresh_from_db()
    assert (stray.camera.name, stray.car.key, stray.status, stray.problem) == (
        "car-roof",
        "218124712173",
        "waiting",
        "",
    )
    assert not batch.awaited.exists()


def test_the_manifest_may_come_before_or_after_its_files(inspector):
    sheet = {"m.csv": "file,car,camera\na/1.jpg,A1,car-roof\nb/1,A2,car-roof\n"}
    for seed, order in enumerate([1, -1]):
        batch = upload(inspector)
        for files in [sheet, pictures("up/a/1.jpg", "up/b/1.jpg", seed=seed)][::order]:
            add(inspector, batch, files)
        assert by_name(batch, "car__number", "status") == {
            "up/a/1.jpg": ("A1", "waiting"),
            "up/b/1.jpg": ("A2", "waiting"),
        }


@pytest.mark.parametrize(
    ("rows", "problem"),
    [("1.jpg,A1", "fits several files"), ("a/1.jpg,A1\na/1.jpg,A2", "disagree"), ("c/1.jpg,A1", "not in the manifest")],
)
def test_a_doubtful_row_gives_no_file_a_car(inspector, rows, problem):
    batch = upload(inspector, pictures("a/1.jpg", "b/1.jpg") | {"m.csv": f"file,car\n{rows}"}, camera=LEFT)
    assert set(by_name(batch, "car").values()) == {None}
    assert problem in by_name(batch, "problem")["a/1.jpg"]


def test_an_unreadable_manifest_is_kept_and_read_again_with_its_encoding_and_date_order(inspector):
    sheet = "文件,车号,时间\n1.jpg,0101,01/02/2026 08:00".encode("gbk")
    batch = upload(inspector, pictures("1.jpg") | {"m.csv": sheet}, camera=LEFT)
    assert "State its encoding" in batch.sheets.get().problem
    assert "date order" in post(inspector, f"{batch.pk}/remap/", encoding="gbk").json()["problems"][0]
    assert post(inspector, f"{batch.pk}/remap/", date_order="dmy").json()["problems"] == []
    capture = batch.captures.get()
    assert (capture.car.number, timezone.localdate(capture.taken_at).month) == ("0101", 2)


@pytest.mark.parametrize(
    ("sheet", "metres"),
    [
        ("file;Start (km)\n1.jpg;1,2345", 1234.5),
        ("file,m\n1.jpg,１２３４．５", 1234.5),
        ("file;km\n1.jpg;1,234", 1234),
        ('file,start_m\n1.jpg,"1,234.5"', 1234.5),
        ("file,里程\n1.jpg,K1+234.5", 1234.5),
        ("file,km,m\n1.jpg,1,234.5", 1234.5),
        ("file,miles,chains\n1.jpg,1,20", 2011.68),
        ("file,place\n1.jpg,K5+050 (2)", 5150),
    ],
)
def test_places_are_read_as_their_columns_say(inspector, sheet, metres):
    depot.track().line.breaks.create(at_m=5100, chainage=5000)
    batch = upload(inspector, pictures("1.jpg") | {"m.csv": sheet}, camera=TROUGH, track="Up")
    assert by_name(batch, "start_m", "problem") == {"1.jpg": (pytest.approx(metres), "")}


@pytest.mark.parametrize(
    ("place", "problem"), [("K5+050", "more than one place"), ("1234", "no unit"), ("K99+000", "not on")]
)
def test_a_place_in_doubt_is_named_and_not_guessed(inspector, place, problem):
    depot.track().line.breaks.create(at_m=5100, chainage=5000)
    capture = upload(
        inspector, pictures("1.jpg") | {"m.csv": f"file,place\n1.jpg,{place}"}, camera=TROUGH, track="Up"
    ).captures.get()
    assert capture.start_m is None and problem in capture.problem


def test_a_manifest_can_name_the_track_and_run_down_the_line(inspector):
    track = depot.track()
    rows = "".join(f"{n}.jpg,North line,Up,{metres}\n" for n, metres in enumerate([110, 108, 106, 100]))
    batch = upload(
        inspector, pictures("0.jpg", "1.jpg", "2.jpg", "3.jpg") | {"m.csv": f"file,line,track,m\n{rows}"}, camera=TROUGH
    )
    assert (batch.kind, batch.track, by_name(batch, "start_m", "end_m")["2.jpg"]) == ("run", track, (106, 104))


def test_an_odometer_file_places_a_video(inspector, tmp_path):
    depot.track()
    write_video((Frame(np.full((48, 64, 3), n, np.uint8), (64, 48), time=n / 2) for n in range(8)), tmp_path / "v.mp4")
    files = {"roof.mp4": (tmp_path / "v.mp4").read_bytes(), "roof.csv": "time (s),distance (m)\n0,500\n2,510\n4,550\n"}
    capture = upload(inspector, files, camera="pantograph", track="Up", start="K2+000").captures.get()
    assert (capture.along((0, 0, 1, 1), 3), capture.problem) == ((2030, 2030), "")


def test_the_preview_shows_the_mapping_and_keeps_nothing(inspector):
    sheet = {"m.csv": "file,car,facing\n1.jpg,A1,reversed\n3.jpg,A2,\n"}
    shown = post(inspector, "preview/", sheet, listing=["1.jpg", "2.jpg"], camera=LEFT, train="G1").json()
    assert (shown["files"], shown["placed"], shown["cars"]) == (2, 1, ["A1*", "A2"])
    assert shown["sample"][0] == {"name": "1.jpg", "camera": LEFT, "car": "A1", "place": "Right", "time": ""}
    assert [trouble["examples"] for trouble in shown["troubles"]] == [["3.jpg (row 3)"], ["2.jpg"]]
    assert not Batch.objects.exists() and not Car.objects.exists()


def test_times_order_the_shots_and_name_the_batch(inspector):
    sheet = {"m.csv": "file,train,car,time\na.jpg,G7,A1,2026-03-01 08:01\nb.jpg,G7,A1,2026-03-01 08:00\n"}
    batch = upload(inspector, pictures("a.jpg", "b.jpg") | sheet, camera=LEFT)
    assert (by_name(batch, "shot"), batch.name) == ({"b.jpg": 0, "a.jpg": 1}, "G7 · 2026-03-01 08:00")


def test_spot_checks_do_not_cover_the_line_between_them(inspector):
    depot.track()
    batch = upload(inspector, numbered(1, 2) | {"m.csv": "file,km\nf1,1\nf2,2\n"}, camera=TROUGH, track="Up")
    assert coverage_of(batch).missing_metres == pytest.approx(1000, abs=0.1)
