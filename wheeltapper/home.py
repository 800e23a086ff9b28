"""A depot's folder: its secret key, its logs and, unless the environment names others, its database and broker."""

import argparse
import fcntl
import os
import re
import secrets
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from inspection.errors import InputError
from wheeltapper import servers
from wheeltapper.processes import Process

# What ties a process to a real depot's data or people. The demo sees none of it.
REAL_DEPOT = ("DATABASE_URL", "REDIS_URL", "WHEELTAPPER_S3_BUCKET", "WHEELTAPPER_EMAIL_URL", "WHEELTAPPER_SECRET_KEY")
# Leaves room for the socket's own name within 107 bytes, and needs no escaping in a URL.
PLAIN_PATH = re.compile(r"[A-Za-z0-9_./-]{1,70}")


def add_demo_option(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--demo", action="store_true", help="use the demo depot, which has its own database and files")


def enter(demo: bool = False) -> Path:
    """Makes the depot's folder if need be, and points this process and its children at it."""
    home = Path(os.environ.get("WHEELTAPPER_HOME") or "~/.local/share/wheeltapper").expanduser().resolve()
    home.mkdir(mode=0o700, parents=True, exist_ok=True)
    if demo:
        home /= "demo"
        for name in REAL_DEPOT:
            os.environ.pop(name, None)
        os.environ["WHEELTAPPER_DEMO"] = "1"
    for folder in (home, home / "logs", home / "files"):
        folder.mkdir(mode=0o700, exist_ok=True)
    os.environ.update(WHEELTAPPER_HOME=str(home), DJANGO_SETTINGS_MODULE="webapp.settings")
    if not os.environ.get("WHEELTAPPER_SECRET_KEY"):
        os.environ["WHEELTAPPER_SECRET_KEY"] = _secret_key(home / "secret-key")
    return home


def _secret_key(path: Path) -> str:
    if not path.exists():
        # Containers that share this folder start together: the first link wins, and is whole.
        with tempfile.NamedTemporaryFile("w", dir=path.parent) as draft, suppress(FileExistsError):
            draft.write(secrets.token_urlsafe(50))
            draft.flush()
            os.fsync(draft.fileno())
            os.link(draft.name, path)
    return path.read_text().strip()


@contextmanager
def private_servers(home: Path, alone: bool = False) -> Iterator[list[Process]]:
    """Sets DATABASE_URL and REDIS_URL where they are unset, and yields the servers that it started for them.

    It starts none if another command already runs this depot. With `alone`, that is an error.
    """
    with ExitStack() as stack:
        lock = stack.enter_context((home / "lock").open("w"))
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
            first = True
        except BlockingIOError:
            first = False
        if alone and not first:
            raise InputError(f"The depot in {home} is running. Stop it first, or set another WHEELTAPPER_HOME.")
        folder = home
        if not PLAIN_PATH.fullmatch(str(home)):
            folder = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="wheeltapper-", dir="/tmp")), "home")
            folder.symlink_to(home)
        started = []
        if not os.environ.get("DATABASE_URL"):
            os.environ["DATABASE_URL"] = servers.database_url(folder)
            if first:
                started.append(stack.enter_context(servers.postgres(folder)))
        if not os.environ.get("REDIS_URL"):
            os.environ["REDIS_URL"] = servers.redis_url(folder)
            if first:
                started.append(stack.enter_context(servers.redis(folder)))
        yield started


def connect() -> None:
    """Loads Django in this process, and checks that the database answers."""
    import django
    from django.core.exceptions import ImproperlyConfigured
    from django.db import OperationalError, connection

    try:
        django.setup()
        connection.ensure_connection()
    except ImproperlyConfigured as error:
        raise InputError(str(error)) from error
    except OperationalError as error:
        raise InputError(f"The database does not answer: {' '.join(str(error).split())}") from error


def migrate() -> None:
    from django.core.management import call_command

    connect()
    call_command("migrate", interactive=False, verbosity=0, skip_checks=True)


@contextmanager
def opened(demo: bool) -> Iterator[None]:
    """Connects to a depot that exists, whether or not it is running."""
    from django.db import connection

    home = enter(demo)
    no_depot = InputError(f"There is no depot in {home}. Set WHEELTAPPER_HOME, or start one with `wheeltapper up`.")
    if not os.environ.get("DATABASE_URL") and not (home / "postgres").exists():
        raise no_depot
    with private_servers(home):
        connect()
        if not connection.introspection.table_names():
            raise no_depot
        with storage_errors():
            yield


@contextmanager
def storage_errors() -> Iterator[None]:
    from webapp.storage import BUCKET_ERRORS

    try:
        yield
    except BUCKET_ERRORS as error:
        raise InputError(f"The bucket cannot be used: {error}") from error
