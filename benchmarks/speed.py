"""Each default method's speed beside its published network's, at the paper's size in plain PyTorch.

python -m benchmarks.speed [--data DATA] [--sets bogie/rendered fastener/clips] [--device cuda] [--keep FOLDER]

Rendered sets need only the `inspection` package. Rates are from file to findings. The published networks get one
training step, so they say nothing of accuracy: `benchmarks.published` does. On a GPU the default runs both in one
process, as the command line runs it, and in as many as a worker starts.
"""

import argparse
import tempfile
from dataclasses import replace
from pathlib import Path
from typing import cast

import cv2

from benchmarks import published, track
from benchmarks.pool import Pool
from inspection.devices import inspecting_processes
from inspection.evaluation import predictions, sources
from inspection.findings import Threshold
from inspection.images import read_image
from inspection.labels.reading import read_dataset
from inspection.lesson import Lesson
from inspection.methods.registry import method_class
from inspection.model import Model
from inspection.samples import Dataset, Sample
from inspection.scenes import Scene
from inspection.scenes.export import write_scene
from inspection.tasks import TASKS, Task

FASTENER_FRAME = (2048, 2000)
COMPARED = 24  # pictures whose alarms are held to plain PyTorch's


def enlarged(test: Dataset, folder: Path) -> Dataset:
    """Rendered track is small; a track camera's frame takes longer to decode."""
    samples = [Sample(folder / sample.path.name, sample.group) for sample in test.samples[:24]]
    for sample, large in zip(test.samples, samples, strict=False):
        write_scene(Scene(cv2.resize(read_image(sample.path).pixels, FASTENER_FRAME), ()), large.path)
    return replace(test, samples=tuple(samples))


def untrained(default: Model, train: Dataset) -> Model:
    """Its card is the default's, so that the same checks of picture quality are timed."""
    kind = method_class(default.card.task, "published")
    batch = {"batch": "8"} if default.card.task == "bogie" else {}
    some = replace(train, samples=train.samples[:: len(train.samples) // 40 + 1])
    method = kind.fit(some, Lesson(steps=1, device=default.device, options=batch))
    return Model(replace(default.card, method="published", labels=method.labels), method, default.device)


def agreement(path: Path, device: str, test: Dataset) -> str:
    """How many pictures have the alarms that plain PyTorch gives them, and the largest difference of score."""
    some = replace(test, samples=test.samples[:COMPARED])
    fast = list(predictions(model := Model.load(path, device), some))
    with track.plainly():
        plain = list(predictions(Model.load(path, device), some))
    alarms, same, gap = Threshold(model.card.calibration.threshold).alarms, 0, 0.0
    for (_, one), (_, other) in zip(fast, plain, strict=True):
        ours, theirs = (sorted(finding.label for finding in filter(alarms, each.findings)) for each in (one, other))
        same += (ours, one.reason) == (theirs, other.reason)
        gap = max(gap, abs((one.score or 0) - (other.score or 0)))
    return f"{same} of {len(fast)}, within {gap:.3f}"


def compare(task: Task, name: str, options: argparse.Namespace, pool: Pool, scratch: Path) -> None:
    folder = published.folder_of(task, name, options, scratch)
    train, test = (read_dataset(task, [folder], split) for split in ("train", "test"))
    if (task, name) == ("fastener", "rendered"):
        test = enlarged(test, scratch / "large")
    default = track.kept(task, name, train, Lesson(device=options.device), "default", options.keep)
    default.save(path := scratch / "default.safetensors")
    rates = [track.speed(default, test)]
    if pool.size > 1:
        rates.append(pool.frames_a_second(path, options.device, [source for _, source in sources(default, test)]))
    with track.plainly():
        theirs = track.speed(untrained(default, train), test)
    size = "{} x {}".format(*read_image(test.samples[0].path).size)
    ours, same = " | ".join(f"{rate:.1f}" for rate in rates), agreement(path, options.device, test)
    print(f"| {task}/{name} | {size} | {ours} | {theirs:.2f} | {rates[-1] / theirs:.1f} | {same} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--data", type=Path, help="the folder that holds the real sets")
    rendered = [f"{task}/rendered" for task in TASKS]
    parser.add_argument("--sets", nargs="+", choices=published.SETS, default=rendered, metavar="SET")
    parser.add_argument("--keep", type=Path, help=track.KEEP_HELP)
    parser.add_argument("--device", default="cpu")
    options = parser.parse_args()
    if not options.data and not set(options.sets) <= set(rendered):
        parser.error("real sets need --data")
    with Pool(1 if options.device == "cpu" else inspecting_processes()) as pool:
        shared = [f"in {pool.size} processes"] if pool.size > 1 else []
        columns = ["set", "pixels", "default, frames/s", *shared, "published", "times", "alarms as in plain PyTorch"]
        print(f"| {' | '.join(columns)} |\n{'| --- ' * len(columns)}|")
        for task, name in (each.split("/") for each in options.sets):
            with tempfile.TemporaryDirectory() as scratch:
                compare(cast(Task, task), name, options, pool, Path(scratch))


if __name__ == "__main__":
    main()
