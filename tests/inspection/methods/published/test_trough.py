import math

import pytest
import torch

from inspection.findings import Threshold
from inspection.methods.published.trough.network import ShuffleAttention, bce_and_dice
from inspection.metrics.summary import paper_metrics


def test_it_overfits_three_frames_to_a_mean_iou_of_70_percent(tiny):
    taught = tiny("trough")
    results = taught.results()
    assert paper_metrics("trough", taught.dataset, results, taught.method.labels, Threshold(0.5))["mean_iou"] > 0.7
    assert [prediction.score >= 0.5 for _, prediction in results] == [False, True, True]


def test_the_loss_equals_a_value_worked_out_by_hand():
    logits, classes = torch.logit(torch.tensor([[[[0.8, 0.4]], [[0.1, 0.5]]]])), torch.tensor([[[0, 1]]])
    entropy = -math.log(0.8 * 0.6 * 0.9 * 0.5) / 4
    dice = ((2 * 0.8 + 1) / (1.2 + 1 + 1) + (2 * 0.5 + 1) / (0.6 + 1 + 1)) / 2
    assert bce_and_dice(logits, classes, dice=False).item() == pytest.approx(entropy)
    assert bce_and_dice(logits, classes, dice=True).item() == pytest.approx(entropy + 1 - dice)


def test_shuffle_attention_gates_half_a_group_as_a_whole_and_half_by_place_and_then_shuffles():
    attention = ShuffleAttention(4)
    attention.gains.data.fill_(1), attention.biases.data.zero_()
    maps = torch.tensor([[1.0, 3.0], [2.0, 6.0], [-1.0, -1.0], [5.0, 1.0]])
    gates = torch.tensor([[2.0, 2.0], [-1.0, 1.0], [-1.0, -1.0], [1.0, -1.0]]).sigmoid()
    assert torch.allclose(attention(maps[None, :, None])[0, :, 0], (maps * gates)[[0, 2, 1, 3]], atol=1e-4)


@pytest.mark.parametrize(
    ("switch", "block"),
    [("basic_block", "BasicBlock"), ("bottleneck", "Bottleneck"), ("attention", "ShuffleAttention")],
)
def test_each_addition_can_be_switched_off(tiny, switch, block):
    for method, count in ((tiny("trough").method, 5), (tiny("trough").fit({switch: "off"}, steps=1), 0)):
        assert [type(module).__name__ for module in method.network.modules()].count(block) == count
