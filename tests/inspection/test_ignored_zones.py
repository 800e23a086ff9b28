from dataclasses import replace
from pathlib import Path
from types import SimpleNamespace

import pytest

from inspection.evaluation import sources
from inspection.lesson import Lesson
from inspection.samples import Dataset, Sample
from inspection.teaching import teach

ZONE = ((0, 0), (500, 0), (500, 400), (0, 400))


def test_a_time_stamp_in_an_ignored_zone_does_not_raise_the_threshold(bogie_picture):
    def stamped(grey):
        grey[100:300, 100:400] = 255
        grey[100:300, 100:400:20] = 0
        return grey

    samples = [bogie_picture(0), bogie_picture(3), bogie_picture(6), bogie_picture(9, change=stamped)]

    def highest(zones):
        dataset = Dataset(tuple(replace(sample, ignored=zones) for sample in samples), {})
        return max(teach("bogie", dataset, Lesson(steps=2, options={"size": "256"})).card.calibration.normal_scores)

    assert highest((ZONE,)) < 0.9 * highest(())


@pytest.mark.parametrize("task", ["exterior", "fastener"])
def test_held_out_pictures_are_scored_with_their_zones(task):
    dataset = Dataset(tuple(Sample(Path(name), "car", ignored=(ZONE,)) for name in "ab"), {})
    model = SimpleNamespace(card=SimpleNamespace(task=task))
    assert {source.ignored for _, source in sources(model, dataset)} == {(ZONE,)}
