from pathlib import Path

import numpy as np
import pytest

from inspection.findings import Finding, Prediction, Threshold
from inspection.metrics.segmentation import pixel_confusion, segmentation_metrics
from inspection.metrics.summary import paper_metrics
from inspection.samples import Dataset, Region, Sample


def test_the_four_measures_equal_values_worked_out_on_paper():
    truth = np.array([[0, 0, 0, 0, 0], [0, 1, 1, 1, 2]], np.uint8)
    found = np.array([[0, 0, 0, 0, 0], [1, 1, 1, 0, 2]], np.uint8)
    figures = segmentation_metrics(pixel_confusion(truth, found, 4), ["normal", "damaged", "never seen"])
    assert figures["pixel_accuracy"] == pytest.approx(8 / 10)
    assert figures["mean_pixel_accuracy"] == pytest.approx((5 / 6 + 2 / 3 + 1) / 3)
    assert figures["mean_iou"] == pytest.approx((5 / 7 + 2 / 4 + 1) / 3)
    assert figures["frequency_weighted_iou"] == pytest.approx(0.6 * 5 / 7 + 0.3 * 2 / 4 + 0.1)
    assert figures["confusion"]["normal"] == {"background": 1, "normal": 2, "damaged": 0}


def summary(task, regions, prediction, labels):
    sample = Sample(Path("a.jpg"), "a", regions)
    dataset = Dataset((sample,), {region.label: True for region in regions})
    return paper_metrics(task, dataset, [(sample, prediction)], labels, Threshold(0.5))


def test_a_coarse_map_is_judged_on_every_pixel_and_an_untaught_class_is_missed():
    regions = Region("damaged", (0, 0, 30, 10)), Region("missing", (30, 0, 40, 10))
    prediction = Prediction(size=(40, 10), classes=np.array([[1, 0]], np.uint8))
    overlaps = summary("trough", regions, prediction, {"damaged": True})["iou"]
    assert overlaps == {"background": 0, "damaged": pytest.approx(2 / 3), "missing": 0}


def test_changes_are_tabled_and_parts_are_not():
    regions = Region("dirt", (0, 0, 10, 10)), Region("missing", (50, 0, 60, 10)), Region("part:door", (0, 0, 99, 99))
    figures = summary("exterior", regions, Prediction([Finding("water", 0.1, (2, 2, 12, 12), fault=False)]), {})
    assert figures["confusion"] == {"dirt": {"water": 1}, "missing": {"(not found)": 1}}
