"""Send whatever cameras write to a folder. Each folder or zip in it is one batch; nothing is moved or deleted."""

import argparse
import time
from pathlib import Path

from inspection.errors import InputError
from wheeltapper.sending_options import add_sending_options, terms_in


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("folder", type=Path, metavar="FOLDER")
    settle = "a file is read once it has not changed for this long (default: 3)"
    parser.add_argument("--settle", type=float, default=3, metavar="SECONDS", help=settle)
    quiet = "a batch is complete once nothing in it has changed for this long (default: 60)"
    parser.add_argument("--quiet", type=float, default=60, metavar="SECONDS", help=quiet)
    state = Path("~/.local/state/wheeltapper").expanduser()
    parser.add_argument("--state", type=Path, default=state, metavar="FOLDER", help="where it notes what it has sent")
    add_sending_options(parser)


def run(args: argparse.Namespace) -> int:
    from wheeltapper.sending import Depot
    from wheeltapper.watching import Watcher

    if not args.folder.is_dir():
        raise InputError(f"{args.folder} is not a folder.")
    depot, terms = Depot.named_in(args), terms_in(args)
    watcher = Watcher(depot, args.folder, args.state, terms, args.settle, args.quiet)
    print(f"Watching {args.folder} for {depot.url}. Ctrl-C stops it.", flush=True)
    watcher.check_terms()
    while True:
        watcher.look(time.monotonic())
        time.sleep(1)
