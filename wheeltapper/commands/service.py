"""Run one part of a depot, in a container or on another host. Needs DATABASE_URL and REDIS_URL."""

import argparse
import os

from inspection.errors import InputError
from wheeltapper import home, services


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("part", choices=["web", *services.QUEUES, "sweep"], help="inspect and teach are the workers")
    parser.add_argument("--bind", default="127.0.0.1:8000", metavar="HOST:PORT", help="where the web server listens")


def run(args: argparse.Namespace) -> int:
    if missing := [name for name in ("DATABASE_URL", "REDIS_URL") if not os.environ.get(name)]:
        raise InputError(f"Set {' and '.join(missing)}, or use `wheeltapper up`, which brings its own servers.")
    home.enter()
    if args.part == "web":
        home.migrate()
        command = services.web(args.bind)
    else:
        command = services.sweep() if args.part == "sweep" else services.worker(args.part)
    os.execv(command[0], command)
