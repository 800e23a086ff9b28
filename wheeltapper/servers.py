"""A private PostgreSQL and Redis. Each listens only on a socket inside its own closed folder."""

import os
import pwd
import shutil
import signal
import socket
import subprocess
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from inspection.errors import InputError
from wheeltapper import programs
from wheeltapper.processes import Process

ROLE = "wheeltapper"


def database_url(folder: Path, name: str = "postgres") -> str:
    return f"postgresql://{ROLE}@{str(folder / 'postgres').replace('/', '%2F')}/{name}"


def redis_url(folder: Path) -> str:
    return f"redis+socket://{folder / 'redis' / 'socket'}"


def postgres_programs(version: str | None = None) -> Path:
    """The folder of PostgreSQL's programs. A cluster can only be opened by the major version that made it."""
    if version is None:
        return programs.find("postgres").resolve().parent
    for initdb in programs.candidates("postgres"):
        if f"(PostgreSQL) {version}." in subprocess.run([initdb, "--version"], capture_output=True, text=True).stdout:
            return initdb.resolve().parent
    raise InputError(f"This depot's database needs PostgreSQL {version}, which is not installed.")


@contextmanager
def _as_owner(cluster: Path) -> Iterator[tuple[str, dict[str, Any]]]:
    """The cluster's path as PostgreSQL's programs must be given it, and the Popen options to run them with.

    PostgreSQL refuses to run as root, and no other account can enter root's home. So under root it runs as an
    unprivileged account and is handed the folder already open. No parent's permissions change.
    """
    if os.geteuid() != 0:
        yield str(cluster), {}
        return
    try:
        account = pwd.getpwnam("postgres")
    except KeyError:
        account = pwd.getpwnam("nobody")
    if cluster.stat().st_uid != account.pw_uid:
        for path in (*cluster.rglob("*"), cluster):
            os.chown(path, account.pw_uid, account.pw_gid, follow_symlinks=False)
    handle = os.open(cluster, os.O_RDONLY)
    try:
        identity = {"user": account.pw_uid, "group": account.pw_gid, "extra_groups": []}
        yield f"/proc/self/fd/{handle}", {**identity, "pass_fds": [handle], "cwd": "/"}
    finally:
        os.close(handle)


def _environment() -> dict[str, str]:
    """PGPORT, PGDATA and an uninstalled locale must not reach the private server."""
    return {"PATH": os.environ.get("PATH", os.defpath), "LC_ALL": "C"}


def _create_cluster(cluster: Path, durable: bool) -> None:
    # Made under another name, so that an interrupted first start leaves no half-made database.
    unfinished = cluster.with_suffix(".new")
    shutil.rmtree(unfinished, ignore_errors=True)
    unfinished.mkdir(mode=0o700)
    with _as_owner(unfinished) as (path, options):
        command = [str(postgres_programs() / "initdb"), "-D", path, "-U", ROLE, "--auth=trust", "--encoding=UTF8"]
        command += ["--locale=C", "--lc-ctype=C.UTF-8" if os.uname().sysname == "Linux" else "--lc-ctype=UTF-8"]
        command += ["--data-checksums" if durable else "--no-sync"]
        made = subprocess.run(command, capture_output=True, text=True, env=_environment(), **options)
    if made.returncode:
        raise InputError(f"PostgreSQL could not make a database in {cluster}: {made.stderr.strip()}")
    unfinished.rename(cluster)


@contextmanager
def postgres(folder: Path, durable: bool = True) -> Iterator[Process]:
    """Runs the cluster in `folder`/postgres, making it first if need be. Tests need not wait for the disk."""
    cluster = folder / "postgres"
    if not cluster.exists():
        _create_cluster(cluster, durable)
    binaries = postgres_programs((cluster / "PG_VERSION").read_text().strip())
    settings = ["listen_addresses=", "unix_socket_directories=.", f"fsync={durable}"]

    def ready() -> bool:
        return (
            subprocess.run([binaries / "pg_isready", "-q", "-d", database_url(folder)], env=_environment()).returncode
            == 0
        )

    with _as_owner(cluster) as (path, options):
        command: Sequence[str | Path] = [binaries / "postgres", "-D", path, *(f"--{setting}" for setting in settings)]
        log = folder / "logs" / "postgres.log"
        with Process("PostgreSQL", command, log, signal.SIGINT, ready, env=_environment(), **options) as process:
            yield process


def redis(folder: Path) -> Process:
    """A Redis that stores nothing: its messages only wake workers, and the sweep sends lost ones again."""
    own = folder / "redis"
    own.mkdir(mode=0o700, exist_ok=True)

    def ready() -> bool:
        with socket.socket(socket.AF_UNIX) as client:
            return client.connect_ex(str(own / "socket")) == 0

    options = ["--port", "0", "--unixsocket", "socket", "--unixsocketperm", "600", "--save", ""]
    log = folder / "logs" / "redis.log"
    return Process("Redis", [programs.find("redis"), *options], log, ready=ready, cwd=own, env=_environment())
