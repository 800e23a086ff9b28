from dataclasses import replace
from functools import cache, cached_property

import numpy as np
import pytest
import torch
from PIL import Image

from inspection.images import read_image
from inspection.labels.reading import read_dataset
from inspection.lesson import Lesson
from inspection.methods.registry import method_class
from inspection.networks.runner import PLAIN_VARIABLE
from inspection.samples import Region
from inspection.scenes import Scene, bogie, exterior, fastener, pantograph, trough
from inspection.scenes.export import write_scene

TINY = {
    "bogie": Lesson(80, options={"size": "64", "width": "8", "batch": "8", "optimiser": "adam"}),
    "exterior": Lesson(60, options={"width": "16"}),
    "pantograph": Lesson(
        80, options={"size": "96", "batch": "8", "optimiser": "adam", "augment": "off", "finetune": "off"}
    ),
    "fastener": Lesson(
        140, options={"size": "128", "width": "16", "backbone": "resnet18", "finetune": "off", "optimiser": "adam"}
    ),
    "trough": Lesson(120, options={"size": "64", "width": "8", "batch": "2"}),
}


def reduced(scene, factor):
    regions = (
        Region(r.label, tuple(edge / factor for edge in r.box), tuple((x / factor, y / factor) for x, y in r.outline))
        for r in scene.regions
    )
    return Scene(np.asarray(Image.fromarray(scene.pixels).reduce(factor)), tuple(regions))


SCENES = {
    "bogie": lambda: [reduced(bogie.render("side", car, car), 4) for car in range(3)],
    "exterior": lambda: [
        reduced(exterior.render("side", 0, shot, fault), 2) for shot, fault in enumerate([None, None, "foreign object"])
    ],
    "pantograph": lambda: [pantograph.render("roof", 0, n, "arcing" if n % 2 else None) for n in range(4)],
    "fastener": lambda: [fastener.render("slab", n, n, fault) for n, fault in enumerate([None, "missing"])],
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
