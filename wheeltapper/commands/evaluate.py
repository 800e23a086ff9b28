"""Measure a model on labelled pictures."""

import argparse
import json
import time
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

_TITLES = {"auroc": "AUROC", "map50": "mAP50"}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("model", type=Path, metavar="MODEL")
    parser.add_argument("data", nargs="+", type=Path, metavar="DATA", help="folders or pictures, with their labels")
    parser.add_argument("--json", action="store_true", help="print one JSON object")


def run(args: argparse.Namespace) -> int:
    from inspection.card import read_card
    from inspection.labels.reading import read_dataset

    card = read_card(args.model)
    harmless = [*(name for name, fault in card.labels.items() if not fault), *card.trained_on.get("harmless", [])]
    dataset = read_dataset(card.task, args.data, "test", harmless)

    from inspection.evaluation import evaluate
    from inspection.model import Model
    from wheeltapper.progress import stage_bars

    model = Model.load(args.model)
    started = time.perf_counter()
    with stage_bars() as report:
        metrics = evaluate(model, dataset, report)
    metrics["frames_per_second"] = round(metrics["pictures"] / (time.perf_counter() - started), 1)
    print(json.dumps(metrics) if args.json else "\n".join(_lines(metrics)))
    return 0


def _lines(metrics: Mapping[str, Any], indent: str = "") -> Iterator[str]:
    for key, value in metrics.items():
        title = indent + _TITLES.get(key, str(key).replace("_", " "))
        if isinstance(value, Mapping) and "interval" not in value:
            if value:
                yield title
                yield from _lines(value, indent + "  ")
        else:
            yield f"{title:<26} {_text(value)}"


def _text(value: Any) -> str:
    from inspection.rates import describe

    if value is None:
        return "unknown"
    if isinstance(value, dict):
        return describe(value)  # type: ignore[arg-type]
    return f"{value:.4f}".rstrip("0").removesuffix(".") if isinstance(value, float) else str(value)
