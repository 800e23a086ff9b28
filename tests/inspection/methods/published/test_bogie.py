import math
from dataclasses import replace

import numpy as np
import pytest
import torch

from inspection.errors import InputError
from inspection.methods.published.bogie.network import Generator, discriminator_loss, generator_loss
from inspection.networks.trunk import fitted
from inspection.teaching import teach


def test_it_overfits_three_tiles_to_under_two_thirds_of_the_error_of_the_best_single_tile(tiny):
    frame = tiny("bogie").frames()[0]
    (prediction,) = tiny("bogie").method.predict([frame])
    tiles, redrawn = (
        np.array(np.hsplit(strip, 3), float) for strip in (fitted(frame.pixels, (64, 192)), prediction.reconstruction)
    )
    assert np.abs(redrawn - tiles).mean() < np.abs(np.median(tiles, 0) - tiles).mean() * 2 / 3


def test_taught_tiles_score_from_0_to_1_and_a_strange_one_above_that_in_its_place(tiny):
    scores = [finding.score for _, prediction in tiny("bogie").results() for finding in prediction.findings]
    assert (min(scores), max(scores)) == pytest.approx((0, 1), abs=1e-4)
    frame = tiny("bogie").frames()[0]
    pixels = frame.pixels.copy()
    pixels[:, 256:] = 255
    (prediction,) = tiny("bogie").method.predict([replace(frame, pixels=pixels, size=(1500, 1024))])
    assert max(prediction.findings, key=lambda finding: finding.score).box == (1000, 0, 1500, 1024)
    assert prediction.score > 1


def test_the_losses_equal_values_worked_out_by_hand():
    features, pixels, codes = torch.tensor([[1.0, -3.0], [0.1, -0.3], [-0.02, 0.04]])
    assert generator_loss(features, pixels, codes).item() == pytest.approx(5 + 50 * 0.2 + 50 * 0.03)
    real, redrawn = torch.logit(torch.tensor([[0.8], [0.4]]))
    assert discriminator_loss(real, redrawn).item() == pytest.approx(-(math.log(0.8) + math.log(0.6)) / 2)


@pytest.mark.parametrize(
    ("attention", "block"), [("se", "SEModule"), ("cbam", "CbamModule"), ("self", "SelfAttention")]
)
def test_attention_sits_in_three_layers_of_each_encoder_and_the_decoder(attention, block):
    generator = Generator(256, 8, attention).eval()
    assert [type(module).__name__ for module in generator.modules()].count(block) == 9
    redrawn, distances = generator(torch.zeros(1, 256, 256, 3, dtype=torch.uint8))
    assert (redrawn.shape, distances.shape) == ((1, 256, 256, 3), (1,))


def test_teaching_a_side_view_with_the_papers_optimiser_sets_a_threshold_above_the_held_out_pictures(tiny):
    taught = tiny("bogie")
    options = {**taught.lesson.options, "optimiser": "sgd", "attention": "CBAM"}
    card = teach("bogie", taught.dataset, replace(taught.lesson, steps=2, options=options), "published").card
    assert card.settings["options"]["attention"] == "cbam"
    assert card.calibration.threshold > max(card.calibration.normal_scores)


def test_an_unknown_attention_is_refused_with_the_choices(tiny):
    with pytest.raises(InputError, match="attention must be one of se, cbam, self, none"):
        tiny("bogie").fit({"attention": "eca"})
