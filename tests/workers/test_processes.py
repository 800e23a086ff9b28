import signal
from types import SimpleNamespace

import psutil
import pytest
from django.db import transaction

from inspection import devices
from inspection.errors import InputError
from tests import depot
from tests.faults.rig import FAULTY, PICTURES, picture, sabotaged, write_model
from tests.launched import COMMAND, wait_for
from webapp.inspections.scheduling import schedule
from webapp.jobs.models import Job
from webapp.scenarios.versions import add_version
from wheeltapper import services
from wheeltapper.processes import Process

GB = 1 << 30


@pytest.mark.parametrize(
    ("cores", "host", "card", "expected"),
    [(16, 128, 80, 16), (64, 512, 80, 16), (4, 128, 80, 4), (16, 16, 80, 2), (16, 128, 24, 4), (16, 128, 6, 1)],
)
def test_a_gpu_gets_a_process_for_each_core_that_memory_allows(monkeypatch, cores, host, card, expected):
    monkeypatch.setattr("shutil.which", lambda name: name)
    monkeypatch.setattr("torch.cuda.is_available", lambda: True)
    monkeypatch.setattr("torch.cuda.get_device_properties", lambda _: SimpleNamespace(total_memory=card * GB))
    monkeypatch.setattr("os.sysconf", {"SC_PAGE_SIZE": 4096, "SC_PHYS_PAGES": host * GB // 4096}.get)
    monkeypatch.setattr("os.sched_getaffinity", lambda _: range(cores))
    assert f"--concurrency={expected}" in services.worker("inspect")
    assert "--concurrency=1" in services.worker("teach")


def test_a_driver_that_torch_cannot_use_gets_one_process(monkeypatch):
    monkeypatch.setattr("shutil.which", lambda name: name)
    monkeypatch.setattr("torch.cuda.is_available", lambda: False)
    assert devices.inspecting_processes() == 1


@pytest.mark.parametrize("typed", ["0", "33", "two", "1.5", "-1"])
def test_a_bad_number_of_processes_is_named(monkeypatch, typed):
    monkeypatch.setenv(services.PROCESSES_VARIABLE, typed)
    with pytest.raises(InputError, match="WHEELTAPPER_PROCESSES must be a whole number from 1 to 32"):
        services.worker("inspect")


def test_the_processes_of_one_worker_share_a_batch_and_the_cores(depot_environment, tmp_path):
    camera, batch = depot.camera(), depot.batch()
    add_version(camera.scenario, write_model(tmp_path / "model"), depot.user())
    with transaction.atomic():
        for number in range(PICTURES):
            depot.capture(batch, camera, picture(number), name=f"{number}.jpg")
        schedule(batch.captures.all())
    (tmp_path / "gate").touch()
    environment = depot_environment | sabotaged(tmp_path) | {services.PROCESSES_VARIABLE: "2", "OMP_NUM_THREADS": "99"}
    done = Job.objects.filter(state=Job.State.DONE)
    with Process("worker", [*COMMAND, "service", "inspect"], tmp_path / "log", signal.SIGKILL, env=environment):
        wait_for(lambda: (tmp_path / "at-gate").exists() and done.count() == 2)
        held = psutil.Process(int((tmp_path / "at-gate").read_text()))
        assert held.environ()["OMP_NUM_THREADS"] == str(max(1, psutil.cpu_count() // 2))
        (tmp_path / "gate").unlink()
        wait_for(lambda: done.count() == 3)
    assert [job.attempts for job in done] == [1, 1, 1]
    assert batch.alarms.count() == len(FAULTY)
