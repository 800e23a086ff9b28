"""Run one part of a depot, in a container or on another host. Needs DATABASE_URL and REDIS_URL."""

import argparse
import os

from inspection.errors import InputError
from wheeltapper import home, services


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("part", choices=["web", *services.QUEUES, "sweep"], help="inspect and teach are the workers")
    parser.add_argument("--bind", default="127.0.0.1:8000", metavar="HOST:PORT", help="where the web server listens")
    parser.add_argument("--name", help="tells this worker from others on its host (default: its part and its GPU)")


def run(args: argparse.Namespace) -> int:
    if missing := [name for name in ("DATABASE_URL", "REDIS_URL") if not os.environ.get(name)]:
        raise InputError(f"Set {' and '.join(missing)}, or use `wheeltapper up`, which brings its own servers.")
    home.enter()
    if args.part == "web":
        home.migrate()
        command = services.web(args.bind)
    elif args.part == "sweep":
        command = services.sweep()
    else:
        # Workers that shared a name would hide each other's silence.
        gpu = os.environ.get("CUDA_VISIBLE_DEVICES")
        command = services.worker(args.part, args.name or (f"{args.part}-gpu{gpu}" if gpu else ""))
    os.execv(command[0], command)
