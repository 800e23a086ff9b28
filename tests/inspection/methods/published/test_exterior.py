import math
from dataclasses import replace

import numpy as np
import pytest
import torch

from inspection.findings import Reason
from inspection.geometry import overlap
from inspection.labels.masks import class_map
from inspection.methods.published.exterior import merged
from inspection.methods.published.exterior.changes import changed_pieces
from inspection.methods.published.exterior.networks import (
    fault_weighted_entropy,
    part_loss,
    similarity_loss,
    triplet_loss,
)
from inspection.samples import Region


def test_it_overfits_three_passes_until_the_foreign_object_alarms_and_outscores_every_other_change(tiny):
    """So small a network leaves harmless changes near 0.5, on a side that rounding decides."""
    *clean, (sample, prediction) = tiny("exterior").results()
    (litter,) = (region.box for region in sample.regions if region.label == "foreign object")
    top, *others = sorted((f for f in prediction.findings if f.fault), key=lambda finding: -finding.score)
    assert overlap(top.box, litter) > 0.5 and top.score >= 0.5
    assert all(top.score > (each.score or 0) + 0.1 for each in (*others, *(found for _, found in clean)))


def test_stage_one_overfits_to_a_mean_pixel_accuracy_of_85_percent(tiny):
    taught, accuracies = tiny("exterior"), []
    sample, frame = taught.dataset.samples[0], taught.frames()[0]
    parts = taught.method.parts.find(frame.pixels, frame.size)
    outlined = replace(sample, regions=tuple(Region(part.label, part.box, part.outline) for part in parts))
    for label in taught.method.parts.labels:
        truth, found = (class_map(each, [label], frame.size) > 0 for each in (sample, outlined))
        accuracies += [found[truth].mean(), 1 - found[~truth].mean()]
    assert np.mean(accuracies) > 0.85


def test_a_pass_with_no_reference_is_not_inspected(tiny):
    frame = replace(tiny("exterior").frames()[1], references=())
    assert tiny("exterior").method.predict([frame])[0].reason == Reason.NO_REFERENCE


def test_without_stage_three_every_change_alarms(tiny):
    taught = tiny("exterior").method
    weights = {name: tensor for name, tensor in taught.weights().items() if not name.startswith("classifier")}
    settings = taught.settings | {"options": taught.chosen | {"classifier": "off"}}
    (prediction,) = taught.restore(weights, taught.labels, settings, "cpu").predict(tiny("exterior").frames()[1:2])
    assert {(finding.label, finding.score > 0.5) for finding in prediction.findings if finding.fault} == {
        ("other", True)
    }


def test_a_large_region_is_cut_up_and_its_pieces_are_merged_again():
    changed = np.zeros((40, 60), bool)
    changed[5:10, 5:50] = True
    boxes = changed_pieces(changed)
    assert boxes == [(20, 20, 80, 40), (80, 20, 140, 40), (140, 20, 200, 40)]
    judged = zip(["other", "missing", "other"], [0.6, 0.9, 0.25], boxes, strict=True)
    assert merged(list(judged)) == [("missing", 0.9, (20, 20, 140, 40))]


def test_the_part_loss_weighs_a_small_part_as_much_as_all_the_rest():
    found, inside = torch.tensor([[0.6, 0.1, 0.2, 0.5], [1, 0, 0, 0]]).reshape(2, 1, 1, 1, 4)
    assert part_loss(found.logit(), inside).item() == pytest.approx((0.16 + (0.01 + 0.04 + 0.25) / 3) / 2)


def test_the_similarity_loss_weighs_each_region_by_the_others_share():
    outputs, changed = torch.tensor([[0.5, -1, 0, -0.5], [1, 0, 0, 0]]).reshape(2, 1, 1, 1, 4)
    assert similarity_loss(outputs, changed > 0).item() == pytest.approx(0.75 * 0.25 + 0.25 * (0 + 1 + 0.25) / 3)


def test_the_triplet_loss_takes_the_hardest_pair_for_each_piece():
    # East and north are one class and west another, so only north is as near to a stranger as to its own.
    embeddings, classes = torch.tensor([[2.0, 0.0], [0.0, 5.0], [-1.0, 0.0]]), torch.tensor([0, 0, 1])
    assert triplet_loss(embeddings, classes).item() == pytest.approx(0.3 / 3)
    assert triplet_loss(embeddings, torch.zeros(3)).item() == 0


def test_a_fault_counts_three_times_in_the_entropy():
    logits, faults = torch.tensor([[0.8, 0.2], [0.6, 0.4]]).log(), torch.tensor([False, True])
    expected = -(math.log(0.8) + 3 * math.log(0.4)) / 4
    assert fault_weighted_entropy(logits, torch.tensor([0, 1]), faults).item() == pytest.approx(expected)
