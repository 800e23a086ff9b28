"""Run a depot: the web server, the workers, and a private PostgreSQL and Redis unless others are named."""

import argparse

from wheeltapper import home


def add_arguments(parser: argparse.ArgumentParser) -> None:
    home.add_demo_option(parser)
    parser.add_argument("--port", type=int, default=8000, metavar="N", help="the port to listen on (default: 8000)")
    parser.add_argument("--host", default="127.0.0.1", help="the address to listen on (default: this machine only)")


def run(args: argparse.Namespace) -> int:
    from wheeltapper.launcher import up

    up(args.demo, args.host, args.port)
    return 0
