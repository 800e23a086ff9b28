"""Send folders, zips, pictures or videos to a depot as one batch. Run it again to go on after a break."""

import argparse
from pathlib import Path

from wheeltapper.sending_options import add_sending_options, terms_in


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("paths", nargs="+", type=Path, metavar="PATH", help="with any manifest among them")
    parser.add_argument("--name", help="of the batch (default: the train or track, and the time)")
    parser.add_argument("--taken-at", metavar="TIME", help="when the train passed or the run began")
    parser.add_argument("--preview", action="store_true", help="only show how the files would be mapped")
    add_sending_options(parser)


def run(args: argparse.Namespace) -> int:
    from wheeltapper import uploading
    from wheeltapper.sending import Depot

    depot, files = Depot.named_in(args), uploading.gather(args.paths)
    return (uploading.preview if args.preview else uploading.upload)(depot, files, terms_in(args))
