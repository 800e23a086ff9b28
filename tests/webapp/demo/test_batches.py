import numpy as np

from webapp.demo import story
from webapp.demo.batches import _car_shots
from webapp.scenarios.standard import add_standard_scenarios


def test_a_reversed_car_shows_the_same_side_to_the_camera_across_the_track(monkeypatch):
    add_standard_scenarios()
    number = story.REVERSED_FROM["0203"]
    (reversed_view,) = _car_shots("0203", "car-side-right", number)
    monkeypatch.setattr(story, "REVERSED_FROM", {})
    (forward_view,) = _car_shots("0203", "car-side-left", number)
    assert reversed_view.placement.reversed and np.array_equal(reversed_view.scene.pixels, forward_view.scene.pixels)
