"""What the methods' benchmarks share: their options, rendered sets, kept models, timing and report."""

import argparse
import os
from collections.abc import Collection, Sequence
from contextlib import AbstractContextManager
from functools import partial
from importlib import import_module
from pathlib import Path
from unittest.mock import patch

from benchmarks.pool import JOB, SECONDS
from benchmarks.timing import WARMING, frames_a_second
from inspection.evaluation import evaluate, sources
from inspection.labels.reading import read_dataset
from inspection.lesson import Lesson
from inspection.model import Model
from inspection.networks.runner import PLAIN_VARIABLE, is_plain, lanes
from inspection.rates import describe
from inspection.samples import Dataset
from inspection.scenes.export import write_scene
from inspection.scoring import inspect
from inspection.tasks import MethodName, Task
from inspection.teaching import split, teach

RENDERED = {"train": range(150), "test": range(10_000, 10_120)}  # seeds
KEEP_HELP = "a folder to save what was made in, and to take it from again"
RATES = (
    "localisation_accuracy",
    "classification_accuracy",
    "false_alarms",
    "misses",
    "alarm_on_fault",
    "not_inspected",
)
MEANS = ("auroc", "map50", "pixel_accuracy", "mean_pixel_accuracy", "mean_iou", "frequency_weighted_iou")


def arguments(description: str | None, sets: Sequence[str]) -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=description, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path, help="the folder that holds the real sets")
    parser.add_argument("--sets", nargs="+", choices=sets, default=sets)
    parser.add_argument("--validation", action="store_true", help="for tuning: judge on groups carved out of train")
    parser.add_argument("--steps", type=int)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--device", default="cpu")
    parser.add_argument("--keep", type=Path, help=KEEP_HELP)
    return parser.parse_args()


def render_set(task: Task, folder: Path) -> None:
    """Every view and state in turn, with a third of the scenes free of faults."""
    scenes = import_module(f"inspection.scenes.{task}")
    states = [*scenes.FAULTS, *[None] * (len(scenes.FAULTS) // 2)]
    for side, seeds in RENDERED.items():
        for seed in seeds:
            view = scenes.VIEWS[seed // len(states) % len(scenes.VIEWS)]
            write_scene(scenes.render(view, seed, seed, states[seed % len(states)]), folder / side / f"{seed:05}.jpg")


def taught(
    task: Task, name: str, options: argparse.Namespace, scratch: Path, normal: Collection[str] = ()
) -> tuple[Model, Dataset]:
    """A model of this set, and the pictures to judge it on."""
    folder = scratch / name if name == "rendered" else options.data / name
    if name == "rendered":
        render_set(task, folder)
    train = read_dataset(task, [folder], "train", normal)
    if options.validation:
        train, test = split(train, Lesson(seed=1), task)
    else:
        test = read_dataset(task, [folder], "test", normal)
    model = timed_teaching(task, name, train, options)
    print(f"{name}: {speed(model, test):.1f} frames/s from file to findings")
    return model, test


def timed_teaching(task: Task, name: str, train: Dataset, options: argparse.Namespace) -> Model:
    model = kept(task, name, train, Lesson(options.steps, options.seed, options.device), "default", options.keep)
    seconds, threshold = model.card.trained_on["seconds"], model.card.calibration.threshold
    print(f"{name}: taught on {len(train.samples)} pictures in {seconds:.0f} s; threshold {threshold:.2f}")
    return model


def kept(task: Task, name: str, train: Dataset, lesson: Lesson, method: MethodName, folder: Path | None) -> Model:
    """Taught now, unless the folder holds the model of an earlier run. Empty it when the code changes."""
    if folder is None:
        return teach(task, train, lesson, method)
    folder.mkdir(parents=True, exist_ok=True)
    parts = [
        task,
        name,
        method,
        len(train.samples),
        lesson.steps or "all",
        lesson.seed,
        *map("=".join, lesson.options.items()),
    ]
    path = folder / f"{'-'.join(map(str, parts))}.safetensors"
    if not path.exists():
        teach(task, train, lesson, method).save(path)
    return Model.load(path, lesson.device)


def speed(model: Model, dataset: Dataset) -> float:
    files = [source for _, source in sources(model, dataset)]
    # Every thread's first batch on a GPU is slow.
    warming = lanes() * JOB if model.device != "cpu" and not is_plain() else WARMING
    return frames_a_second(partial(inspect, model), files, SECONDS, warming)


def plainly() -> AbstractContextManager:
    """Models that are made inside it run in plain float32 PyTorch, one frame at a time."""
    return patch.dict(os.environ, {PLAIN_VARIABLE: "1"})


def report(title: str, model: Model, dataset: Dataset) -> None:
    figures = evaluate(model, dataset)
    print(f"== {title}: {figures['pictures']} pictures")
    for key in RATES:
        if key in figures:
            print(f"  {key}: {describe(figures[key])}")
    print("  " + ", ".join(f"{key} {figures[key]:.4f}" for key in MEANS if figures.get(key) is not None))
    for key in ("ap50", "iou"):
        if key in figures:
            print(f"  {key}: " + ", ".join(f"{label} {value:.3f}" for label, value in figures[key].items()))
    for truth, row in figures["confusion"].items():
        print(f"  {truth} -> " + ", ".join(f"{label} {count}" for label, count in row.items()), flush=True)
