import pytest

from inspection.findings import Finding
from inspection.metrics.detection import NOT_FOUND, NOTHING, average_precision, detection_metrics
from inspection.samples import Region


def at(x):
    return (x, 0, x + 10, 10)


def found(label, x, confidence=0.9):
    return Finding(label, 0.0, at(x), confidence=confidence)


def test_localisation_ignores_the_class_and_classification_counts_only_the_located():
    regions = [Region("normal", at(0)), Region("normal", at(20)), Region("Broken", at(40)), Region("Broken", at(60))]
    # Shifts of 3 and 4 give IoUs of 7/13 and 6/14. The last two are a repeat and a doubt.
    findings = [found("normal", 3), found("broken", 20), found("broken", 40), found("broken", 64)]
    figures = detection_metrics([(regions, [*findings, found("normal", 0, 0.6), found("broken", 60, 0.4)])])
    assert (figures["localisation_accuracy"]["count"], figures["localisation_accuracy"]["of"]) == (3, 4)
    assert (figures["classification_accuracy"]["count"], figures["classification_accuracy"]["of"]) == (2, 3)
    assert figures["confusion"] == {
        "normal": {"normal": 1, "Broken": 1},
        "Broken": {"Broken": 1, NOT_FOUND: 1},
        NOTHING: {"normal": 1, "Broken": 1},
    }


def test_average_precision_is_the_area_under_the_envelope():
    # Ranked hit, miss, miss, hit, hit of four objects: precisions 1, 2/4 and 3/5, the second lifted to 3/5.
    first = [Region("a", at(0)), Region("a", at(20))], [found("a", 0, 0.9), found("a", 0, 0.8), found("a", 20, 0.5)]
    second = [Region("a", at(0)), Region("a", at(20))], [found("a", 90, 0.7), found("a", 0, 0.6)]
    assert average_precision([first, second], "a") == pytest.approx((1 + 0.6 + 0.6) / 4)


def test_the_mean_is_over_the_labelled_classes():
    picture = [Region("a", at(0)), Region("b", at(20))], [found("a", 0), found("c", 50)]
    assert detection_metrics([picture])["map50"] == 0.5


def test_nothing_to_count_is_unknown():
    figures = detection_metrics([([], [])])
    assert figures["map50"] is figures["localisation_accuracy"]["rate"] is None
