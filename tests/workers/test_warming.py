import signal

from tests import depot
from tests.faults.rig import sabotaged, write_model
from tests.launched import COMMAND, wait_for
from webapp.jobs.models import Job
from webapp.scenarios.versions import add_version
from wheeltapper.processes import Process


def test_an_idle_worker_loads_the_active_models_before_any_job(depot_environment, tmp_path, monkeypatch):
    model = write_model(tmp_path / "model")
    with monkeypatch.context() as earlier:
        earlier.setattr("webapp.scenarios.versions.wake_on_commit", lambda queue, jobs: None)
        first = add_version(depot.camera().scenario, model, depot.user())
    log, environment = tmp_path / "log", depot_environment | sabotaged(tmp_path)
    with Process("worker", [*COMMAND, "service", "inspect"], log, signal.SIGKILL, env=environment):
        wait_for(lambda: f"Loaded {first} ahead" in log.read_text())
    assert not Job.objects.exists()
