"""Check that every original and model is in storage, and unchanged."""

import argparse

from wheeltapper import home


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--quick", action="store_true", help="only look for missing files, and read none")
    home.add_demo_option(parser)


def run(args: argparse.Namespace) -> int:
    with home.opened(args.demo):
        from django.core.files.storage import default_storage
        from tqdm import tqdm

        from webapp.operations import stocktake

        faults = stocktake.missing(default_storage)
        names = list(stocktake.stored_files(default_storage))
        if not args.quick:
            faults += stocktake.damaged(default_storage, tqdm(names, desc="Reading", unit="file", disable=None))
        print(*faults, f"{len(names)} files in storage, {len(faults)} missing or damaged.", sep="\n")
    return 1 if faults else 0
