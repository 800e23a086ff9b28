from datetime import timedelta

import pytest
from django.utils import timezone
from prometheus_client.parser import text_string_to_metric_families

from tests import depot
from webapp.accounts.models import Token
from webapp.accounts.tokens import issue_token
from webapp.jobs.models import Worker
from webapp.operations import duties, health


@pytest.fixture(autouse=True)
def healthy(monkeypatch):
    monkeypatch.setattr(health, "LEAST_FREE_BYTES", 1)
    Worker.objects.create(name="both", queues=["inspect", "teach"], seen_at=timezone.now())
    duties.show_life()


def failing(client):
    response = client.get("/health/")
    parts = [name for name, working in response.json().items() if not working]
    assert response.status_code == (503 if parts else 200)
    return parts


def test_health_names_the_parts_that_are_down(client, settings, monkeypatch, tmp_path):
    assert failing(client) == []
    Worker.objects.update(seen_at=timezone.now() - timedelta(minutes=5))
    settings.REDIS_URL = f"redis+socket://{tmp_path}/none"
    monkeypatch.setattr(health, "LEAST_FREE_BYTES", 2**62)
    assert failing(client) == ["broker", "storage", "inspect", "teach"]
    assert client.get("/health/web/").status_code == 200


def test_prometheus_reads_the_figures_with_a_viewers_token(client):
    depot.inspected(depot.batch(), depot.camera(), depot.finding())
    depot.inspected(depot.batch(), depot.camera(), reason="too_dark")
    _, secret = issue_token(depot.user("viewer"), "monitor", Token.Scope.FULL)

    text = client.get("/api/v1/metrics/", headers={"Authorization": f"Bearer {secret}", "Accept": "text/plain"}).text

    samples = [sample for family in text_string_to_metric_families(text) for sample in family.samples]
    figures = {(sample.name, *sample.labels.values()): sample.value for sample in samples}
    assert figures["wheeltapper_unsettled_alarms", "open"] == 1
    assert figures["wheeltapper_captures", "too_dark", "not_inspected"] == 1
    assert figures["wheeltapper_jobs", "inspect", "waiting"] == 0
    assert figures["wheeltapper_up", "sweep"] == 1
