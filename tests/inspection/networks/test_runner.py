import numpy as np
import pytest
import torch

from inspection.networks.backbone import DINO, MOBILENET, RESNET18, Backbone
from inspection.networks.runner import Runner, planned_rows


@pytest.mark.parametrize(
    ("name", "layers", "any_size", "shapes"),
    [
        (MOBILENET, (8, 32), True, [(64, 96), (128, 64)]),
        (RESNET18, (4, 16), False, [(64, 96), (32, 32)]),
        (DINO, (1, 2), False, [(56, 84)]),
    ],
)
def test_the_fast_path_matches_the_module_it_was_traced_from(name, layers, any_size, shapes):
    torch.manual_seed(0)
    backbone = Backbone(name, layers, pretrained=False)
    runner = Runner(backbone, "cpu", any_size)
    assert runner.exports
    for height, width in shapes:
        pixels = np.random.default_rng(0).integers(256, size=(2, 3, height, width), dtype=np.uint8)
        outputs = zip(
            runner(pixels), backbone(torch.from_numpy(pixels)), backbone.channels, backbone.strides, strict=True
        )
        for fast, plain, channels, stride in outputs:
            assert fast.shape == (2, channels, height // stride, width // stride)
            np.testing.assert_allclose(fast, plain, atol=1e-3 * float(plain.abs().max()))


def test_batches_are_padded_to_few_sizes_and_by_a_quarter_at_most():
    assert [planned_rows(count) for count in (1, 8, 9, 32, 33, 128, 129)] == [1, 8, 10, 32, 40, 128, 160]
    assert all(count <= planned_rows(count) <= 1.25 * count for count in range(1, 2000))
    assert len({planned_rows(count) for count in range(1, 2049)}) == 40
