from pathlib import Path
from types import SimpleNamespace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from inspection import teaching
from inspection.errors import InputError
from inspection.findings import Finding, Prediction
from inspection.lesson import Lesson
from inspection.samples import Dataset, Region, Sample
from inspection.teaching import split, teach

LABELS = {"normal": False, "broken": True}
QUICK = Lesson(steps=2, options={"size": "192"})


def dataset(*pictures):
    """From (group, class) pairs."""
    regions = {name: (Region(name, (0, 0, 9, 9)),) for name in LABELS}
    return Dataset(tuple(Sample(Path(str(n)), str(g), regions[name]) for n, (g, name) in enumerate(pictures)), LABELS)


@settings(derandomize=True)
@given(st.lists(st.tuples(st.integers(0, 9), st.sampled_from(list(LABELS))), max_size=40), st.integers(0, 5))
def test_groups_are_held_out_whole_and_every_class_is_still_taught(pictures, seed):
    whole = dataset(*pictures, (10, "normal"), (11, "normal"))
    fitting, held = split(whole, Lesson(seed=seed), "fastener")
    assert sorted(fitting.samples + held.samples, key=lambda sample: int(sample.path.name)) == list(whole.samples)
    assert not {sample.group for sample in fitting.samples} & {sample.group for sample in held.samples}
    assert {sample.regions for sample in fitting.samples} == {sample.regions for sample in whole.samples}
    assert not all(map(held.faulty, held.samples))


def test_a_single_place_is_split_in_time_and_keeps_its_baseline():
    fitting, held = split(dataset(*[(0, "normal")] * 10), Lesson(), "exterior")
    assert [sample.path.name for sample in fitting.samples] == list("01234567")
    assert [sample.path.name for sample in held.samples] == list("089")


@pytest.mark.parametrize("seed", range(3))
def test_exterior_places_with_one_pass_are_not_held_out(seed):
    passes = [(place, "normal") for place in range(30) for _ in range(4 if place < 10 else 1)]
    _, held = split(dataset(*passes), Lesson(seed=seed), "exterior")
    assert (len(held.samples), len({sample.group for sample in held.samples})) == (8, 2)


@pytest.mark.parametrize(("task", "counted"), [("exterior", "0234"), ("fastener", "01234")])
def test_a_fault_seen_before_it_was_marked_is_no_false_alarm(monkeypatch, task, counted):
    place = dataset((0, "normal"), (0, "normal"), (0, "broken"), (0, "broken"), (0, "normal"))
    seen = [Prediction([Finding("broken", 0.9, (left, 0, left + 9, 9))]) for left in (50, 0, 0, 0, 0)]
    monkeypatch.setattr(teaching, "predictions", lambda *_: zip(place.samples, seen, strict=True))
    scores = teaching._scores(SimpleNamespace(card=SimpleNamespace(task=task)), place, Lesson())
    assert "".join(path.name for path in scores) == counted


def test_unusable_pictures_are_named_and_left_out(bogie_picture, tmp_path):
    (tmp_path / "empty.jpg").touch()
    blank = bogie_picture(0, change=lambda grey: grey * 0)
    samples = bogie_picture(0), bogie_picture(1), blank, Sample(tmp_path / "empty.jpg", "")
    card = teach("bogie", Dataset(samples, {}), QUICK).card
    assert card.trained_on["left_out_files"] == {blank.path.name: "featureless", "empty.jpg": "empty"}
    assert (len(card.calibration.normal_scores), card.calibration.supported) == (2, False)
    assert card.calibration.threshold > min(card.calibration.normal_scores)


def test_teaching_that_cannot_work_says_why(bogie_picture, tmp_path):
    one = Dataset((bogie_picture(0),), {})
    with pytest.raises(InputError, match="at least two normal pictures"):
        teach("bogie", one, QUICK)
    with pytest.raises(InputError, match=r"gone\.jpg is unreadable"):
        teach("bogie", Dataset((Sample(tmp_path / "gone.jpg", ""),), {}), QUICK)
    with pytest.raises(InputError, match="colour is not an option"):
        teach("bogie", one, Lesson(options={"colour": "red"}))
    with pytest.raises(InputError, match="size must be"):
        teach("bogie", one, Lesson(options={"size": "big"}))


def test_a_report_that_raises_stops_the_work():
    done = []

    def cancel(progress):
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        Lesson(report=cancel).each("Counting", done.append, range(1000))
    assert len(done) <= 16
    assert Lesson().each("Counting", str, range(50)) == list(map(str, range(50)))
