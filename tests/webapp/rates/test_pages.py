from django.db import connection
from django.test.utils import CaptureQueriesContext

from tests import depot, reviewed
from webapp.rates.counting import catch_up
from webapp.rates.evidence import Shown
from webapp.triage.verdicts import report_miss


def a_batch(camera):
    reviewed.audit_everything(camera)
    real, false, _unreviewed, missed, _clean = captures = reviewed.inspected(camera, 0.9, 0.8, 0.7, 0.4, 0.2)
    reviewed.confirm(real)
    reviewed.dismiss(false)
    reviewed.answer_audits(faulty=[missed])
    return captures


def test_each_number_opens_its_own_pictures(viewer):
    camera = depot.camera()
    real, false, unreviewed, missed, clean = a_batch(camera)
    dark = depot.inspected(real.batch, camera, reason="too_dark")
    report_miss(dark, depot.user(), "foreign object", depot.BOX, "field")
    expected = {
        "missed": [missed],
        "caught": [real],
        "false": [false],
        "doubtful": [unreviewed],
        "audited": [clean, missed],
        "known": [dark],
        "alarms": [unreviewed, false, real],
        "dismissed": [false],
        "slowest": [false, real],
        "not_inspected": [dark],
    }
    for shown in Shown.values:
        found = viewer.get(f"/api/v1/scenarios/{camera.scenario_id}/rates/pictures/?show={shown}").json()
        assert [tile["capture"] for tile in found["results"]] == [capture.pk for capture in expected[shown]], shown


def test_versions_and_scenarios_are_counted_apart(viewer):
    camera = depot.camera()
    a_batch(camera)
    second = depot.taught(camera)
    reviewed.inspected(camera, 0.9)
    found = viewer.get(f"/api/v1/scenarios/{camera.scenario_id}/rates/").json()
    assert [each["figures"]["alarms"] for each in (found, *found["versions"])] == [4, 1, 3]
    assert found["versions"][0]["version"] == second.pk
    assert sum(step["figures"]["captures"] for step in found["trend"]) == 6
    bottom, side = viewer.get("/api/v1/rates/").json()[:2]
    assert (bottom["figures"]["captures"], side["figures"]["estimate"]["miss_rate"]["known"]) == (6, False)


def test_pages_take_no_more_queries_for_more_batches(viewer):
    camera = depot.camera()
    pk, counts = camera.scenario_id, []
    for _ in range(2):
        a_batch(camera)
        catch_up()
        with CaptureQueriesContext(connection) as queries:
            for url in ("/rates/", f"/rates/{pk}/", f"/rates/{pk}/pictures/", f"/scenarios/{pk}/threshold/"):
                assert viewer.get(url).status_code == 200
        counts.append(len(queries))
    assert counts[0] == counts[1]


def test_a_bad_period_is_named(viewer):
    for query in ("first=2027-02-01&last=2027-01-01", "first=0001-01-01", "last=9999-12-31", "version=%00"):
        assert viewer.get(f"/rates/{depot.camera().scenario_id}/?{query}").status_code == 400
    assert "ends before it starts" in viewer.get("/api/v1/rates/?first=2027-02-01&last=2027-01-01").json()["detail"]
