import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from tests import depot
from tests.alarms import fresh
from webapp.jobs.models import Job
from webapp.refusals import Refused
from webapp.scenarios.models import ModelVersion, Scenario
from webapp.scenarios.versions import activate
from webapp.teaching.runs import compare, promote
from webapp.triage.verdicts import judge


def test_a_candidate_that_loses_a_defect_needs_a_reason_and_rolling_back_needs_none():
    camera, by = depot.camera(), depot.user()
    candidate, active = depot.taught(camera, threshold=0.8), depot.taught(camera, threshold=0.5)
    activate(active, by)
    fault = judge(depot.inspected(depot.batch(), camera, depot.finding()).alarms.get(), by, "confirmed")
    compare(candidate)
    with pytest.raises(Refused, match="not been compared"):
        promote(fresh(candidate), by)

    Job.objects.update(state="done")
    candidate.comparisons.get().lost.add(fault)
    with pytest.raises(Refused, match="would lose"):
        promote(fresh(candidate), by)
    promote(fresh(candidate), by, "That defect was a shadow")
    assert Scenario.objects.get(pk=camera.scenario_id).active_model.threshold.value == 0.8

    promote(fresh(active), by)
    assert Scenario.objects.get(pk=camera.scenario_id).active_model.threshold.value == 0.5


@pytest.mark.parametrize(("route", "cause"), [("models", "not a model file"), ("labelled-sets", "not a zip")])
def test_a_wrong_file_is_refused_by_name(supervisor, route, cause):
    upload = {"scenario": depot.camera().scenario_id, "file": SimpleUploadedFile("weights.pkl", b"\x80\x04not this")}
    answer = supervisor.post(f"/api/v1/{route}/", upload)
    assert answer.status_code in (400, 409)
    assert f"weights.pkl is {cause}" in answer.json()["detail"]
    assert not ModelVersion.objects.exists()
