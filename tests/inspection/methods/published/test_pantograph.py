from dataclasses import replace

import cv2
import numpy as np
import pytest
import torch
from torch import nn

from inspection.arcing import HEAD_LOST
from inspection.findings import Reason
from inspection.geometry import iou
from inspection.methods.published.pantograph.augmentation import AUGMENTATIONS
from inspection.methods.published.pantograph.network import ReceptiveField, SixMaps


def test_it_overfits_four_frames_until_each_head_is_boxed_in_its_state(tiny):
    for sample, prediction in tiny("pantograph").results():
        surest = max(prediction.findings, key=lambda finding: finding.confidence)
        assert iou(surest.box, sample.regions[0].box) > 0.5
        assert surest.fault == tiny("pantograph").dataset.faulty(sample) == ((prediction.score or 0) >= 0.5)


def test_a_video_frame_of_bare_sky_has_lost_its_head(tiny):
    frame = tiny("pantograph").frames()[0]
    sky = np.tile(frame.pixels[:, :32], (1, 20, 1))
    (prediction,) = tiny("pantograph").method.predict([replace(frame, pixels=sky, time=1.0)])
    assert prediction.reason == Reason.PART_NOT_FOUND
    assert HEAD_LOST in {finding.label for finding in prediction.findings}


def test_there_are_six_maps_at_the_papers_size():
    maps = SixMaps(nn.BatchNorm2d, True, True, pretrained=False).eval()(torch.zeros(1, 3, 300, 300))
    assert [values.shape[2] for values in maps.values()] == [19, 10, 5, 3, 2, 1]


def test_the_papers_optimiser_trains_it_with_both_additions_off(tiny):
    options = {"batch_norm": "off", "receptive_field": "off", "optimiser": "sgd", "augment": "on", "finetune": "on"}
    for method, present in ((tiny("pantograph").method, True), (tiny("pantograph").fit(options, steps=2), False)):
        for block in (nn.BatchNorm2d, ReceptiveField):
            assert any(isinstance(module, block) for module in method.network.modules()) == present


@pytest.mark.parametrize("change", AUGMENTATIONS)
def test_an_augmentation_changes_a_copy_and_keeps_the_box_on_the_head(change):
    pixels = np.full((200, 200, 3), 20, np.uint8)
    pixels[20:50, 30:130] = 150
    original = pixels.copy()
    changed, box = change(pixels, (30, 20, 130, 50), np.random.default_rng(0))
    assert (np.array_equal(pixels, original), np.array_equal(changed, original)) == (True, False)
    x, y, width, height = cv2.boundingRect((cv2.medianBlur(changed, 5)[..., 0] > 50).astype(np.uint8))
    assert box == pytest.approx((x, y, x + width, y + height), abs=2)
