import numpy as np
import pytest
import torch

from inspection.networks.backbone import DINO, MOBILENET, RESNET18, Backbone
from inspection.networks.runner import Runner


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
