"""Teaches the fastener method on each set and prints its accuracy, teaching time and speed.

python -m benchmarks.fastener DATA [--sets clips sleepers rail-surface rendered] [--validation]
"""

import tempfile
from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np

from benchmarks.track import arguments, report, taught
from inspection.geometry import bounds, corners
from inspection.images import read_image
from inspection.labels.reading import read_dataset
from inspection.methods.fastener import Fastener
from inspection.methods.fastener.states import cut
from inspection.model import Model
from inspection.networks.runner import Runner
from inspection.samples import Dataset, Region
from inspection.scenes import Scene
from inspection.scenes.export import write_scene

SETS = ("clips", "sleepers", "rail-surface", "rendered")


def reframed(scene: Scene, zoom: float, degrees: float = 0) -> Scene:
    """About the middle, with the edge pixels drawn out, which is not how teaching fills a wider view."""
    height, width = scene.pixels.shape[:2]
    matrix = cv2.getRotationMatrix2D((width / 2, height / 2), degrees, zoom)
    pixels = cv2.warpAffine(scene.pixels, matrix, (width, height), borderMode=cv2.BORDER_REPLICATE)
    moved = (
        cv2.transform(np.array([corners(region.box)]), matrix)[0].clip(0, (width, height)) for region in scene.regions
    )
    return Scene(pixels, tuple(Region(r.label, bounds(points)) for r, points in zip(scene.regions, moved, strict=True)))


def relit(scene: Scene, gains: tuple[float, float, float], gamma: float) -> Scene:
    return replace(scene, pixels=(255 * (scene.pixels / 255) ** gamma * gains).clip(0, 255).astype(np.uint8))


OTHER_DAYS: dict[str, Callable[[Scene], Scene]] = {
    "closer (x1.5)": lambda scene: reframed(scene, 1.5),
    "wider (x0.5)": lambda scene: reframed(scene, 0.5),
    "turned 12 degrees": lambda scene: reframed(scene, 1.0, 12),
    "dusk": lambda scene: relit(scene, (0.5, 0.55, 0.65), 1.3),
    "glare": lambda scene: relit(scene, (1.4, 1.3, 1.15), 0.75),
}


def other_days(test: Dataset, folder: Path) -> Iterator[tuple[str, Dataset]]:
    for number, (name, change) in enumerate(OTHER_DAYS.items()):
        for sample in test.samples:
            scene = Scene(read_image(sample.path).pixels, sample.regions)
            write_scene(change(scene), folder / str(number) / sample.path.name)
        yield name, read_dataset("fastener", [folder / str(number)], "test")


def report_unusual(model: Model, test: Dataset) -> None:
    """The comparison with sound fasteners alone, at the labelled boxes: what would catch a state nobody taught."""
    assert isinstance(model.method, Fastener)
    read, scores = Runner(model.method.reader, model.device), defaultdict(list)
    for sample in test.samples:
        frame = read_image(sample.path, model.method.least_size)
        for region in sample.regions:
            scores[region.label].append(read(cut(frame, region.box)[None])[1].item())
    counts = (f"{label} {sum(score >= 0.5 for score in each)} of {len(each)}" for label, each in sorted(scores.items()))
    print("  unusual: " + ", ".join(counts))


def main() -> None:
    options = arguments(__doc__, SETS)
    for name in options.sets:
        with tempfile.TemporaryDirectory() as scratch:
            model, test = taught("fastener", name, options, Path(scratch), normal=("clips", "sleepers"))
            report(name, model, test)
            if name != "rail-surface":
                report_unusual(model, test)
            for day, changed in other_days(test, Path(scratch, "days")) if name == "clips" else ():
                report(f"{name}, {day}", model, changed)


if __name__ == "__main__":
    main()
