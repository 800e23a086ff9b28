"""The options that `upload` and `watch` share."""

import argparse
import os
from pathlib import Path
from typing import Any

_TERMS = {
    "camera": "of every file that names no other",
    "cameras": "all that are expected, between commas",
    "pattern": "a saved pattern's name, or one such as {camera}/{car}_{shot}",
    "kind": "pass, run or teaching",
    "train": "its number",
    "cars": "numbers in passing order, between commas; a * marks a reversed car",
    "track": "as line/track",
    "start": "where the run starts, such as K12+300",
    "end": "where it ends",
    "spacing": "metres from one picture to the next; negative down the line",
    "date_order": "dmy, mdy or ymd, if the dates do not show it",
    "encoding": "of CSV files, if not UTF-8",
    "owner": "the user name of whoever reviews it",
}


def add_sending_options(parser: argparse.ArgumentParser) -> None:
    url = os.environ.get("WHEELTAPPER_URL") or "http://127.0.0.1:8000"
    parser.add_argument("--url", default=url, help="the depot (default: WHEELTAPPER_URL, or this machine)")
    parser.add_argument("--token-file", type=Path, metavar="FILE", help="holds the token (default: WHEELTAPPER_TOKEN)")
    about = parser.add_argument_group("about the batch")
    for name, meaning in _TERMS.items():
        about.add_argument(f"--{name.replace('_', '-')}", help=meaning)
    about.add_argument("--urgent", action="store_true", help="inspect and review it first")


def terms_in(args: argparse.Namespace) -> dict[str, Any]:
    terms = {name: value for name in (*_TERMS, "urgent", "name", "taken_at") if (value := getattr(args, name, None))}
    return terms | ({"cameras": [args.cameras]} if args.cameras else {})
