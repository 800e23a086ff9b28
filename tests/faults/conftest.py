"""One real depot serves all these tests. This process's Django is pointed at it meanwhile."""

import os
import signal
import subprocess
import tempfile
from pathlib import Path

import pytest
from django.conf import settings
from django.db import connection
from django.test import override_settings

from tests import depot
from tests.faults.rig import LEASE_SECONDS, Rig, sabotaged, write_model
from tests.launched import Launched
from webapp.scenarios.versions import add_version
from wheeltapper import servers, services
from wheeltapper.processes import Process

# The depot's home is a small file system that only its own processes see, so that a test can really fill it.
ROOT = os.geteuid() == 0
UNSHARE = ["unshare", "--mount", *([] if ROOT else ["--map-current-user", "--keep-caps"])]
MOUNT = ["sh", "-c", 'mount -t tmpfs -o size=400m,mode=700 depot "$WHEELTAPPER_HOME" && exec "$@"', "sh"]


@pytest.fixture(scope="module")
def running_depot(tmp_path_factory, django_db_blocker, users_environment):
    scratch, home = tmp_path_factory.mktemp("faults"), Path(tempfile.mkdtemp(dir=settings.HOME))
    (scratch / "switches").mkdir()
    environment = {
        **users_environment,
        **sabotaged(scratch / "switches"),
        "WHEELTAPPER_HOME": str(home),
        "WHEELTAPPER_LEASE_SECONDS": str(LEASE_SECONDS),
    }
    probe = subprocess.run(["env", *UNSHARE, *MOUNT, "true"], env=environment, capture_output=True)
    prefix = [*UNSHARE, *MOUNT] if probe.returncode == 0 else []
    with Launched(environment, scratch / "up.log", prefix) as up, django_db_blocker.unblock():
        seen_from_here = Path(f"/proc/{up.pid}/root{home}") if prefix else home
        files = {"BACKEND": "webapp.storage.DurableStorage", "OPTIONS": {"location": seen_from_here / "files"}}
        elsewhere = override_settings(STORAGES={"default": files}, REDIS_URL=servers.redis_url(seen_from_here))
        with pytest.MonkeyPatch.context() as patch, elsewhere:
            connection.close()
            patch.setitem(connection.settings_dict, "HOST", str(seen_from_here / "postgres"))
            patch.setitem(connection.settings_dict, "NAME", "postgres")
            add_version(depot.camera().scenario, write_model(scratch / "model"), depot.user())
            yield Rig(up, seen_from_here, scratch / "switches", has_own_disk=bool(prefix))
            connection.close()


@pytest.fixture
def rig(running_depot):
    yield running_depot
    for switch in running_depot.switches.iterdir():
        switch.unlink()
    print(running_depot.up.log.read_text(), running_depot.logs())
    running_depot.forget_logs()


@pytest.fixture(scope="class")
def second_worker(running_depot):
    first = running_depot.up.part("--queues=inspect")
    join = ["nsenter", f"--target={first.pid}", "--mount", *([] if ROOT else ["--user", "--preserve-credentials"])]
    command = [*(join if running_depot.has_own_disk else []), *services.worker("inspect")]
    log = running_depot.home / "logs" / "second.log"
    with Process("second", command, log, signal.SIGKILL, lambda: "ready" in log.read_text(), env=first.environ()):
        yield
