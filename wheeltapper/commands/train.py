"""Teach and calibrate a model from folders of pictures."""

import argparse
import os
import time
from pathlib import Path
from typing import TYPE_CHECKING

from inspection.errors import InputError
from inspection.tasks import METHOD_NAMES, TASKS

if TYPE_CHECKING:
    from inspection.card import Card
    from inspection.samples import Dataset


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("task", choices=TASKS, metavar="TASK", help=", ".join(TASKS))
    parser.add_argument("data", nargs="+", type=Path, metavar="DATA", help="folders or pictures, with their labels")
    parser.add_argument("--out", required=True, type=Path, metavar="MODEL", help="the model file to write")
    parser.add_argument("--method", choices=METHOD_NAMES, default="default")
    parser.add_argument("--steps", type=_count, metavar="N", help="train for at most this many steps")
    parser.add_argument("--normal", action="append", default=[], metavar="CLASS", help="a class that is harmless")
    parser.add_argument(
        "--option", action="append", default=[], type=_option, metavar="KEY=VALUE", help="a switch of the method"
    )
    parser.add_argument(
        "--false-alarm-rate", type=_rate, default=0.02, metavar="RATE", help="the target, as 0.02 or 2%% (the default)"
    )
    parser.add_argument("--checkpoint", type=Path, metavar="FILE", help="save progress here, and resume from it")
    parser.add_argument("--seed", type=_seed, default=0, metavar="N")


def run(args: argparse.Namespace) -> int:
    from inspection.labels.classes import class_key
    from inspection.labels.reading import read_dataset

    started = time.perf_counter()
    _prepare(args.out)
    dataset = read_dataset(args.task, args.data, "train", args.normal)
    _describe_data(dataset)
    for name in args.normal:
        if class_key(name) not in map(class_key, dataset.labels):
            raise InputError(
                f"--normal {name}: there is no such class. There are: {', '.join(dataset.labels) or 'none'}."
            )

    from inspection.devices import best_device
    from inspection.lesson import Lesson
    from inspection.teaching import teach
    from wheeltapper.progress import stage_bars

    with stage_bars() as report:
        lesson = Lesson(
            args.steps, args.seed, best_device(), args.false_alarm_rate, dict(args.option), args.checkpoint, report
        )
        model = teach(args.task, dataset, lesson, args.method)
    model.save(args.out)
    _describe_model(model.card)
    pictures = model.card.trained_on["pictures"]
    print(
        f"Taught on {pictures} pictures in {time.perf_counter() - started:.1f} s ({lesson.device}). Wrote {args.out}."
    )
    return 0


def _prepare(out: Path) -> None:
    """Fail before the teaching, not after it."""
    from inspection.card import read_card

    if out.is_dir():
        raise InputError(f"--out {out} is a folder; name the model file.")
    if out.exists() and out.stat().st_size:
        try:
            read_card(out)
        except InputError as error:
            raise InputError(f"--out {out} exists and is not a model; remove it or choose another name.") from error
    out.parent.mkdir(parents=True, exist_ok=True)
    if not os.access(out.parent, os.W_OK):
        raise InputError(f"{out.parent} cannot be written to.")


def _describe_data(dataset: Dataset) -> None:
    from inspection.labels.classes import class_counts

    faulty = sum(map(dataset.faulty, dataset.samples))
    unlabelled = sum(not sample.labelled for sample in dataset.samples)
    total, groups = len(dataset.samples), len({sample.group for sample in dataset.samples})
    print(f"{total} pictures in {groups} groups: ", end="")
    print(f"{total - faulty - unlabelled} normal, {faulty} faulty, {unlabelled} unlabelled.", flush=True)
    width = max(map(len, dataset.labels), default=0)
    for name, count in class_counts(dataset).items():
        print(f"  {name:<{width}}  {'fault' if dataset.labels[name] else 'harmless':<8}  {count}", flush=True)


def _describe_model(card: Card) -> None:
    from inspection.calibration import shortfall
    from inspection.rates import describe, rate

    named = card.trained_on["left_out_files"]
    for name, reason in named.items():
        print(f"Left out {name}: {reason.replace('_', ' ')}.")
    if more := sum(card.trained_on["left_out"].values()) - len(named):
        print(f"Left out {more} more.")
    calibration = card.calibration
    threshold, normal, faulty = calibration.threshold, calibration.normal_scores, calibration.fault_scores
    print(f"Threshold {threshold:.4f}, for a false-alarm rate of {100 * calibration.target_false_alarm_rate:g}%.")
    print("On the held-out pictures that set it:")
    print(f"  false alarms  {describe(rate(sum(score >= threshold for score in normal), len(normal)))}")
    print(f"  misses        {describe(rate(sum(score < threshold for score in faulty), len(faulty)))}")
    if warning := shortfall(calibration):
        print(warning)


def _count(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError(f"{text!r} is not a whole number from 1 up")
    return int(text)


def _seed(text: str) -> int:
    if not text.isdecimal() or int(text) >= 2**31:
        raise argparse.ArgumentTypeError(f"{text!r} is not a whole number from 0 to {2**31 - 1}")
    return int(text)


def _option(text: str) -> tuple[str, str]:
    key, equals, value = text.partition("=")
    if not equals:
        raise argparse.ArgumentTypeError(f"{text!r} is not KEY=VALUE")
    return key.strip(), value.strip()


def _rate(text: str) -> float:
    try:
        value = float(text.removesuffix("%")) / (100 if text.endswith("%") else 1)
    except ValueError:
        value = 0
    if not 0 < value < 0.5:  # "0.5" may mean half a per cent
        raise argparse.ArgumentTypeError(f"{text!r} is not a rate between 0 and 50%; write it as 0.02 or 2%")
    return value
