import pytest
from django.urls import reverse

from inspection.findings import Reason
from tests import alarms, depot
from webapp.maps.bands import MOST_BANDS, Paint, bands
from webapp.maps.line_api import BandSerializer
from webapp.signoff.states import State

CAMERA = "fasteners-slab"


def run(start, end, days=0):
    return depot.batch(track=depot.track(), start_m=start, end_m=end, taken_at=depot.days_ago(days))


def get(client, **query):
    return client.get(reverse("api:line-map", args=[depot.track().line_id]), query)


def lane(answer):
    return next(each for each in answer.json()["lanes"] if each["task"] == "fastener")


def fates(answer):
    return [(round(band["start_m"]), round(band["end_m"]), band["fate"]) for band in lane(answer)["bands"]]


def test_the_latest_run_over_each_stretch_speaks_for_it(viewer):
    old, new = run(0, 300, days=9), run(200, 100)
    depot.inspected(old, depot.camera(CAMERA), start_m=0, end_m=300)
    dark = depot.inspected(new, depot.camera(CAMERA), start_m=200, end_m=150, reason=Reason.TOO_DARK)
    answer = get(viewer, end=400)
    assert fates(answer) == [
        (0, 100, "inspected"),
        (100, 150, "missing"),
        (150, 200, "too_dark"),
        (200, 300, "inspected"),
        (300, 400, "never_run"),
    ]
    assert fates(get(viewer, end=300, run=old.pk)) == [(0, 300, "inspected")]
    assert viewer.get(lane(answer)["bands"][2]["url"] + "&task=fastener&at=170").url == dark.get_absolute_url()


def test_the_map_follows_a_change_to_what_a_run_should_cover(viewer):
    batch, other = run(0, 100), depot.camera("fasteners-ballast")
    depot.inspected(batch, depot.camera(CAMERA), start_m=0, end_m=100)
    assert fates(get(viewer, end=200)) == [(0, 100, "inspected"), (100, 200, "never_run")]
    batch.end_m = 200
    batch.save()
    assert fates(get(viewer, end=200)) == [(0, 100, "inspected"), (100, 200, "missing")]
    batch.cameras.add(other)
    assert fates(get(viewer, end=200)) == [(0, 200, "missing")]
    batch.cameras.remove(other)
    answer = get(viewer, end=200)
    assert fates(answer)[0] == (0, 100, "inspected")
    assert list(lane(answer)["bands"][0]) == list(BandSerializer().fields)


def test_a_short_gap_survives_zooming_out():
    good, bad = Paint(State.CLEAR, "inspected"), Paint(State.NOT_INSPECTED, "blurred")
    gaps = [*range(0, 2000, 2), 700_000]
    shown = bands([*((at, at + 1, bad) for at in gaps), (0, 1e6, good)], 0, 1e6)
    assert len(shown) <= MOST_BANDS
    assert all(any(b.start_m <= at + 0.5 <= b.end_m and b.fate == "blurred" for b in shown) for at in gaps)


def test_marks_gather_when_zoomed_out_and_open_singly_when_zoomed_in(viewer):
    batch = run(100, 102.4)
    alarms.on_track(batch, CAMERA, 100, ("missing", 100.2, 100.4), ("broken", 102, 102.2))
    first, second = batch.alarms.order_by("start_m")
    defect = alarms.confirmed(first)
    assert [(m["defects"], m["alarms"], m["url"]) for m in lane(get(viewer))["marks"]] == [(1, 1, "")]
    close = lane(get(viewer, start=100, end=102.4))
    assert [mark["url"] for mark in close["marks"]] == [defect.get_absolute_url(), second.get_absolute_url()]
    assert [band["state"] for band in close["bands"]] == ["clear", "faulty", "clear", "alarm", "clear"]
    assert [picture["id"] for picture in close["pictures"]] == [first.capture_id]


def test_kilometres_are_counted_from_post_to_post(viewer):
    depot.track().line.breaks.create(at_m=500, chainage=800)
    for at in (600, 710, 1600):
        alarms.on_track(run(at, at + 2.4), CAMERA, at, ("missing", at + 1, at + 1.2))
    counted = [(row["name"], row["start_m"], row["alarms"]) for row in get(viewer).json()["kilometres"]]
    assert counted == [("K0+800", 500, 1), ("K1+000", 700, 2)]


def test_two_runs_in_opposite_directions_are_compared(viewer):
    up, down = run(0, 40, days=7), run(40, 0)
    for at in (0, 10, 20):
        alarms.on_track(up, CAMERA, at, ("missing", at + 1, at + 1.2))
    alarms.on_track(down, CAMERA, 0, ("missing", 1.3, 1.5), down=True)
    alarms.on_track(down, CAMERA, 10, down=True)
    alarms.on_track(down, CAMERA, 30, ("broken", 31, 31.2), down=True)
    for one, other in ((up, down), (down, up)):
        changes = get(viewer, run=one.pk, against=other.pk).json()["changes"]
        assert [each["kind"] for each in changes] == ["still", "gone", "unchecked", "new"]
    elsewhere = depot.batch(track=depot.track(name="Down"))
    assert get(viewer, run=up.pk, against=elsewhere.pk).status_code == 409


def test_faults_with_no_place_are_announced(viewer):
    depot.inspected(run(0, 10), depot.camera(CAMERA), depot.finding(label="missing"))
    assert "are not on the map" in viewer.get(depot.track().line.get_absolute_url()).text


@pytest.mark.parametrize("query", [{"start": "nan"}, {"end": "1e300"}, {"run": "9" * 30}, {"track": "x"}])
def test_a_bad_window_is_refused(viewer, query):
    assert get(viewer, **query).status_code in (400, 404)
