import pytest

from inspection.findings import Threshold
from inspection.networks.runner import PLAIN_VARIABLE


@pytest.fixture
def alarms_by_both_paths(monkeypatch):
    """Holds ONNX Runtime to plain PyTorch's alarms, with scores within 0.001, and gives each frame's count."""

    def compare(method, frames):
        results = []
        for plain in "01":
            monkeypatch.setenv(PLAIN_VARIABLE, plain)
            results.append(method.restore(method.weights(), method.labels, method.settings, "cpu").predict(frames))
        counts = []
        for fast, plain in zip(*results, strict=True):
            assert (fast.reason, fast.score) == (plain.reason, pytest.approx(plain.score, abs=1e-3))
            found, expected = ([*filter(Threshold(0.5).alarms, each.findings)] for each in (fast, plain))
            assert [(f.label, f.box) for f in found] == [(f.label, pytest.approx(f.box, abs=2)) for f in expected]
            counts.append(len(found))
        return counts

    return compare
