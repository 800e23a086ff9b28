import pytest

from tests import alarms, depot, reviewed
from webapp.trail.models import Entry
from webapp.triage.models import Alarm


@pytest.fixture
def version():
    return depot.taught(depot.camera())


def post(client, url, **body):
    return client.post(f"/api/v1/{url}/", body, content_type="application/json")


def change(client, version, value, **body):
    return post(client, f"models/{version.pk}/thresholds", **{"value": value, "reason": "Wet season"} | body)


def test_a_change_is_versioned_and_can_be_reverted(supervisor, version):
    calibrated = version.threshold_id
    assert change(supervisor, version, 0.7, per_label={"foreign object": 0.6}).status_code == 201
    assert alarms.fresh(version).rule.for_label("foreign object") == 0.6
    assert post(supervisor, f"thresholds/{calibrated}/revert", reason="Dry again").status_code == 201
    history = supervisor.get(f"/api/v1/models/{version.pk}/thresholds/").json()["results"]
    assert [(each["value"], each["reason"]) for each in history] == [
        (0.5, "Dry again"),
        (0.7, "Wet season"),
        (0.5, "Calibrated"),
    ]
    assert Entry.objects.latest("pk").details["before"] == "0.7, foreign object 0.6"


def test_a_bad_change_is_refused(supervisor, inspector, version):
    for value, more in [
        (0.09, {}),
        (50, {}),
        ("nan", {}),
        (0.6, {"reason": " "}),
        (0.6, {"per_label": {"rust": 0.6}}),
        (0.6, {"per_label": {"foreign object": 0.01}}),
    ]:
        assert change(supervisor, version, value, **more).status_code == 400
    assert change(supervisor, version, 0.5).status_code == 409
    assert change(supervisor, version, 0.6, replaces=version.threshold_id + 1).status_code == 409
    assert change(inspector, version, 0.6).status_code == 403
    assert version.thresholds.count() == 1


def test_raising_closes_no_alarm_and_reaches_no_other_model(supervisor, version):
    side = depot.taught(depot.camera("bogie-side-left"))
    reviewed.inspected(depot.camera(), 0.6)
    change(supervisor, version, 0.8)
    reviewed.inspected(depot.camera(), 0.6)
    assert list(Alarm.objects.values_list("state", flat=True)) == ["open"]
    assert alarms.fresh(side).rule.value == 0.5
    depot.taught(depot.camera())
    assert reviewed.inspected(depot.camera(), 0.6)[0].alarms.count() == 1


def test_lowering_offers_alarms_on_recent_batches_and_reopens_them(supervisor, version):
    reviewed.inspected(depot.camera(), 0.4, taken_at=depot.days_ago(3))
    recent = reviewed.inspected(depot.camera(), 0.4, 0.2, state="released")[0]
    change(supervisor, version, 0.3)
    assert not Alarm.objects.exists()
    offer = supervisor.get(f"/api/v1/models/{version.pk}/backlog/?days=1").json()
    assert offer == {"days": 1, "findings": 1, "batches": 1, "released": 1}
    assert [post(supervisor, f"models/{version.pk}/backlog", days=1).json()["alarms"] for _ in range(2)] == [1, 0]
    assert (Alarm.objects.get().capture, alarms.fresh(recent.batch).state) == (recent, "open")


def test_the_page_works_before_any_model_or_batch(viewer):
    camera = depot.camera()
    assert "No model yet" in viewer.get(f"/scenarios/{camera.scenario_id}/threshold/").text
    depot.taught(camera)
    assert "held out in teaching" in viewer.get(f"/scenarios/{camera.scenario_id}/threshold/").text
