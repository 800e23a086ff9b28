"""Each run has its own home, PostgreSQL and Redis, whatever the environment names. They start when first needed."""

import os
import secrets
import shutil
import signal
import sys
import tempfile
from contextlib import ExitStack
from pathlib import Path

import django
import hypothesis
import pytest
from django.conf import settings

from wheeltapper import servers, services
from wheeltapper.processes import Process

pytest_plugins = ["tests.chromium", "tests.object_store"]

if settings.configured:
    raise pytest.UsageError("Unset DJANGO_SETTINGS_MODULE: those settings may point at a real depot.")

# Under /tmp, not TMPDIR: a socket's path ends at 107 bytes.
HOME = Path(tempfile.mkdtemp(prefix="wheeltapper-test-", dir="/tmp"))
(HOME / "logs").mkdir()
for name in [name for name in os.environ if name.startswith(("WHEELTAPPER_", "AWS_", "CELERY_", "PG"))]:
    if name != "WHEELTAPPER_BACKBONES":
        del os.environ[name]
os.environ.update(
    DATABASE_URL=servers.database_url(HOME),
    REDIS_URL=servers.redis_url(HOME),
    WHEELTAPPER_HOME=str(HOME),
    WHEELTAPPER_SECRET_KEY=secrets.token_urlsafe(50),
    AWS_EC2_METADATA_DISABLED="true",
    DJANGO_SETTINGS_MODULE="webapp.settings",
)

django.setup()

# The same examples on every run, however slow the machine.
hypothesis.settings.register_profile(
    "steady", derandomize=True, database=None, deadline=None, suppress_health_check=[hypothesis.HealthCheck.too_slow]
)
hypothesis.settings.load_profile("steady")


def pytest_unconfigure():
    shutil.rmtree(HOME, ignore_errors=True)


@pytest.fixture(scope="session")
def private_servers():
    with servers.postgres(HOME, durable=False), servers.redis(HOME):
        yield


@pytest.fixture(scope="session")
def django_db_modify_db_settings(private_servers):
    """pytest-django asks for this before it makes the test database."""


@pytest.fixture
def depot_environment(transactional_db):
    """The environment in which another process shares this test's database, broker and files."""
    return {**os.environ, "DATABASE_URL": servers.database_url(HOME, settings.DATABASES["default"]["NAME"])}


@pytest.fixture(scope="session")
def users_environment():
    ours = ("DATABASE_URL", "REDIS_URL", "WHEELTAPPER_SECRET_KEY", "DJANGO_SETTINGS_MODULE")
    return {name: value for name, value in os.environ.items() if name not in ours}


@pytest.fixture
def new_depot(users_environment, tmp_path):
    """The environment of a user who has set nothing but a home, which does not exist yet."""
    return {**users_environment, "WHEELTAPPER_HOME": str(tmp_path / "home")}


@pytest.fixture
def worker(depot_environment, tmp_path):
    """A real Celery worker on every queue, and the sweep. Their output is shown when the test fails."""
    commands = {"worker": services.worker(",".join(services.QUEUES)), "sweep": services.sweep()}
    with ExitStack() as stack:
        processes = [
            stack.enter_context(Process(name, command, tmp_path / f"{name}.log", signal.SIGKILL, env=depot_environment))
            for name, command in commands.items()
        ]
        yield processes[0]
    for process in processes:
        print(process.log.read_text(), file=sys.stderr)
