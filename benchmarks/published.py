"""Teaches the default and the published method on the same split, and prints them side by side.

python -m benchmarks.published DATA [--sets bogie/transistor trough/rendered] [--steps N] [--ablation]

--steps bounds each published network; the defaults keep their own schedules.
"""

import argparse
import tempfile
from collections.abc import Iterator, Mapping
from dataclasses import replace
from importlib import import_module
from pathlib import Path
from typing import Any, cast

from benchmarks import exterior, track
from inspection.evaluation import evaluate
from inspection.labels.reading import read_dataset
from inspection.lesson import Lesson
from inspection.methods.registry import method_class
from inspection.model import Model
from inspection.samples import Dataset
from inspection.scenes.export import write_scene
from inspection.tasks import TASKS, MethodName, Task
from inspection.teaching import split

REAL = ("bogie/transistor", "exterior/ballscrew", "pantograph/pantograph", "fastener/clips", "trough/concrete")
SETS = (*REAL, *(f"{task}/rendered" for task in TASKS))
UNET = {"basic_block": "off", "bottleneck": "off", "attention": "off"}
ABLATIONS: dict[Task, list[dict[str, str]]] = {
    "bogie": [{"attention": kind} for kind in ("none", "cbam", "self")],
    "exterior": [{"classifier": "off"}, {"transformer": "off"}, {"triplet": "off"}],
    "pantograph": [{"batch_norm": "off"}, {"receptive_field": "off"}, {"batch_norm": "off", "receptive_field": "off"}],
    "fastener": [{"anchors": "standard"}],
    "trough": [UNET, {"bottleneck": "off", "attention": "off"}, {"attention": "off"}, {"dice": "off"}],
}
MEASURES: dict[Task, tuple[str, ...]] = {
    "bogie": ("auroc",),
    "exterior": ("auroc", "changes_found", "classification_accuracy"),
    "pantograph": ("map50",),
    "fastener": ("localisation_accuracy", "classification_accuracy"),
    "trough": ("mean_pixel_accuracy", "mean_iou"),
}
ALARMS = ("misses", "false_alarms", "not_inspected")


def render(task: Task, folder: Path) -> None:
    """Bogies are taught without faults, and an arcing head is boxed as a whole, as in the papers."""
    if task == "exterior":
        return exterior.render_set(folder)
    if task in ("fastener", "trough"):
        return track.render_set(task, folder)
    scenes = import_module(f"inspection.scenes.{task}")
    for side, seeds in track.RENDERED.items():
        for seed in seeds:
            fault = scenes.FAULTS[0] if seed % 3 == 0 and (task, side) != ("bogie", "train") else None
            scene = scenes.render(scenes.VIEWS[0], seed, seed, fault)
            if fault and task == "pantograph":
                scene = replace(scene, regions=(replace(scene.regions[0], label=fault),))
            write_scene(scene, folder / side / f"{seed:05}.jpg")


def folder_of(task: Task, name: str, options: argparse.Namespace, scratch: Path) -> Path:
    """Where a set lies. A rendered one is drawn now, unless it was kept."""
    if name != "rendered":
        return options.data / name
    if not (folder := (options.keep or scratch) / f"{task}-rendered").exists():
        render(task, draft := folder.with_suffix(".part"))
        draft.rename(folder)
    return folder


def cell(figure: Any) -> str:
    if isinstance(figure, dict):
        return f"{figure['count']} of {figure['of']}"
    return "n/a" if figure is None else f"{figure:.3f}"


def measured(model: Model, test: Dataset) -> list[str]:
    figures = evaluate(model, test)
    accuracy = (cell(figures[key]) for key in MEASURES[model.card.task] + ALARMS)
    return [*accuracy, f"{model.card.trained_on['seconds']:.0f}", f"{track.speed(model, test):.1f}"]


def on_held_out(model: Model, train: Dataset, lesson: Lesson) -> str:
    """The same measures on the groups that teaching kept back for its threshold. A bogie set has no fault there."""
    task = model.card.task
    if task == "bogie" or not model.card.trained_on["held_out"]:
        return "n/a"
    figures = evaluate(model, split(train, lesson, task)[1])
    return "; ".join(cell(figures[key]) for key in MEASURES[task])


def lessons(task: Task, options: argparse.Namespace) -> Iterator[tuple[str, MethodName, Lesson]]:
    lesson = Lesson(seed=options.seed, device=options.device)
    if not options.published_only:
        yield "default", "default", lesson
    own = {name: value for name, value in options.option if name in method_class(task, "published").options}
    for change in [{}, *(ABLATIONS[task] if options.ablation else [])]:
        title = f"published {spelt(own | change)}".strip()
        yield title, "published", replace(lesson, steps=options.steps, options=own | change)


def spelt(options: Mapping[str, str]) -> str:
    return " ".join(f"{name}={value}" for name, value in options.items())


def compare(task: Task, name: str, options: argparse.Namespace, scratch: Path) -> None:
    folder = folder_of(task, name, options, scratch)
    train = read_dataset(task, [folder], "train")
    train, test = (
        split(train, Lesson(seed=1), task) if options.validation else (train, read_dataset(task, [folder], "test"))
    )
    budget = f"at most {options.steps} steps" if options.steps else "the full schedule"
    print(f"\n{task}/{name}: taught on {len(train.samples)}, judged on {len(test.samples)}; published has {budget}\n")
    measures = (key.replace("_", " ") for key in MEASURES[task] + ALARMS)
    columns = ["method", *measures, "teaching s", "frames/s", "on validation"]
    print(f"| {' | '.join(columns)} |\n{'| --- ' * len(columns)}|")
    for title, method, lesson in lessons(task, options):
        model = track.kept(task, name, train, lesson, method, options.keep)
        print(f"| {title} | {' | '.join(measured(model, test))} | {on_held_out(model, train, lesson)} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path, help="the folder that holds the real sets; rendered ones ignore it")
    parser.add_argument("--sets", nargs="+", choices=SETS, default=SETS, metavar="SET", help=", ".join(SETS))
    parser.add_argument("--steps", type=int)
    parser.add_argument("--ablation", action="store_true", help="also teach with each paper's additions changed")
    parser.add_argument(
        "--option",
        action="append",
        default=[],
        type=lambda text: text.split("=", 1),
        metavar="NAME=VALUE",
        help="for each published method that has it",
    )
    parser.add_argument("--published-only", action="store_true")
    parser.add_argument("--validation", action="store_true", help="for tuning: judge on groups carved out of train")
    parser.add_argument("--keep", type=Path, help=track.KEEP_HELP)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--device", default="cpu")
    options = parser.parse_args()
    known = {name for task in TASKS for name in method_class(task, "published").options}
    if any(len(option) != 2 or option[0] not in known for option in options.option):
        parser.error(f"--option takes NAME=VALUE, where NAME is one of {', '.join(sorted(known))}")
    for task, name in (each.split("/") for each in options.sets):
        with tempfile.TemporaryDirectory() as scratch:
            compare(cast(Task, task), name, options, Path(scratch))


if __name__ == "__main__":
    main()
