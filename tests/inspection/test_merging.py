from dataclasses import replace
from itertools import count

import pytest
from hypothesis import given
from hypothesis import strategies as st

from inspection.arcing import HEAD_LOST
from inspection.findings import Finding, Threshold
from inspection.merging import Sighting, merge
from inspection.tasks import TASKS

HALF = Threshold(0.5)
keys = count()


def seen(capture, along, across=(0.0, 0.16), score=0.9, label="missing", outline=()):
    """At a centimetre a pixel."""
    box = (0, 0, 100 * (across[1] - across[0]), 100 * (along[1] - along[0]))
    finding = Finding(label, score, box, outline=outline)
    return Sighting(next(keys), capture, finding, along=along, across=across, metres_per_pixel=0.01)


def clip(capture, at, across=0.0, **finding):
    return seen(capture, (at, at + 0.16), (across, across + 0.16), **finding)


def frames(numbers, label="arcing", capture=1, score=0.9):
    return [Sighting(next(keys), capture, Finding(label, score, (0, 0, 9, 9)), n * 0.04, 0.04) for n in numbers]


def test_overlapping_frames_count_a_fastener_once():
    sightings = [clip(1, 10.0), clip(2, 10.07, score=0.95, label="broken"), clip(2, 10.07, across=0.24)]
    first, second = merge("fastener", sightings, HALF)
    assert (first.members, first.peak, first.along) == (tuple(sightings[:2]), sightings[1], sightings[1].along)
    assert second.members == (sightings[2],)


def test_two_findings_of_one_frame_are_two_fasteners():
    assert len(merge("fastener", [clip(1, 10.0), clip(1, 10.1)], HALF)) == 2


def test_a_doubt_about_a_whole_frame_hides_no_fastener():
    assert len(merge("fastener", [seen(1, (9.5, 10.7), (0, 0.8), score=0.99), clip(2, 10.0)], HALF)) == 2


def test_consecutive_faulty_fasteners_of_one_rail_form_a_run():
    sightings = [clip(1, 0.0), clip(1, 0.6), clip(2, 0.6), clip(2, 1.2, 0.24), clip(3, 2.4), clip(1, 0.6, across=1.5)]
    runs = [(event.run_count, round(event.run_length, 2)) for event in merge("fastener", sightings, HALF)]
    assert runs == [(3, 1.36)] * 3 + [(1, 0)] * 2


def test_a_higher_threshold_breaks_a_run():
    sightings = [clip(1, 0.0), clip(1, 0.6, score=0.6), clip(2, 1.2)]
    assert [event.run_count for event in merge("fastener", sightings, Threshold(0.7))] == [1, 1]


def test_a_stretch_has_its_length_and_counts_overlapping_area_once():
    sightings = [seen(1, (0, 1), (0, 0.6)), seen(2, (0.5, 1.5), (0, 0.6)), seen(2, (1.5, 2), (0, 0.4), label="damaged")]
    stretch, other = merge("trough", [*sightings, seen(3, (2.5, 3), (0, 0.6))], HALF)
    assert (stretch.along, stretch.area) == ((0, 2), pytest.approx(1.5 * 0.6 + 0.5 * 0.4))
    assert other.area == pytest.approx(0.3)


def test_area_follows_the_outline_and_is_unknown_without_a_scale():
    triangle = seen(1, (0, 1), (0, 1), outline=((0, 0), (100, 0), (0, 100)))
    assert merge("trough", [replace(triangle, along=None)], HALF)[0].area == pytest.approx(0.5)
    assert merge("trough", [replace(triangle, metres_per_pixel=None)], HALF)[0].area is None


def test_arc_frames_become_events_and_one_frame_counts():
    peak = frames([12], score=0.99)
    long, single = merge("pantograph", frames([10, 11, 14]) + peak + frames([50]), HALF)
    assert (long.span, long.peak) == (pytest.approx((0.4, 0.6)), peak[0])
    assert single.span == pytest.approx((2.0, 2.04))


def test_labels_and_videos_are_not_mixed():
    assert len(merge("pantograph", frames([1]) + frames([2], "broken") + frames([2], capture=2), HALF)) == 3


@pytest.mark.parametrize(("length", "events"), [(49, 0), (50, 1)])
def test_a_head_must_be_lost_for_two_seconds_whatever_the_threshold(length, events):
    assert len(merge("pantograph", frames(range(length), HEAD_LOST, score=1.0), Threshold(5.0))) == events


@pytest.mark.parametrize("task", ["bogie", "exterior"])
def test_train_findings_stay_single(task):
    assert len(merge(task, [clip(1, 0.0), clip(2, 0.0)], HALF)) == 2


@given(st.sampled_from(TASKS), st.lists(st.tuples(*[st.integers(0, 9)] * 3), max_size=14), st.randoms())
def test_every_alarm_is_in_one_event_whatever_the_order(task, entries, random):
    sightings = [
        replace(clip(frame % 3, at / 8, frame // 5 * 0.1, score=score / 9), time=at / 12 if frame % 2 else None)
        for frame, at, score in entries
    ]
    events = merge(task, sightings, HALF)
    assert merge(task, random.sample(sightings, len(sightings)), HALF) == events
    assert sorted(s.key for event in events for s in event.members) == [
        s.key for s in sightings if s.finding.score >= 0.5
    ]
