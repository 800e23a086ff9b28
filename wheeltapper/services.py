"""The command lines of a depot's own processes, alike under `up`, in containers and in tests."""

import os
import sys

from inspection.devices import inspecting_processes
from inspection.errors import InputError

QUEUES = ("inspect", "teach")
PROCESSES_VARIABLE = "WHEELTAPPER_PROCESSES"
MOST_PROCESSES = 32  # as many wake-ups as are ever sent at once


def web(bind: str) -> list[str]:
    options = ["--bind", bind, "--worker-class=gthread", "--workers=2", "--threads=8", "--preload"]
    options += ["--graceful-timeout=5", "--no-control-socket"]
    # The default of 2 s is about an inspector's pause, and a request that meets the closing is reset.
    options += ["--keep-alive=75"]
    return [sys.executable, "-P", "-m", "gunicorn", *options, "webapp.wsgi"]


def worker(queue: str, name: str = "") -> list[str]:
    options = [f"--queues={queue}", f"--hostname={name or queue}@%h", "--loglevel=INFO"]
    options += [f"--concurrency={_processes() if queue == 'inspect' else 1}"]
    # Workers learn everything from the database, so they need not talk to one another.
    options += ["--without-gossip", "--without-mingle", "--without-heartbeat"]
    return [sys.executable, "-P", "-m", "celery", "--quiet", "--app=workers.app", "worker", *options]


def _processes() -> int:
    if not (asked := os.environ.get(PROCESSES_VARIABLE, "").strip()):
        return inspecting_processes()
    if not asked.isdecimal() or not 1 <= int(asked) <= MOST_PROCESSES:
        raise InputError(f"{PROCESSES_VARIABLE} must be a whole number from 1 to {MOST_PROCESSES}.")
    return int(asked)


def sweep() -> list[str]:
    return [sys.executable, "-P", "-m", "workers.sweep"]
