"""The default bogie method on real photographs, and its speed.

python -m benchmarks.bogie DATA [side] [cars] [transistor] [ballscrew] [ballscrew-normal] [rendered] [speed]
"""

import argparse
import resource
import tempfile
import time
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cache, partial
from pathlib import Path

import numpy as np

from benchmarks import pastes
from benchmarks.timing import frames_a_second
from inspection import scoring
from inspection.evaluation import alarm_metrics, predictions
from inspection.findings import Prediction, Threshold
from inspection.frames import Source
from inspection.images import read_image
from inspection.labels.reading import read_dataset
from inspection.lesson import Lesson
from inspection.model import Model
from inspection.rates import describe
from inspection.samples import Dataset, Sample
from inspection.scenes import Scene
from inspection.scenes import bogie as scenes
from inspection.scenes.export import write_scene
from inspection.teaching import teach

LENGTHS = (32, 64, 96, 128)  # of the pasted objects, in pixels of a 1400 x 1024 frame
PASTES_EACH = 15
LABELS = {"foreign object": True}
type Results = list[tuple[Sample, Prediction]]


@cache
def taught_on(*paths: Path) -> Model:
    return taught(plain(paths))


def taught(dataset: Dataset) -> Model:
    model = teach("bogie", dataset, Lesson())
    print(f"  taught on {len(dataset.samples)} pictures in {model.card.trained_on['seconds']} s", flush=True)
    return model


def measure(title: str, model: Model, dataset: Dataset, results: Results | None = None) -> dict:
    results = list(predictions(model, dataset)) if results is None else results
    metrics = alarm_metrics(dataset, results, Threshold(model.card.calibration.threshold))
    print(f"  {title}: threshold {metrics['threshold']:.3f}" + (f", AUROC {a:.4f}" if (a := metrics["auroc"]) else ""))
    for name in ("false_alarms", "misses", "top_finding_on_fault", "not_inspected"):
        if metrics[name]["of"] and (name != "not_inspected" or metrics[name]["count"]):
            print(f"    {name.replace('_', ' ')}: {describe(metrics[name])}", flush=True)
    return metrics


def plain(paths: Sequence[Path]) -> Dataset:
    return Dataset(tuple(Sample(path, path.name) for path in paths), {})


def saved(made: Callable[[int], Scene], count: int, folder: Path) -> Dataset:
    samples = []
    for number in range(count):
        scene, path = made(number), folder / f"{number}.jpg"
        write_scene(scene, path)
        samples.append(Sample(path, path.name, scene.regions))
    return Dataset(tuple(samples), LABELS)


def side(args: argparse.Namespace, scratch: Path) -> None:
    frames = sorted((args.data / "tfds/side-frame").glob("*.jpg"))
    model = taught_on(*(path for path in frames if path.stem != "28"))
    measure("supplied pastes", model, read_dataset("bogie", [args.data / "tfds/side-frame-pasted"], "test"))
    measure("the clean 28.jpg", model, plain([path for path in frames if path.stem == "28"]))


def cars(args: argparse.Namespace, scratch: Path) -> None:
    """Each side frame is left out in turn and given new objects. Settings were chosen with --tuning's objects."""
    frames = sorted((args.data / "tfds/side-frame").glob("*.jpg"))
    photos = pastes.donors(args.data, "train" if args.tuning else "test")
    rng = np.random.default_rng(1 if args.tuning else 2)
    totals = {length: np.zeros(3, int) for length in LENGTHS}
    for left_out in frames:
        model, pixels = taught_on(*(path for path in frames if path != left_out)), read_image(left_out).pixels
        measure(f"the clean {left_out.name}", model, plain([left_out]))
        for length in LENGTHS:
            made = [pastes.pasted(pixels, photos, rng, length) for _ in range(PASTES_EACH)]
            dataset = saved(made.__getitem__, len(made), scratch)
            results = list(predictions(model, dataset))
            metrics = alarm_metrics(dataset, results, Threshold(model.card.calibration.threshold))
            counts = metrics["top_finding_on_fault"]["count"], metrics["alarm_on_fault"]["count"], len(made)
            totals[length] += counts
            print("    {} px: top finding on the object {}, alarm on it {}, of {}".format(length, *counts), flush=True)
    for length, counts in totals.items():
        print("  all cars, {} px: top finding on the object {}, alarm on it {}, of {}".format(length, *counts))


def public_set(name: str, faults: bool = True) -> Callable[[argparse.Namespace, Path], None]:
    def run(args: argparse.Namespace, scratch: Path) -> None:
        train = read_dataset("bogie", [args.data / name], "train")
        model = taught(replace(train, samples=tuple(s for s in train.samples if faults or not train.faulty(s))))
        measure("test split", model, read_dataset("bogie", [args.data / name], "test"))

    return run


def rendered(args: argparse.Namespace, scratch: Path) -> None:
    for view in scenes.VIEWS:
        model = taught(saved(lambda n, view=view: scenes.render(view, n, n), 100, scratch))
        unseen = saved(
            lambda n, view=view: scenes.render(view, 1000 + n, n, scenes.FAULTS[0] if n % 3 == 0 else None),
            150,
            scratch,
        )
        measure(view, model, unseen)


def speed(args: argparse.Namespace, scratch: Path) -> None:
    """Rendered 1400 x 1024 JPEGs, each a different picture."""
    saved(lambda n: scenes.render("side", n, n), 200, scratch / "teach")
    new = saved(lambda n: scenes.render("side", 1000 + n, n), args.frames, scratch / "new")
    started, used = time.perf_counter(), time.process_time()
    teach("bogie", read_dataset("bogie", [scratch / "teach"], "train"), Lesson()).save(scratch / "model")
    print(
        f"  teaching on 200 frames: {time.perf_counter() - started:.1f} s ({time.process_time() - used:.1f} s of CPU)"
    )
    model = Model.load(scratch / "model")
    rate = frames_a_second(partial(scoring.inspect, model), [Source(sample.path) for sample in new.samples])
    print(f"  {args.frames} frames on {model.device}: {rate:.1f} frames/s")
    print(f"  most memory: {resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20:.2f} GB")


PARTS = {
    "side": side,
    "cars": cars,
    "transistor": public_set("transistor"),
    "ballscrew": public_set("ballscrew"),
    "ballscrew-normal": public_set("ballscrew", faults=False),
    "rendered": rendered,
    "speed": speed,
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder of public data sets; `rendered` and `speed` ignore it")
    parser.add_argument("parts", nargs="*", help=", ".join(PARTS))
    parser.add_argument("--tuning", action="store_true", help="paste the objects that settings may be chosen on")
    parser.add_argument("--frames", type=int, default=400, help="how many frames to time")
    args = parser.parse_args()
    for name in args.parts or PARTS:
        print(name, flush=True)
        with tempfile.TemporaryDirectory() as scratch:
            PARTS[name](args, Path(scratch))


if __name__ == "__main__":
    main()
