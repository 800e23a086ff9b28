import numpy as np
import pytest

from inspection.geometry import iou
from inspection.labels.reading import read_dataset
from inspection.scenes import fastener, trough
from inspection.scenes.export import write_scene

CASES = [(scenes, view, fault) for scenes in (fastener, trough) for view in scenes.VIEWS for fault in scenes.FAULTS]


@pytest.mark.parametrize(("scenes", "view", "fault"), CASES)
def test_a_fault_stays_in_its_place_from_pass_to_pass(scenes, view, fault):
    first, again, later = (scenes.render(view, 3, shot, fault) for shot in (0, 0, 1))
    assert np.array_equal(first.pixels, again.pixels)
    assert not np.array_equal(first.pixels, later.pixels)
    assert {region.label for region in first.regions} == {"normal", fault}
    before, after = (next(r.box for r in scene.regions if r.label == fault) for scene in (first, later))
    assert iou(before, after) > 0.35


def test_a_written_scene_reads_back_with_its_labels(tmp_path):
    scene = fastener.render("slab", 1, 1, "foreign object")
    write_scene(scene, tmp_path / "new" / "a.jpg")
    assert read_dataset("fastener", [tmp_path], "train").samples[0].regions == scene.regions
