from dataclasses import replace

import numpy as np
import pytest

from inspection.arcing import HEAD_LOST, summarise
from inspection.errors import InputError
from inspection.findings import Reason, Threshold
from inspection.frames import Frame
from inspection.geometry import iou, overlap
from inspection.labels.reading import read_dataset
from inspection.lesson import Lesson
from inspection.merging import Sighting, merge
from inspection.methods.pantograph import Pantograph
from inspection.methods.pantograph.stills import read_stills
from inspection.samples import Dataset, Region, Sample
from inspection.scenes import pantograph as scenes
from inspection.scenes.export import write_scene
from inspection.video import read_frames

DAY, SUN, TUNNEL = 100, 102, 104  # shots


@pytest.fixture(scope="module")
def method(tmp_path_factory):
    """Taught without ever seeing a labelled arc."""
    folder = tmp_path_factory.mktemp("stills")
    for shot in range(15):
        write_scene(scenes.render("roof", 1, shot), folder / f"{shot}.jpg")
    fitted = Pantograph.fit(read_dataset("pantograph", [folder], "train"), Lesson(steps=130))
    return Pantograph.restore(fitted.weights(), fitted.labels, fitted.settings, "cpu")


@pytest.mark.parametrize("shot", [DAY, SUN, TUNNEL])
def test_the_head_is_found_and_no_light_is_an_arc(method, shot):
    scene = scenes.render("roof", 1, shot)
    (prediction,) = method.predict([Frame(scene.pixels, (640, 360))])
    assert prediction.reason is None
    assert prediction.score < 0.5
    assert [iou(f.box, scene.regions[0].box) > 0.5 for f in prediction.findings if not f.fault] == [True]


@pytest.mark.parametrize("shot", [DAY, SUN, TUNNEL])
def test_an_arc_is_boxed_in_the_originals_pixels(method, shot):
    scene = scenes.render("roof", 1, shot, "arcing")
    arc = method.predict([Frame(scene.pixels, (1920, 1080))])[0].findings[0]
    assert (arc.label, arc.score >= 0.5) == ("arcing", True)
    assert overlap(arc.box, tuple(3 * edge for edge in scene.regions[1].box)) > 0.5


def test_a_video_gives_its_arcs_and_a_long_loss_of_the_head(method, tmp_path):
    path = tmp_path / "run.mp4"
    scenes.render_video(path, 1, DAY, 3.6, arcs=[(0.2, 0.24), (0.48, 0.68)], lost=[(0.8, 0.92), (1.4, 3.6)])
    frames = list(read_frames(path))
    predictions = method.predict(frames)
    seen = [(f, frame.time) for frame, p in zip(frames, predictions, strict=True) for f in p.findings if f.fault]
    events = merge("pantograph", [Sighting(n, 0, f, time, 0.04) for n, (f, time) in enumerate(seen)], Threshold(0.5))
    assert [(event.peak.finding.label, *np.round(event.span, 2)) for event in events] == [
        ("arcing", 0.2, 0.24),
        ("arcing", 0.48, 0.68),
        (HEAD_LOST, 1.4, 3.6),
    ]
    inspected = 0.04 * sum(prediction.reason is None for prediction in predictions)
    assert summarise([event.span for event in events[:2]], inspected).rate == pytest.approx(6 / 32)


def test_a_head_unseen_in_the_dark_is_not_inspected_but_not_lost(method):
    dark = np.random.default_rng(0).integers(0, 8, (360, 640, 3), np.uint8)
    (prediction,) = method.predict([Frame(dark, (640, 360), time=1.0)])
    assert prediction.reason == Reason.TOO_DARK
    assert HEAD_LOST not in {finding.label for finding in prediction.findings}


def test_a_real_arc_is_taken_from_a_flash_box_or_found_in_a_head_box(tmp_path):
    scene = scenes.render("roof", 1, DAY, "arcing")
    write_scene(scene, tmp_path / "arc.jpg")
    head, flash = scene.regions
    boxed = Sample(tmp_path / "arc.jpg", "run", scene.regions)
    samples = boxed, replace(boxed, regions=(Region("arcing", head.box),))
    stills = read_stills(Dataset(samples, {"normal": False, "arcing": True}), Lesson(), np.random.default_rng(0))
    assert [(still.head, overlap(still.arcs[0], flash.box) > 0.6) for still in stills] == [(head.box, True)] * 2


def test_teaching_without_a_boxed_head_says_what_to_draw(tmp_path):
    with pytest.raises(InputError, match="box labelled `normal`"):
        Pantograph.fit(Dataset((Sample(tmp_path / "a.jpg", "run", labelled=False),), {}), Lesson())


def test_the_fast_path_gives_the_same_alarms_as_plain_pytorch(method, alarms_by_both_paths):
    frames = [Frame(scenes.render("roof", 1, DAY, fault).pixels, (640, 360)) for fault in (None, "arcing")]
    assert [*map(bool, alarms_by_both_paths(method, frames))] == [False, True]
