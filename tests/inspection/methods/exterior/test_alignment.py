import cv2
import numpy as np
import pytest

from inspection.geometry import iou
from inspection.methods.exterior.alignment import align
from inspection.methods.exterior.comparison import LEVEL, difference
from inspection.methods.exterior.pieces import cut, regions, touching, union
from inspection.scenes.metro_car import car


def train_of(cars, height):
    side = np.hstack([car("side", place % 3).pixels for place in range(cars)])
    return cv2.resize(side, None, fx=height / len(side), fy=height / len(side), interpolation=cv2.INTER_AREA)


def scanned(picture, start=0.0, speed=0.0, drop=0):
    """As a line-scan camera sees it when the train's speed swings by `speed`."""
    height, width = picture.shape[:2]
    source = start + np.cumsum(1 + speed * np.sin(np.arange(width) * 2 * np.pi / (9 * height)))
    left = source.astype(int).clip(0, width - 2)
    share = (source % 1)[:, None].astype(np.float32)
    stretched = picture[:, left] * (1 - share) + picture[:, left + 1] * share
    return stretched[(np.arange(height) - drop).clip(0, height - 1)].astype(np.uint8)


def changed_share(picture, reference):
    aligned = align(picture, reference)
    assert aligned.usable
    return (difference(picture, aligned.pixels) >= LEVEL).mean()


def test_shift_and_light_are_no_change():
    reference = train_of(1, 384)
    light = np.linspace(0.55, 1.1, reference.shape[1])[:, None] * (1, 0.9, 1.1)
    picture = (scanned(reference, start=70, drop=25) * light).clip(0, 255).astype(np.uint8)
    assert changed_share(picture, reference) < 0.001


def test_uneven_stretch_is_undone_along_over_thirty_thousand_pixels():
    reference = train_of(39, 256)
    assert reference.shape[1] > 2**15
    picture = scanned(reference, start=90, speed=0.15, drop=6)
    assert (difference(picture[:, :3000], reference[:, :3000]) >= LEVEL).mean() > 0.2
    assert changed_share(picture, reference) < 0.002


def test_a_slower_pass_is_a_longer_picture_and_may_run_downwards():
    reference = train_of(3, 192)
    picture = cv2.resize(scanned(reference, speed=0.1), None, fx=1.3, fy=1)
    assert changed_share(cv2.transpose(picture), cv2.transpose(reference)) < 0.003


@pytest.mark.parametrize("view", ["side", "roof"])
def test_a_car_that_ran_the_other_way_is_no_change(view):
    reference = car(view, 0).pixels
    assert changed_share(scanned(reference[:, ::-1], start=10, speed=0.03, drop=4), reference) < 0.002


def test_a_displaced_part_is_not_aligned_away():
    reference = train_of(1, 384)
    picture = reference.copy()
    picture[66:146, 297:415] = reference[66:146, 290:408]
    found = regions(difference(picture, align(picture, reference).pixels) >= LEVEL)
    assert iou(union(found), (290, 66, 415, 146)) > 0.75


@pytest.mark.parametrize(
    "reference", [car("roof", 0).pixels, np.zeros((384, 1280, 3), np.uint8), np.ones((5, 7, 3), np.uint8)]
)
def test_a_reference_that_shows_something_else_is_unusable(reference):
    assert not align(train_of(1, 384), reference).usable


def test_a_region_cut_into_pieces_merges_back():
    pieces = cut((10, 20, 310, 160), 128)
    assert len(pieces) == 6
    assert max(max(x1 - x0, y1 - y0) for x0, y0, x1, y1 in pieces) <= 128
    groups = touching([*pieces, (400, 20, 420, 40)])
    assert sorted(map(sorted, groups)) == [[0, 1, 2, 3, 4, 5], [6]]
    assert union(pieces) == (10, 20, 310, 160)


def test_a_scan_that_stopped_early_is_unusable():
    reference = train_of(1, 384)
    assert not align(reference[:, :1000], reference).usable
