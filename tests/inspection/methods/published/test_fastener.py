from dataclasses import replace

import numpy as np
import pytest

from inspection.findings import Reason
from inspection.geometry import bounds, iou
from inspection.methods.published.fastener.anchors import clustered_anchor, k_means, overlaps
from inspection.metrics.detection import detection_metrics
from inspection.samples import Dataset


def test_it_overfits_two_frames_until_all_four_fasteners_are_located_and_named(tiny):
    results = tiny("fastener").results()
    metrics = detection_metrics((sample.regions, prediction.findings) for sample, prediction in results)
    assert (metrics["localisation_accuracy"]["count"], metrics["classification_accuracy"]["count"]) == (4, 4)
    assert [(prediction.score or 0) >= 0.5 for _, prediction in results] == [False, True]
    assert all(iou(bounds(f.outline), f.box) > 0.5 for f in results[0][1].findings if not f.fault)


def test_a_frame_without_fasteners_is_not_inspected(tiny):
    frame = tiny("fastener").frames()[0]
    slab = np.tile(frame.pixels[:, :16], (1, frame.size[0] // 16, 1))
    assert tiny("fastener").method.predict([replace(frame, pixels=slab)])[0].reason == Reason.PART_NOT_FOUND


def test_k_means_joins_boxes_by_overlap_where_euclid_would_not():
    # 40 is nearer to 10 than to 100, but overlaps 100 more: 0.16 against 0.0625.
    sizes = np.array([[10.0, 10.0], [12.0, 8.0], [40.0, 40.0], [100.0, 100.0]])
    assert overlaps(sizes[2:3], sizes[[0, 3]]).tolist() == [[0.0625, 0.16]]
    assert k_means(sizes, sizes[[0, 3]]).tolist() == [[11, 9], [70, 70]]


def test_the_centroids_mean_size_is_p4s_anchor_however_common_each_is():
    sides = [100.0] * 20 + [130, 156, 180, 214]
    assert clustered_anchor(np.outer(sides, (2, 0.5)), np.random.default_rng(0)) == pytest.approx(156)
    assert clustered_anchor(np.array([[40.0, 10.0]] * 3), np.random.default_rng(0)) == 20


def test_the_papers_optimiser_trains_from_boxes_alone_and_empty_frames_with_the_standard_anchors(tiny):
    taught = tiny("fastener")
    first, second = taught.dataset.samples
    boxed = replace(first, regions=tuple(replace(region, outline=()) for region in first.regions))
    options = {**taught.lesson.options, "anchors": "standard", "finetune": "on", "optimiser": "sgd"}
    dataset = Dataset((boxed, replace(second, regions=())), taught.dataset.labels)
    method = taught.kind.fit(dataset, replace(taught.lesson, steps=4, options=options))
    assert method.network.rpn.anchor_generator.sizes == [(4,), (8,), (16,), (32,), (64,)]
    before, after = (each.network.backbone.resnet.network for each in (taught.method, method))
    assert before.layer1[0].conv1.weight.equal(after.layer1[0].conv1.weight)
    assert not before.layer2[0].conv1.weight.equal(after.layer2[0].conv1.weight)
