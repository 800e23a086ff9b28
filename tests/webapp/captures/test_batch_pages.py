import re

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from inspection.arcing import HEAD_LOST
from tests import depot
from webapp.captures import grid
from webapp.captures.models import Original
from webapp.captures.runs import arcs_of, bad_stretches
from webapp.inspections.models import Inspection
from webapp.signoff.signing import sign_off


def mixed_batch(batch=None):
    batch, camera = batch or depot.batch(cars=["0101"], train="G1"), depot.camera()
    depot.inspected(batch, camera, depot.finding(), car=depot.car())
    depot.inspected(batch, camera, reason="too_dark", name=f"<b>{batch.captures.count()}.jpg")
    depot.capture(batch, camera)
    return batch


def test_progress_tells_the_fates_apart(viewer):
    batch = mixed_batch()
    progress = viewer.get(f"/api/v1/batches/{batch.pk}/").json()["progress"]
    assert [progress[key] for key in ("inspected", "not_inspected", "waiting", "open_alarms")] == [1, 1, 1, 1]
    assert progress["reasons"] == {"too_dark": 1}
    page = viewer.get(batch.get_absolute_url()).text
    assert "1 · Too dark" in page and "&lt;b&gt;1.jpg" in page and "Triage 1 alarm" in page
    assert [row["reason"] for row in viewer.get("/api/v1/captures/?status=not_inspected").json()["results"]] == [
        "too_dark"
    ]


def test_query_counts_do_not_grow_with_rows(inspector):
    batch = mixed_batch()
    urls = ["/batches/", "/captures/", "/api/v1/batches/", "/api/v1/captures/", f"/api/v1/batches/{batch.pk}/"]
    urls += [f"/batches/{batch.pk}/{tab}" for tab in ("", "consist/", "files/")]

    def counts():
        inspector.get("/batches/")  # sums up what has changed
        for url in urls:
            with CaptureQueriesContext(connection) as queries:
                assert inspector.get(url).status_code == 200
            yield url, len(queries)

    before = dict(counts())
    mixed_batch(batch), mixed_batch()
    assert dict(counts()) == before


def test_the_grid_pages_both_ways(viewer, monkeypatch):
    monkeypatch.setattr(grid, "SIZE", 2)
    batch = depot.batch()
    ids = [depot.capture(batch, depot.camera()).pk for _ in range(5)]

    def shown(query):
        return [int(pk) for pk in re.findall(r'id="capture-(\d+)"', viewer.get(f"/captures/?{query}").text)]

    assert shown("") == ids[:2:-1]
    assert shown(f"batch={batch.pk}&onward={ids[1]}") == shown(f"batch={batch.pk}&back={ids[4]}") == ids[2:4]
    assert shown("until=2001-01-01") == []


def test_inspecting_again_takes_the_uninspected_and_spares_a_released_batch(inspector):
    batch = mixed_batch()
    url = f"/api/v1/batches/{batch.pk}/inspect-again/"
    assert inspector.post(url).json()["queued"] == 1
    sign_off(batch, depot.user(), "released", "Checked on foot")
    assert inspector.post(url, {"everything": True}).status_code == 409


def test_an_inspector_takes_a_batch_and_a_viewer_cannot(inspector, viewer):
    url, said = f"/api/v1/batches/{depot.batch().pk}/", {"owner": "inspector", "urgent": True}
    assert viewer.patch(url, said, "application/json").status_code == 403
    assert (
        inspector.patch(url, said | {"state": "released"}, "application/json").json().items()
        >= (said | {"state": "open"}).items()
    )


def test_a_runs_arcs_leave_out_dismissed_ones_and_a_lost_head(viewer):
    batch = depot.batch(track=depot.track())
    for label, state, end in [("arcing", "open", 0.5), ("arcing", "dismissed", 3), (HEAD_LOST, "open", 4)]:
        capture = depot.inspected(batch, depot.camera("pantograph"), depot.finding(label="arcing"))
        capture.alarms.update(label=label, state=state, start_s=0, end_s=end)
    Original.objects.filter(pk=capture.original_id).update(duration=12, frame_rate=25)
    Inspection.objects.filter(capture=capture).update(seconds_inspected=10)
    assert (arcs_of(batch).count, arcs_of(batch).rate) == (1, 0.05)
    assert "5.00 %" in viewer.get(batch.get_absolute_url()).text


def test_fasteners_in_a_row_are_one_stretch(viewer):
    batch, camera = depot.batch(track=depot.track()), depot.camera("fasteners-slab", metres_per_pixel=0.00125)
    for start in (10, 10.6, 11.2, 50, 80, 80.6):
        depot.inspected(batch, camera, depot.finding(label="missing"), start_m=start, end_m=start + 0.6)
    assert [(run.fasteners, run.start_m) for run in bad_stretches(batch)] == [
        (3, pytest.approx(10.125)),
        (2, pytest.approx(80.125)),
    ]
    assert "3 faulty fasteners in a row" in viewer.get(batch.get_absolute_url()).text
