import pytest
from django.core.files.storage import default_storage

from tests import depot
from webapp.captures.models import Batch, Original
from webapp.defects.models import Defect, Severity
from webapp.operations import retention, stocktake
from webapp.triage.models import Decision, Verdict


def released(**fields):
    return depot.batch(state=Batch.State.RELEASED, **fields)


def a_year_passes():
    then = depot.days_ago(365)
    Batch.objects.update(created_at=then)
    Original.objects.update(stored_at=then)


def kept(capture):
    capture.original.refresh_from_db()
    exists = default_storage.exists(capture.original.file_name)
    assert exists == (capture.original.removed_at is None)
    return exists


def defect_on(capture, **fields):
    scenario = capture.camera.scenario
    return Defect.objects.create(scenario=scenario, capture=capture, severity=Severity.STOP, box=[0, 0, 9, 9], **fields)


def test_nothing_is_removed_by_default():
    capture = depot.inspected(released(), depot.camera())
    a_year_passes()
    assert retention.remove_some() == 0 and kept(capture)


def test_only_old_uneventful_files_of_released_batches_go():
    camera, batch = depot.camera(), released()
    uneventful = depot.inspected(batch, camera, depot.finding(0.2), car=depot.car("1"))
    staying = {
        "alarmed": depot.inspected(batch, camera, depot.finding(0.9)),
        "reference": depot.inspected(batch, camera),
        "defect": depot.inspected(batch, camera, car=depot.car("2")),
        "another pass of the defect's car": depot.inspected(released(), camera, car=depot.car("2")),
        "in review": depot.inspected(depot.batch(), camera),
        "held": depot.inspected(depot.batch(state=Batch.State.HELD), camera),
        "teaching": depot.inspected(released(kind=Batch.Kind.TEACHING), camera),
        "waiting": depot.capture(batch, None),
        "same bytes as a recent capture": depot.inspected(batch, camera),
    }
    Verdict.objects.create(capture=staying["reference"], decision=Decision.CLEAN, by=depot.user())
    defect_on(staying["defect"])
    Batch.objects.filter(pk=batch.pk).update(state=Batch.State.RELEASED)  # the alarm reopened it
    a_year_passes()
    depot.inspected(released(), camera, original=staying["same bytes as a recent capture"].original)
    staying["recent"] = depot.inspected(released(), camera)
    retention.set_days(30, depot.user())

    assert retention.remove_some() == 1
    assert not kept(uneventful) and uneventful.inspection.findings.count() == 1
    assert [why for why, capture in staying.items() if not kept(capture)] == []
    assert uneventful.original.file_name not in stocktake.needed_files()


@pytest.mark.parametrize(("start", "end", "stays"), [(99, 101, True), (101, 99, True), (200, 202, False)])
def test_other_runs_over_a_track_defect_stay(start, end, stays):
    camera, track = depot.camera(), depot.track()
    defect_on(depot.inspected(released(track=track), camera), start_m=100, end_m=100.2)
    other = depot.inspected(released(track=track), camera, start_m=start, end_m=end)
    a_year_passes()
    retention.set_days(30, depot.user())
    retention.remove_some()
    assert kept(other) == stays


def test_a_period_takes_effect_only_once_its_cost_is_confirmed(supervisor):
    depot.inspected(released(), depot.camera())
    a_year_passes()

    assert "This removes 1 file (" in supervisor.post("/storage/", {"days": 90}).text
    supervisor.post("/storage/", {"days": 9, "confirmed": 90})
    supervisor.post("/storage/", {"days": 0, "confirmed": 0})
    assert retention.days_kept() is None
    supervisor.post("/storage/", {"days": 90, "confirmed": 90})
    assert supervisor.get("/api/v1/retention/").json() == {"days": 90}
    supervisor.put("/api/v1/retention/", {"days": None}, "application/json")
    assert retention.days_kept() is None
