from dataclasses import replace
from functools import cache, cached_property

import cv2
import numpy as np
import pytest
import torch
from PIL import Image

from inspection.geometry import centre
from inspection.images import read_image
from inspection.labels.reading import read_dataset
from inspection.lesson import Lesson
from inspection.methods.registry import method_class
from inspection.networks.runner import PLAIN_VARIABLE
from inspection.samples import Region
from inspection.scenes import Scene, exterior, fastener, pantograph, trough
from inspection.scenes.export import write_scene

TINY = {
    "bogie": Lesson(110, options={"size": "64", "width": "16", "batch": "8", "optimiser": "adam"}),
    "exterior": Lesson(60, options={"width": "16"}),
    "pantograph": Lesson(
        80, options={"size": "96", "batch": "8", "optimiser": "adam", "augment": "off", "finetune": "off"}
    ),
    "fastener": Lesson(
        100, options={"size": "128", "width": "16", "backbone": "resnet18", "finetune": "off", "optimiser": "adam"}
    ),
    "trough": Lesson(100, options={"size": "64", "width": "8", "batch": "2"}),
}


def reduced(scene, factor):
    regions = (
        Region(r.label, tuple(edge / factor for edge in r.box), tuple((x / factor, y / factor) for x, y in r.outline))
        for r in scene.regions
    )
    return Scene(np.asarray(Image.fromarray(scene.pixels).reduce(factor)), tuple(regions))


def one_sleeper(scene):
    """A fastener scene cut down to its first two fasteners, or to the two that hold its fault."""
    middle = centre(max(scene.regions, key=lambda region: region.label != "normal").box)[1]
    x, y = scene.pixels.shape[1] // 2 - 192, round(middle) - 128
    regions = (
        Region(r.label, tuple(np.subtract(r.box, (x, y, x, y))), tuple((a - x, b - y) for a, b in r.outline))
        for r in scene.regions
        if abs(centre(r.box)[1] - middle) < 128
    )
    return Scene(scene.pixels[y : y + 256, x : x + 384], tuple(regions))


def wheel_and_beams():
    """Three tiles, plain enough to be learnt in seconds and too unlike to be redrawn without their codes."""
    pixels = np.full((128, 384, 3), 40, np.uint8)
    pixels[:64, :128] = pixels[64:, 256:] = 200
    return Scene(cv2.circle(pixels, (192, 64), 44, (200, 200, 200), -1), ())


SCENES = {
    "bogie": lambda: [wheel_and_beams()] * 3,
    "exterior": lambda: [
        reduced(exterior.render("side", 0, shot, fault), 2) for shot, fault in enumerate([None, None, "foreign object"])
    ],
    "pantograph": lambda: [pantograph.render("roof", 0, n, "arcing" if n % 2 else None) for n in range(4)],
    "fastener": lambda: [
        one_sleeper(fastener.render("slab", n, n, fault)) for n, fault in enumerate([None, "missing"])
    ],
    "trough": lambda: [trough.render("trough", n, n, fault) for n, fault in enumerate([None, "missing", "missing"])],
}


class Tiny:
    """A few rendered pictures of one task, and its published network at the smallest size."""

    def __init__(self, task, folder):
        self.task, self.lesson, self.kind = task, TINY[task], method_class(task, "published")
        for number, scene in enumerate(SCENES[task]()):
            write_scene(scene, folder / "place" / f"{number}.jpg")
        self.dataset = read_dataset(task, [folder], "train")

    @cached_property
    def method(self):
        return self.fit()

    def fit(self, options=None, **changes):
        lesson = replace(self.lesson, options={**self.lesson.options, **(options or {})}, **changes)
        return self.kind.fit(self.dataset, lesson)

    def frames(self):
        frames = [read_image(sample.path) for sample in self.dataset.samples]
        return [replace(frame, references=(frames[0],)) for frame in frames] if self.task == "exterior" else frames

    def results(self):
        """Each taught picture with its prediction."""
        predictions = self.method.predict(frames := self.frames())
        sized = (replace(prediction, size=frame.size) for prediction, frame in zip(predictions, frames, strict=True))
        return list(zip(self.dataset.samples, sized, strict=True))


@pytest.fixture(scope="session")
def tiny(tmp_path_factory):
    return cache(lambda task: Tiny(task, tmp_path_factory.mktemp(task)))


@pytest.fixture(autouse=True)
def one_plain_thread(monkeypatch):
    """Exporting, or sharing out work this small, would take longer than doing it."""
    monkeypatch.setenv(PLAIN_VARIABLE, "1")
    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    yield
    torch.set_num_threads(threads)
