from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from inspection.errors import InputError
from inspection.findings import Reason, Threshold
from inspection.frames import Frame
from inspection.geometry import iou
from inspection.labels.masks import filled
from inspection.labels.reading import read_dataset
from inspection.lesson import Lesson
from inspection.methods.fastener import NOT_FOUND, UNUSUAL, Fastener, boxed_samples
from inspection.metrics.detection import detection_metrics
from inspection.networks.runner import PLAIN_VARIABLE
from inspection.samples import Dataset, Sample
from inspection.scenes import fastener
from inspection.scenes.export import write_scene


@pytest.fixture(scope="module")
def method(tmp_path_factory):
    """Taught only normal and missing."""
    folder = tmp_path_factory.mktemp("fasteners")
    for seed in range(16):
        write_scene(fastener.render("slab", seed, seed, "missing" if seed % 2 else None), folder / f"{seed}.jpg")
    taught = Fastener.fit(read_dataset("fastener", [folder], "train"), Lesson(steps=80))
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv(PLAIN_VARIABLE, "1")  # exporting would take longer than these few frames
        yield Fastener.restore(taught.weights(), taught.labels, taught.settings, "cpu")


def frame(pixels):
    return Frame(pixels, pixels.shape[1::-1])


def alarms(prediction):
    return [finding for finding in prediction.findings if Threshold(0.5).alarms(finding)]


def test_unseen_fasteners_are_located_named_and_outlined(method):
    scenes = [fastener.render("slab", 100 + n, n, fault) for n, fault in enumerate([None, "missing", "missing"])]
    predictions = method.predict([frame(scene.pixels) for scene in scenes])
    figures = detection_metrics((scene.regions, p.findings) for scene, p in zip(scenes, predictions, strict=True))
    assert (figures["classification_accuracy"]["count"], figures["spurious"]) == (12, 0)
    assert [bool(alarms(prediction)) for prediction in predictions] == [False, True, True]
    truth = scenes[0].regions[0]
    found = max(predictions[0].findings, key=lambda finding: iou(finding.box, truth.box))
    first, second = (filled(np.array(each.outline), (960, 640)) for each in (truth, found))
    assert (first & second).sum() > 0.75 * (first | second).sum()


def test_a_prediction_does_not_depend_on_the_batch_or_the_frames_size(method):
    pixels = fastener.render("slab", 110, 0, "missing").pixels
    (alone,) = method.predict([frame(pixels)])
    _, enlarged = method.predict([frame(pixels[:500]), Frame(pixels, (1280, 1920))])
    assert [f.score for f in enlarged.findings] == pytest.approx([f.score for f in alone.findings], abs=0.02)
    assert np.divide(alarms(enlarged)[0].box, 2) == pytest.approx(alarms(alone)[0].box, abs=0.1)


def test_a_state_that_nobody_taught_alarms_as_unusual(method):
    scene = fastener.render("slab", 121, 0, "foreign object")
    covered = next(region for region in scene.regions if region.label != "normal")
    (prediction,) = method.predict([frame(scene.pixels)])
    assert [f.label for f in alarms(prediction) if iou(f.box, covered.box) > 0.4] == [UNUSUAL]


def test_a_fastener_that_is_gone_without_trace_is_expected_and_not_found(method):
    scene = fastener.render("slab", 130, 0)
    x0, y0, x1, y1 = map(round, scene.regions[0].box)
    pixels = scene.pixels.copy()
    pixels[y0 - 15 : y1 + 15, x0 - 15 : x1 + 5] = pixels[y0 - 130 : y0 - 110, 20:60].mean((0, 1))
    (alarm,) = alarms(method.predict([frame(pixels)])[0])
    assert alarm.label == NOT_FOUND
    assert iou(alarm.box, scene.regions[0].box) > 0.5


def test_a_frame_with_no_fastener_is_not_inspected(method):
    bare = np.tile(fastener.render("slab", 140, 0).pixels[:80], (12, 1, 1))
    assert method.predict([frame(bare)])[0].reason == Reason.PART_NOT_FOUND


def test_an_unlabelled_picture_is_never_background():
    marked = Sample(Path("a.jpg"), "a", fastener.render("slab", 0, 0).regions)
    empty = Sample(Path("b.jpg"), "b")
    others = replace(empty, labelled=False), replace(empty, whole_label="normal")
    assert boxed_samples(Dataset((marked, empty, *others), {"normal": False})) == [marked, empty]
    with pytest.raises(InputError, match="No picture has a labelled fastener"):
        boxed_samples(Dataset((empty, others[0]), {}))


def test_the_fast_path_gives_the_same_alarms_as_plain_pytorch(method, alarms_by_both_paths):
    frames = [frame(fastener.render("slab", 100 + n, n, fault).pixels) for n, fault in enumerate([None, "missing"])]
    assert [*map(bool, alarms_by_both_paths(method, frames))] == [False, True]
