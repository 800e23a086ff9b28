from pathlib import Path

from inspection.card import Calibration, Card
from inspection.findings import Finding, Prediction
from wheeltapper.findings_report import Report


def test_one_pictures_summary_gives_numbers():
    report = Report(Card("bogie", "default", {}, Calibration(0.5, 0.1, 0.02, [], False)), as_json=False)
    (line,) = report.add(Path("7.jpg"), Prediction([Finding("foreign object", 0.9, (0, 0, 9, 9))]))
    (summary,) = report.finish(1.0)
    assert line.startswith("ALARM")
    assert summary.startswith("1 frame: 1 with an alarm at threshold 0.5000, 0 not inspected.")
