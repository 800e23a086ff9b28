import json

import pytest

from tests import depot, reviewed
from webapp.defects.models import Defect
from webapp.rates import audits
from webapp.rates.counting import catch_up
from webapp.rates.duties import DUTIES
from webapp.rates.models import Audit, Pool
from webapp.triage.verdicts import report_miss

FAULT = {"label": "foreign object", "box": list(depot.BOX)}


@pytest.fixture
def audit():
    reviewed.inspected(depot.camera(), 0.4321, 0.9)
    catch_up()
    return Audit.objects.get()


def answer(client, audit, **body):
    return client.post(f"/api/v1/audits/{audit.pk}/answer/", body, content_type="application/json")


def test_the_sweep_fills_the_queue_with_unalarmed_captures():
    quiet, _loud = reviewed.inspected(depot.camera(), 0.2, 0.9)
    for duty in DUTIES:
        duty()
    assert [each.capture for each in audits.waiting()] == [quiet]


def test_the_auditor_sees_neither_score_nor_probability(inspector, audit):
    page = inspector.get("/audit/").text
    assert f'data-audit="{audit.pk}"' in page and "0.432" not in page
    assert f'href="{audit.capture.get_absolute_url()}"' not in page
    assert set(inspector.get("/api/v1/audits/").json()["results"][0]) == {"id", "capture", "scenario", "drawn_at"}


def test_a_fault_becomes_a_defect_and_undo_takes_it_back(inspector, audit):
    inspector.post(f"/audit/{audit.pk}/", {"answer": "faulty", "faults": json.dumps([FAULT])})
    assert (Defect.objects.open().count(), audits.waiting().count()) == (1, 0)
    inspector.post(f"/audit/{audit.pk}/", {"undo": ""})
    assert (Defect.objects.open().count(), audits.waiting().count()) == (0, 1)


def test_a_second_answer_does_not_overwrite_the_first(inspector, supervisor, audit):
    assert answer(inspector, audit, answer="clean").status_code == 204
    assert answer(supervisor, audit, answer="faulty", faults=[FAULT]).status_code == 409


def test_a_supervisor_settles_cannot_tell(inspector, supervisor, audit):
    answer(inspector, audit, answer="unsure")
    assert (audits.waiting().count(), audits.in_doubt().count()) == (0, 1)
    answer(supervisor, audit, answer="clean")
    assert [verdict.decision for verdict in audits.answers(audit)] == ["clean"]


def test_a_bad_answer_changes_nothing(inspector, viewer, audit):
    outside = FAULT | {"box": [900, 900, 950, 950]}
    for body in (
        {"answer": "faulty"},
        {"answer": "clean", "faults": [FAULT]},
        {"answer": "faulty", "faults": [FAULT, outside]},
    ):
        assert answer(inspector, audit, **body).status_code == 400
    assert inspector.post(f"/audit/{audit.pk}/", {"answer": "clean", "faults": "{"}).status_code == 302
    assert answer(viewer, audit, answer="clean").status_code == 403
    assert audits.waiting().count() == 1


def test_a_drawn_capture_with_a_field_find_needs_no_auditor(audit):
    report_miss(audit.capture, depot.user(), "foreign object", depot.BOX, "field")
    summary = reviewed.summary(depot.camera())
    assert (audits.waiting().count(), summary.estimate.misses.estimate, summary.field_finds) == (0, 1, 1)


def test_drawing_more_raises_the_stored_probabilities(supervisor):
    camera = depot.camera()
    supervisor.post(f"/rates/{camera.scenario_id}/", {"per_batch": 0.1})
    reviewed.inspected(camera, *[0.2] * 20)
    catch_up()
    before, left = Pool.objects.earliest("probability"), 20 - Audit.objects.count()
    supervisor.post(f"/rates/{camera.scenario_id}/", {"count": 10})
    expected = 1 - (1 - before.probability) * (1 - 10 / left)
    assert before.probability == pytest.approx(0.05 / 20)
    assert Pool.objects.get(pk=before.pk).probability == pytest.approx(expected)
    assert reviewed.summary(camera).audits_drawn == Audit.objects.count()
