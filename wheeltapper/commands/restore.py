"""Fill a new, empty depot from a backup."""

import argparse
from pathlib import Path

from wheeltapper import home


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("backup", type=Path, metavar="BACKUP", help="a backup folder, or one of the dumps in it")
    home.add_demo_option(parser)


def run(args: argparse.Namespace) -> int:
    with home.private_servers(home.enter(args.demo), alone=True), home.storage_errors():
        home.connect()
        from wheeltapper.backups import find_dump, restore

        dump = find_dump(args.backup)
        faults = restore(dump)
        print(*faults, f"Restored {dump}" + (f", but for {len(faults)} files." if faults else ""), sep="\n")
    return 1 if faults else 0
