"""Run one of Django's management commands, such as `shell` or `check --deploy`, on the depot."""

import argparse

from wheeltapper import home


def add_arguments(parser: argparse.ArgumentParser) -> None:
    home.add_demo_option(parser)
    parser.add_argument("arguments", nargs=argparse.REMAINDER, metavar="COMMAND ...")


def run(args: argparse.Namespace) -> int:
    from django.core.management import execute_from_command_line

    with home.private_servers(home.enter(args.demo)):
        home.connect()
        execute_from_command_line(["wheeltapper manage", *args.arguments])
    return 0
