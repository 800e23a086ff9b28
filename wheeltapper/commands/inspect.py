"""Inspect pictures, videos and folders with a model."""

import argparse
import sys
import time
from pathlib import Path

from inspection.errors import InputError


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("model", type=Path, metavar="MODEL")
    parser.add_argument("paths", nargs="+", type=Path, metavar="PATH", help="pictures, videos or folders")
    parser.add_argument("--json", action="store_true", help="print one JSON object a picture or video frame")
    parser.add_argument(
        "--reference",
        action="append",
        default=[],
        type=Path,
        metavar="PATH",
        help="a clean pass of the same place, or a folder of them; the baseline first",
    )
    parser.add_argument("--annotate", type=Path, metavar="FOLDER", help="write pictures with their findings here")


def run(args: argparse.Namespace) -> int:
    from inspection.card import read_card
    from inspection.images import Unreadable, read_image
    from wheeltapper.captures import find_captures

    card = read_card(args.model)
    files = find_captures(args.paths, skipping=args.annotate)
    references = tuple(find_captures(args.reference))
    if references and card.task != "exterior":
        raise InputError(f"--reference is for exterior models; {args.model.name} is a {card.task} model.")
    for reference in references:
        try:
            read_image(reference, lambda size: (1, 1))
        except Unreadable as error:
            raise InputError(f"The reference {reference} cannot be used: {error}.") from error

    from tqdm import tqdm

    from inspection import scoring
    from inspection.frames import Source
    from inspection.model import Model
    from wheeltapper.annotating import Annotator
    from wheeltapper.findings_report import Report

    model = Model.load(args.model)
    report = Report(card, args.json)
    annotator = Annotator(args.annotate, card, [*files, *references]) if args.annotate else None
    started = time.perf_counter()
    with tqdm(total=len(files), desc="Inspecting", unit=" files", disable=None, leave=False) as bar:
        for source, prediction in scoring.inspect(model, (Source(path, references) for path in files)):
            for line in report.add(source.path, prediction):
                bar.write(line)
            if annotator:
                annotator.write(source.path, prediction)
            bar.update(report.files - bar.n)
    for line in report.finish(time.perf_counter() - started):
        print(line, file=sys.stderr if args.json else sys.stdout)
    return 0
