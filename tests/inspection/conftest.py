import cv2
import pytest
from PIL import Image

from inspection.lesson import Lesson
from inspection.model import Model
from inspection.samples import Dataset, Sample
from inspection.scenes import bogie
from inspection.teaching import teach


@pytest.fixture(scope="session")
def bogie_model_file(tmp_path_factory):
    """A small model of rendered bogie sides, at 700 x 512."""
    folder = tmp_path_factory.mktemp("bogie")
    samples = []
    for car in range(24):
        path = folder / f"{car}.jpg"
        Image.fromarray(bogie.render("side", car, car).pixels).reduce(2).save(path, quality=90)
        samples.append(Sample(path, str(car)))
    teach("bogie", Dataset(tuple(samples), {}), Lesson(steps=60)).save(folder / "model")
    return folder / "model"


@pytest.fixture(scope="session")
def bogie_model(bogie_model_file):
    return Model.load(bogie_model_file, "cpu")


@pytest.fixture
def bogie_picture(tmp_path):
    """Saves a car that the model has not seen, and returns it as a sample."""

    def save(car, faulty=False, change=lambda pixels: pixels, view="side", ending=".png"):
        scene = bogie.render(view, 100 + car, car, bogie.FAULTS[0] if faulty else None)
        path = tmp_path / f"{len(list(tmp_path.iterdir()))}{ending}"
        cv2.imwrite(str(path), change(scene.pixels[..., 0]))
        return Sample(path, path.name, scene.regions)

    return save
