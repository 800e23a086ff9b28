from dataclasses import replace

import cv2
import numpy as np
import pytest
import torch

from inspection.evaluation import evaluate
from inspection.findings import Finding, Prediction, Reason
from inspection.frames import Frame, Source
from inspection.geometry import corners
from inspection.images import read_image
from inspection.model import Model
from inspection.samples import Dataset, Region, Sample
from inspection.scoring import inspect
from inspection.video import write_video

BOX = (100.0, 100.0, 200.0, 200.0)


class Scripted:
    """Stands in for a method, to show what `scoring` does around one."""

    def __init__(self, *findings, most=1000):
        self.findings, self.most, self.frames = list(findings), most, []

    def least_size(self, size):
        return 1, 1

    def predict(self, frames):
        if len(frames) > self.most:
            raise torch.OutOfMemoryError
        self.frames += frames
        return [Prediction(list(self.findings)) for _ in frames]


def only(model, path, **details):
    [(_, prediction)] = inspect(model, [Source(path, **details)])
    return prediction


def test_bad_files_are_not_inspected_and_the_rest_goes_on_in_order(bogie_model, bogie_picture, tmp_path):
    good = bogie_picture(0, ending=".jpg").path
    files = {"empty": b"", "cut": good.read_bytes()[:20_000], "text": b"no picture", "good": good.read_bytes()}
    for name, data in files.items():
        (tmp_path / name).write_bytes(data)
    paths = [tmp_path / name for name in ("good", "empty", "cut", "good", "text", "gone", "good")]
    results = list(inspect(bogie_model, map(Source, paths)))
    assert [source.path for source, _ in results] == paths
    reasons = [None, Reason.EMPTY, Reason.TRUNCATED, None, Reason.UNREADABLE, Reason.UNREADABLE, None]
    assert [prediction.reason for _, prediction in results] == reasons
    first, *others = (prediction.score for _, prediction in results if not prediction.reason)
    assert others == pytest.approx([first] * 2, abs=1e-4)


@pytest.mark.parametrize(
    ("change", "reason"),
    [
        (lambda grey: cv2.convertScaleAbs(grey, alpha=0.65), None),
        (lambda grey: cv2.convertScaleAbs(grey, alpha=1.4), None),
        (lambda grey: grey // 6, Reason.TOO_DARK),
        (lambda grey: cv2.convertScaleAbs(grey, alpha=5), Reason.BLOWN_OUT),
        (lambda grey: cv2.GaussianBlur(grey, (0, 0), 6), Reason.BLURRED),
        (lambda grey: cv2.blur(grey, (31, 1)), Reason.BLURRED),
        (lambda grey: np.ascontiguousarray(grey.T), Reason.WRONG_CAMERA),
    ],
    ids=["dimmer", "brighter", "dark", "blown", "defocused", "smeared", "turned"],
)
def test_a_picture_unlike_the_taught_ones_is_scored_but_not_inspected(bogie_model, bogie_picture, change, reason):
    prediction = only(bogie_model, bogie_picture(0, change=change).path)
    assert prediction.reason == reason
    assert prediction.score > 0
    assert reason is None or len(prediction.findings) == 1


def test_another_cameras_picture_is_not_inspected(bogie_model, bogie_picture):
    assert only(bogie_model, bogie_picture(0, view="bottom").path).reason == Reason.WRONG_CAMERA


@pytest.mark.parametrize("level", [0, 128, 255])
def test_a_blank_picture_is_featureless(bogie_model, bogie_picture, level):
    prediction = only(bogie_model, bogie_picture(0, change=lambda grey: np.full_like(grey, level), ending=".jpg").path)
    assert (prediction.reason, prediction.findings) == (Reason.FEATURELESS, [])


@pytest.mark.parametrize("factor", [16, 257])
def test_a_deep_picture_scores_as_its_8_bit_copy(bogie_model, bogie_picture, factor):
    deep = bogie_picture(1, True, lambda grey: grey.astype(np.uint16) * factor)
    assert only(bogie_model, deep.path).findings == only(bogie_model, bogie_picture(1, True).path).findings


def test_the_floor_drops_weak_faults_but_never_the_top_one_or_a_normal_part(bogie_model, bogie_picture):
    path, floor = bogie_picture(0).path, bogie_model.card.calibration.floor
    part, weak, weaker = Finding("normal", 0, BOX, fault=False), Finding("a", floor / 2, BOX), Finding("b", 0.0, BOX)
    at_floor, strong = Finding("c", floor, BOX), Finding("d", 9, BOX)
    assert only(replace(bogie_model, method=Scripted(part, weaker, weak)), path).findings == [weak, part]
    assert only(replace(bogie_model, method=Scripted(weak, at_floor, strong)), path).findings == [strong, at_floor]


def test_a_zone_hides_what_lies_in_it_but_not_what_reaches_out(bogie_model, bogie_picture):
    inside, reaching = Finding("a", 9, BOX), Finding("b", 8, (150, 100, 400, 200))
    model = replace(bogie_model, method=Scripted(inside, reaching))
    assert only(model, bogie_picture(0).path, ignored=(corners((90, 90, 220, 220)),)).findings == [reaching]


def test_a_score_that_is_not_a_number_never_passes_as_clear(bogie_model, bogie_picture):
    with pytest.raises(FloatingPointError):
        only(replace(bogie_model, method=Scripted(Finding("a", float("nan"), BOX))), bogie_picture(0).path)


def test_batches_are_halved_when_memory_runs_out(bogie_model, bogie_picture):
    sources = [Source(bogie_picture(0, ending=".jpg").path)] * 9
    assert len(list(inspect(Model(bogie_model.card, Scripted(most=2), "cuda"), sources))) == 9
    with pytest.raises(torch.OutOfMemoryError):
        list(inspect(Model(bogie_model.card, Scripted(most=0), "cuda"), sources))


def test_a_later_pass_never_stands_in_for_an_unreadable_baseline(bogie_model, bogie_picture, tmp_path):
    model, good, gone = replace(bogie_model, method=Scripted()), bogie_picture(0).path, tmp_path / "gone"
    only(model, good, references=(gone, good))
    only(model, good, references=(good, gone, good))
    assert [len(frame.references) for frame in model.method.frames] == [0, 2]


def test_a_video_gives_every_frame_of_its_span_between_its_neighbours(bogie_model, bogie_picture, tmp_path):
    still, video = bogie_picture(0).path, tmp_path / "pass.jpg"
    pixels = read_image(still, lambda size: (350, 256)).pixels
    write_video((Frame(pixels, (350, 256), tenth / 10) for tenth in range(12)), video)
    sources = [Source(still), Source(video, span=(0.25, 0.95)), Source(still)]
    times = [prediction.time for _, prediction in inspect(replace(bogie_model, method=Scripted()), sources)]
    assert times == pytest.approx([None, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, None])


def test_evaluation_counts_an_unreadable_faulty_picture_as_a_miss(bogie_model, bogie_picture, tmp_path):
    good, empty = bogie_picture(0).path, tmp_path / "empty.jpg"
    empty.touch()
    here, elsewhere = (Region("stone", BOX),), (Region("stone", (600, 600, 700, 700)),)
    samples = Sample(good, "", here), Sample(good, "", elsewhere), Sample(empty, "", here)
    dataset = Dataset((*samples, Sample(good, ""), Sample(empty, "")), {"stone": True})
    metrics = evaluate(replace(bogie_model, method=Scripted(Finding("stone", 9, BOX))), dataset)
    names = "misses", "alarm_on_fault", "false_alarms", "not_inspected"
    assert [(metrics[name]["count"], metrics[name]["of"]) for name in names] == [(1, 3), (1, 3), (1, 1), (2, 5)]


def test_pictures_scored_on_several_cores_come_back_in_order(bogie_model, bogie_picture, tmp_path, monkeypatch):
    (tmp_path / "empty.jpg").touch()
    sources = [Source(bogie_picture(car, faulty=car % 2, ending=".jpg").path) for car in range(5)]
    sources.insert(2, Source(tmp_path / "empty.jpg"))
    results = []
    for lanes in (1, 3):
        monkeypatch.setattr("inspection.scoring.lanes", lambda lanes=lanes: lanes)
        results.append([(source, found.reason, found.findings) for source, found in inspect(bogie_model, sources)])
    assert results[0] == results[1]
    assert [source for source, _, _ in results[1]] == sources
