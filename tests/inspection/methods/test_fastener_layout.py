import numpy as np
import pytest

from inspection.methods.fastener.layout import learn_layouts
from inspection.scenes.outlines import turned


def boxes(middles, size=0.08):
    return np.concatenate([np.subtract(middles, size / 2), np.add(middles, size / 2)], 1)


def track(first, pitch=0.3):
    return [(x, y) for y in np.arange(first, 1, pitch) for x in (0.25, 0.75)]


def learn(pictures):
    (layout,) = learn_layouts([(boxes(middles), ["normal"] * len(middles)) for middles in pictures])
    return layout


REGULAR = learn([track(first) for first in np.linspace(0.02, 0.3, 20)])


@pytest.mark.parametrize("lost", [[2], [0], [2, 3]], ids=["one", "one at the end", "a whole sleeper's"])
def test_a_gap_is_placed_where_the_fastener_should_be(lost):
    whole = np.array(track(0.2))
    assert REGULAR.gaps(boxes(np.delete(whole, lost, 0))) == pytest.approx(boxes(whole[lost]))


@pytest.mark.parametrize("first", [0.03, 0.11, 0.29])
def test_a_fastener_just_out_of_view_is_no_gap(first):
    assert len(REGULAR.gaps(boxes(track(first)))) == 0


def test_a_missing_corner_shows_at_any_angle():
    def rectangle(degrees):
        return 0.5 + turned(np.array([(-0.3, -0.12), (0.3, -0.12), (0.3, 0.12), (-0.3, 0.12)]), degrees)

    layout = learn([rectangle(degrees) for degrees in range(0, 180, 9)])
    assert layout.gaps(boxes(rectangle(33)[1:])) == pytest.approx(boxes(rectangle(33)[:1]))


def test_too_few_in_no_pattern_puts_the_whole_picture_in_question():
    random = np.random.default_rng(0)
    layout = learn([random.uniform(0.1, 0.9, (2, 2)) for _ in range(30)])
    assert layout.gaps(boxes([(0.5, 0.5)])).tolist() == [[0, 0, 1, 1]]


def test_scattered_marks_teach_no_layout():
    random = np.random.default_rng(0)
    layout = learn([random.uniform(0.1, 0.9, (random.integers(1, 6), 2)) for _ in range(60)])
    assert (layout.steps, layout.rectangular, layout.fewest) == ([], False, 1)


def test_clips_and_sleepers_are_laid_out_apart():
    picture = np.vstack([boxes([(0.2, 0.5), (0.8, 0.5)]), [(0.1, 0.4, 0.9, 0.6)]]), ["clip", "broken", "sleeper"]
    assert [sorted(layout.labels) for layout in learn_layouts([picture] * 6)] == [["broken", "clip"], ["sleeper"]]
