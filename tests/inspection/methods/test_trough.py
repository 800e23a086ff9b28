from pathlib import Path

import numpy as np
import pytest
import torch

from inspection.errors import InputError
from inspection.findings import Reason, Threshold
from inspection.frames import Frame
from inspection.geometry import iou
from inspection.labels.reading import read_dataset
from inspection.lesson import Lesson
from inspection.methods.trough import PATCHES, Segmenter, Trough, outlined_samples, read_covers
from inspection.networks.runner import PLAIN_VARIABLE
from inspection.samples import Dataset, Region, Sample
from inspection.scenes import trough
from inspection.scenes.export import write_scene

LABELS = {"damaged": True, "missing": True, "normal": False}


@pytest.fixture(scope="module")
def method(tmp_path_factory):
    folder = tmp_path_factory.mktemp("troughs")
    for seed in range(12):
        write_scene(trough.render("trough", seed, seed, trough.FAULTS[seed % 2]), folder / f"{seed}.jpg")
    taught = Trough.fit(read_dataset("trough", [folder], "train"), Lesson(steps=50))
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv(PLAIN_VARIABLE, "1")  # exporting would take longer than these few frames
        yield Trough.restore(taught.weights(), taught.labels, taught.settings, "cpu")


@pytest.mark.parametrize("fault", [None, *trough.FAULTS])
def test_a_bad_cover_alarms_in_its_place_and_sound_ones_do_not(method, fault):
    scene = trough.render("trough", 101, 1, fault)
    (prediction,) = method.predict([Frame(scene.pixels, (640, 960))])
    alarms = [finding for finding in prediction.findings if Threshold(0.5).alarms(finding)]
    assert (prediction.reason, bool(alarms)) == (None, bool(fault))
    for region in scene.regions:
        assert any(f.label == region.label and iou(f.box, region.box) > 0.3 for f in alarms) == (region.label == fault)


def test_a_frame_with_no_cover_is_not_inspected(method):
    ballast = np.tile(trough.render("trough", 102, 1).pixels[:, :128], (1, 5, 1))
    assert method.predict([Frame(ballast, (640, 960))])[0].reason == Reason.PART_NOT_FOUND


def test_a_small_sure_patch_is_not_outvoted_by_the_surface_round_it(monkeypatch):
    network = Segmenter(1, PATCHES[0], pretrained=False)
    logits = torch.full((1, 2, 16, 16), 9.0)
    logits[0, 1] = 0
    logits[0, 1, 7:9, 7:9] = 18
    monkeypatch.setattr(network, "features", lambda pixels: [torch.ones(1, 768, 8, 8)])
    monkeypatch.setattr(network.head, "forward", lambda maps: logits)
    assert network(torch.zeros(1, 64, 64, 3))[0, 1].max().item() == pytest.approx(0.7, abs=0.01)


def covers(damaged, missing):
    """A trough down a 100x100 frame, with these chances over its rows 20 to 40."""
    chances = np.zeros((4, 100, 100), np.float32)
    chances[0], chances[0, :, 30:70], chances[3, :, 30:70] = 1, 0, 1
    chances[1:, 20:40, 30:70] = np.reshape([damaged, missing, 1 - damaged - missing], (3, 1, 1))
    (finding,) = (f for f in read_covers(chances, (200, 300), LABELS, 0.1).findings if f.fault)
    return finding.label, round(finding.score, 2), finding.box


def test_evidence_split_between_two_faults_still_alarms():
    assert covers(0.28, 0.32) == ("missing", 0.6, (60, 60, 140, 120))


@pytest.mark.parametrize("chance", [0.3, 0.05])
def test_weak_evidence_is_kept_for_a_lower_threshold(chance):
    assert covers(chance, 0) == ("damaged", chance, (60, 60, 140, 120))


def test_a_picture_filed_as_good_is_background_only_where_covers_are_not_outlined():
    good, unlabelled = Sample(Path("a.jpg"), "a", whole_label="normal"), Sample(Path("b.jpg"), "b", labelled=False)
    damaged, sound = (Sample(Path("c.jpg"), "c", (Region(name, (0, 0, 9, 9)),)) for name in ("damaged", "normal"))
    assert outlined_samples(Dataset((good, unlabelled, damaged), LABELS)) == [good, damaged]
    assert outlined_samples(Dataset((good, damaged, sound), LABELS)) == [damaged, sound]
    with pytest.raises(InputError, match="No picture has a damaged or missing cover"):
        outlined_samples(Dataset((sound,), LABELS))


def test_the_fast_path_gives_the_same_alarms_as_plain_pytorch(method, alarms_by_both_paths):
    frames = [Frame(trough.render("trough", 101, 1, fault).pixels, (640, 960)) for fault in (None, *trough.FAULTS)]
    assert [*map(bool, alarms_by_both_paths(method, frames))] == [False, True, True]
