"""The command lines of a depot's own processes, alike under `up`, in containers and in tests."""

import sys

QUEUES = ("inspect", "teach")


def web(bind: str) -> list[str]:
    options = ["--bind", bind, "--worker-class=gthread", "--workers=2", "--threads=8", "--preload"]
    options += ["--graceful-timeout=5", "--no-control-socket"]
    # The default of 2 s is about an inspector's pause, and a request that meets the closing is reset.
    options += ["--keep-alive=75"]
    return [sys.executable, "-P", "-m", "gunicorn", *options, "webapp.wsgi"]


def worker(queue: str, name: str = "") -> list[str]:
    options = [f"--queues={queue}", f"--hostname={name or queue}@%h", "--concurrency=1", "--loglevel=INFO"]
    # Workers learn everything from the database, so they need not talk to one another.
    options += ["--without-gossip", "--without-mingle", "--without-heartbeat"]
    return [sys.executable, "-P", "-m", "celery", "--quiet", "--app=workers.app", "worker", *options]


def sweep() -> list[str]:
    return [sys.executable, "-P", "-m", "workers.sweep"]
