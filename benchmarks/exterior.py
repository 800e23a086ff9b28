"""Teaches the exterior method and prints its rates after each stage, its confusion table and its speed.

python -m benchmarks.exterior DATA [--sets ballscrew rendered untaught] [--validation]

`untaught` teaches on rendered passes that hold no fault, and judges on those that do.
"""

import argparse
import tempfile
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np

from benchmarks.track import arguments, report, speed, timed_teaching
from inspection import references
from inspection.calibration import calibrate
from inspection.images import read_image
from inspection.labels.reading import read_dataset
from inspection.lesson import Lesson
from inspection.methods.exterior.alignment import align
from inspection.methods.exterior.comparison import LEVEL, difference
from inspection.rates import describe, rate
from inspection.samples import Dataset
from inspection.scenes import exterior as scenes
from inspection.scenes.export import write_scene
from inspection.teaching import split

SETS = ("ballscrew", "rendered", "untaught")
CARS = {"train": range(24), "test": range(10_000, 10_024)}  # seeds


def render_set(folder: Path) -> None:
    """Each car passes four times clean, and then once with each fault."""
    for side, cars in CARS.items():
        for car in cars:
            for shot, fault in enumerate([None] * 4 + list(scenes.FAULTS)):
                scene = scenes.render(scenes.VIEWS[car % 2], car, shot, fault)
                write_scene(scene, folder / side / f"{car:05}" / f"{shot}.jpg")


def splits(folder: Path, validation: bool) -> tuple[Dataset, Dataset]:
    train = read_dataset("exterior", [folder], "train")
    return (
        split(train, Lesson(seed=1), "exterior") if validation else (train, read_dataset("exterior", [folder], "test"))
    )


def differences(dataset: Dataset) -> Iterator[tuple[bool, int]]:
    """Is each pass faulty, and its largest difference from the baseline: on the fault, or anywhere if it is clean."""
    for sample, source in references.sources(dataset.samples):
        pixels = read_image(source.path).pixels
        gap = difference(pixels, align(pixels, read_image(source.references[0]).pixels).pixels)
        faults = [np.int32(region.box).clip(0) for region in sample.regions if dataset.labels[region.label]]
        yield bool(faults), max((gap[y0 : y1 + 1, x0 : x1 + 1].max() for x0, y0, x1, y1 in faults), default=gap.max())


def report_comparison(train: Dataset, test: Dataset) -> None:
    clean = [float(gap) for faulty, gap in differences(train) if not faulty]
    results = list(differences(test))
    for level in (LEVEL, calibrate(clean, [], Lesson().target_false_alarm_rate).threshold):
        for name, wanted in (("alarm_on_fault", True), ("false_alarms", False)):
            alarms = [gap >= level for faulty, gap in results if faulty == wanted]
            print(f"  after stage 2, at {level:.0f} grey levels, {name}: {describe(rate(sum(alarms), len(alarms)))}")


def run(name: str, options: argparse.Namespace, scratch: Path) -> None:
    if name != "ballscrew":
        render_set(scratch)
    train, test = splits(options.data / name if name == "ballscrew" else scratch, options.validation)
    if name == "untaught":
        train = replace(train, samples=tuple(sample for sample in train.samples if not train.faulty(sample)))
    model = timed_teaching("exterior", name, train, options)
    report(name, model, test)
    if name == "ballscrew":
        report_comparison(train, test)
    print(f"  {speed(model, test):.1f} frames/s from file to findings")


def main() -> None:
    options = arguments(__doc__, SETS)
    for name in options.sets:
        with tempfile.TemporaryDirectory() as scratch:
            run(name, options, Path(scratch))


if __name__ == "__main__":
    main()
