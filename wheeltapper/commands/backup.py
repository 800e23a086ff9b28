"""Copy the database and the stored files to a folder. A later run adds only what is new."""

import argparse
from pathlib import Path

from wheeltapper import home


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("folder", type=Path, metavar="FOLDER")
    home.add_demo_option(parser)


def run(args: argparse.Namespace) -> int:
    with home.opened(args.demo):
        from wheeltapper.backups import back_up

        dump, faults = back_up(args.folder)
        print(*faults, f"Backed up to {dump}" + (f", but for {len(faults)} files." if faults else ""), sep="\n")
    return 1 if faults else 0
