"""What the fastener and trough benchmarks share: their options, rendered sets and report."""

import argparse
import time
from collections.abc import Collection, Sequence
from importlib import import_module
from pathlib import Path

from inspection.evaluation import evaluate
from inspection.frames import Source
from inspection.labels.reading import read_dataset
from inspection.lesson import Lesson
from inspection.model import Model
from inspection.rates import describe
from inspection.samples import Dataset
from inspection.scenes.export import write_scene
from inspection.scoring import inspect
from inspection.tasks import Task
from inspection.teaching import split, teach

RENDERED = {"train": range(150), "test": range(10_000, 10_120)}  # seeds
RATES = (
    "localisation_accuracy",
    "classification_accuracy",
    "false_alarms",
    "misses",
    "alarm_on_fault",
    "not_inspected",
)
MEANS = ("map50", "pixel_accuracy", "mean_pixel_accuracy", "mean_iou", "frequency_weighted_iou")


def arguments(description: str | None, sets: Sequence[str]) -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=description, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path, help="the folder that holds the real sets")
    parser.add_argument("--sets", nargs="+", choices=sets, default=sets)
    parser.add_argument("--validation", action="store_true", help="for tuning: judge on groups carved out of train")
    parser.add_argument("--steps", type=int)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--device", default="cpu")
    parser.add_argument("--keep", type=Path, help="a folder to save the models in")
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
    print(f"{name}: {_speed(model, test):.1f} frames/s from file to findings")
    return model, test


def timed_teaching(task: Task, name: str, train: Dataset, options: argparse.Namespace) -> Model:
    started, spent = time.perf_counter(), time.process_time()
    model = teach(task, train, Lesson(options.steps, options.seed, options.device))
    print(
        f"{name}: taught on {len(train.samples)} pictures in {time.perf_counter() - started:.0f} s "
        f"({time.process_time() - spent:.0f} s of CPU); threshold {model.card.calibration.threshold:.2f}"
    )
    if options.keep:
        options.keep.mkdir(parents=True, exist_ok=True)
        model.save(options.keep / f"{task}-{name}.safetensors")
    return model


def _speed(model: Model, dataset: Dataset) -> float:
    sources = [Source(sample.path) for sample in dataset.samples[:30]]
    list(inspect(model, sources[:4]))
    started = time.perf_counter()
    return len(list(inspect(model, sources))) / (time.perf_counter() - started)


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
