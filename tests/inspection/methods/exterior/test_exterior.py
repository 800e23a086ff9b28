from dataclasses import replace

import cv2
import numpy as np
import pytest

from inspection.errors import InputError
from inspection.findings import Reason
from inspection.frames import Frame
from inspection.geometry import overlap
from inspection.labels.reading import read_dataset
from inspection.lesson import Lesson
from inspection.methods.exterior import Exterior, classifier
from inspection.methods.exterior.parts import part_labels
from inspection.samples import Dataset, Region, Sample
from inspection.scenes import exterior as scenes
from inspection.scenes.export import write_scene

CAR = 101


@pytest.fixture(scope="module")
def method(tmp_path_factory):
    folder = tmp_path_factory.mktemp("cars")
    for car in range(4):
        for shot, fault in enumerate([None, "dirt", *scenes.FAULTS[car % 2 :: 2]]):
            write_scene(scenes.render("side", car, shot, fault), folder / str(car) / f"{shot}.jpg")
    fitted = Exterior.fit(read_dataset("exterior", [folder], "train"), Lesson(steps=280))
    return Exterior.restore(fitted.weights(), fitted.labels, fitted.settings, "cpu")


def frame(pixels, *references):
    return Frame(pixels, pixels.shape[1::-1], references=tuple(map(frame, references)))


def shot(number, fault=None):
    return scenes.render("side", CAR, number, fault).pixels


def box_of(number, label):
    return next(region.box for region in scenes.render("side", CAR, number, label).regions if region.label == label)


def alarms(method, *pictures):
    (prediction,) = method.predict([frame(*pictures)])
    return [finding for finding in prediction.findings if finding.fault and finding.score >= 0.5]


@pytest.mark.parametrize("fault", scenes.FAULTS)
def test_each_fault_alarms_where_it_is(method, fault):
    assert {overlap(alarm.box, box_of(2, fault)) > 0.5 for alarm in alarms(method, shot(2, fault), shot(0))} == {True}


def test_a_hurried_teaching_names_the_faults(method):
    named = [alarms(method, shot(2, fault), shot(0))[0].label == fault for fault in scenes.FAULTS]
    assert sum(named) >= 3


def test_a_mirrored_pass_alarms_on_its_fault_alone(method):
    pixels = cv2.flip(shot(2, "missing"), 1)
    x0, y0, x1, y1 = box_of(2, "missing")
    (alarm,) = alarms(method, pixels, shot(0))
    assert overlap(alarm.box, (pixels.shape[1] - x1, y0, pixels.shape[1] - x0, y1)) > 0.5


def test_dirt_and_turning_wheels_are_kept_but_do_not_alarm(method):
    (prediction,) = method.predict([frame(shot(3, "dirt"), shot(0))])
    assert prediction.reason is None
    assert prediction.score < 0.5
    assert {"dirt", "moving part", "part:door", "moving"} <= {f.label for f in prediction.findings if not f.fault}


def test_a_thing_caught_in_a_wheel_alarms_and_names_the_part(method):
    x0, y0, x1, y1 = box_of(3, "moving part")
    caught = cv2.circle(shot(3), (int(x0 + x1) // 2 + 8, int(y0 + y1) // 2), 16, (40, 110, 210), -1)
    assert [alarm.part for alarm in alarms(method, caught, shot(0))] == ["wheelset"]


def test_recent_passes_that_show_a_fault_cannot_excuse_it(method):
    recent = [shot(number, "other") for number in (1, 2, 3)]
    assert not alarms(method, shot(4, "other"), recent[-1])
    assert alarms(method, shot(4, "other"), shot(0), *recent)


def test_without_a_usable_baseline_a_pass_is_never_clear(method):
    roof = scenes.render("roof", CAR, 0).pixels
    frames = [frame(shot(1)), frame(shot(1), roof), frame(shot(1, "missing"), roof, shot(0))]
    predictions = method.predict(frames)
    assert [prediction.reason for prediction in predictions] == [Reason.NO_REFERENCE] * 3
    assert predictions[2].score >= 0.5


def test_boxes_are_in_the_originals_pixels(method):
    pixels = shot(2, "missing")
    large = [cv2.resize(picture, None, fx=1.25, fy=1.25) for picture in (pixels, shot(0))]
    (prediction,) = method.predict([replace(frame(*large), size=(1280, 384))])
    assert overlap(prediction.findings[0].box, box_of(2, "missing")) > 0.5


def test_tiles_leave_no_seams(method, monkeypatch):
    pair = shot(2, "other"), shot(2)
    whole = method.classifier.logits(*pair)
    monkeypatch.setattr(classifier, "TILE", 256)
    np.testing.assert_allclose(method.classifier.logits(*pair), whole, atol=0.05)


def test_a_harmless_class_on_a_baseline_is_a_part(tmp_path):
    def sample(*labels):
        return Sample(tmp_path, "car", tuple(Region(label, (0, 0, 9, 9)) for label in labels))

    labels = dict.fromkeys(["compressor", "dirt", "grease", "part:door", "moving"], False) | {"crack": True}
    dataset = Dataset((sample("compressor", "dirt", "crack"), sample("grease", "part:door", "moving")), labels)
    assert part_labels(dataset) == ["compressor", "moving", "part:door"]


def test_teaching_says_so_when_no_two_passes_match(tmp_path):
    for view in scenes.VIEWS:
        write_scene(scenes.render(view, 0, 0), tmp_path / f"{view}.jpg")
    with pytest.raises(InputError, match="at least three passes"):
        Exterior.fit(read_dataset("exterior", [tmp_path], "train"), Lesson(steps=1))


class ByLevel(classifier.Classifier):
    """Its log odds are the difference in grey level, less 5."""

    def __init__(self):
        pass

    def logits(self, pixels, reference):
        return np.abs(pixels - reference)[::4, ::4, 0] - 5

    def fault_odds(self, logits):
        return logits


@pytest.mark.parametrize(
    ("baseline", "recent", "expected"),
    [
        (0, [3, 3], -1),  # they agree with the baseline, and excuse
        (0, [5, 5], 1),  # they show it growing, and do not
        (1, [-3.5, -3.5], 3),  # they confirm
        (0, [], 1),
    ],
)
def test_recent_passes_excuse_a_doubt_only_where_they_agree_with_the_baseline(baseline, recent, expected):
    def marked(level):
        picture = np.zeros((402, 601, 1), np.float32)
        picture[200:220, 300:320] = picture[390:, 590:] = picture[:8, :8] = level
        return picture

    judge, new = ByLevel(), marked(6)
    odds = judge.weighed(judge.logits(new, marked(baseline)), new, marked(baseline), map(marked, recent))
    assert odds[[0, 52, 99], [0, 77, 149]] == pytest.approx(expected) and odds[20, 20] == -5


def test_the_fast_path_gives_the_same_alarms_as_plain_pytorch(method, alarms_by_both_paths):
    frames = [frame(shot(2, fault), shot(0), shot(1)) for fault in ("missing", "other")]
    assert all(alarms_by_both_paths(method, frames))
