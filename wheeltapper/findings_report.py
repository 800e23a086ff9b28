"""What `wheeltapper inspect` prints."""

import json
import os
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from inspection import arcing
from inspection.card import Card
from inspection.findings import Prediction, Threshold
from inspection.merging import video_events
from inspection.rates import describe, rate


def own_findings(prediction: Prediction) -> Prediction:
    """Without the mark of a lost head, which alarms only as a long spell of frames."""
    return replace(prediction, findings=[f for f in prediction.findings if f.label != arcing.HEAD_LOST])


def record(path: Path, prediction: Prediction, threshold: Threshold) -> dict[str, Any]:
    prediction = own_findings(prediction)
    findings = [
        {
            "label": finding.label,
            "score": float(finding.score),
            "alarm": bool(threshold.alarms(finding)),
            "box": [round(float(value), 1) for value in finding.box],
            **({"part": finding.part} if finding.part else {}),
            **({"outline": np.round(finding.outline, 1).tolist()} if finding.outline else {}),
        }
        for finding in prediction.findings
    ]
    return {
        "file": str(path),
        **({} if prediction.time is None else {"time": round(prediction.time, 4)}),
        "status": "not_inspected" if prediction.reason else "inspected",
        "reason": prediction.reason,
        "score": None if prediction.score is None else float(prediction.score),
        "alarm": any(finding["alarm"] for finding in findings),
        "findings": findings,
    }


class Report:
    """A line a picture. A video gets its events, which with --json come after the frames, on standard error."""

    def __init__(self, card: Card, as_json: bool) -> None:
        self.task, self.threshold, self.as_json = card.task, Threshold(card.calibration.threshold), as_json
        self.counts = Counter[str]()
        self.files = 0
        self._path: Path | None = None
        self._video: list[Prediction] = []
        self._held_back: list[str] = []

    def add(self, path: Path, prediction: Prediction) -> Iterator[str]:
        if path != self._path:
            self._held_back += self._video_lines()
            self._path, self.files = path, self.files + 1
        if not self.as_json:
            yield from self._held_back
            self._held_back = []
        entry = record(path, prediction, self.threshold)
        self.counts.update(frames=1, alarms=int(entry["alarm"]), not_inspected=int(prediction.reason is not None))
        if prediction.time is not None:
            self._video.append(replace(prediction, heat=None, classes=None, reconstruction=None, quality={}))
        if self.as_json:
            yield json.dumps(entry)
        elif prediction.time is None:
            yield _line(entry)

    def finish(self, seconds: float) -> Iterator[str]:
        yield from self._held_back + self._video_lines()
        counts = self.counts
        yield (
            f"{counts['frames']} frame{'' if counts['frames'] == 1 else 's'}: "
            f"{counts['alarms']} with an alarm at threshold {self.threshold.value:.4f}, "
            f"{counts['not_inspected']} not inspected. {seconds:.1f} s, {counts['frames'] / seconds:.1f} frames/s."
        )

    def _video_lines(self) -> list[str]:
        frames, self._video = self._video, []
        if not frames:
            return []
        events = video_events(self.task, frames, self.threshold)
        reasons = Counter(frame.reason for frame in frames if frame.reason)
        lines = [f"{self._path}: frames inspected: {describe(rate(len(frames) - reasons.total(), len(frames)))}"]
        lines += [f"  NOT INSPECTED  {count} frames: {reason.replace('_', ' ')}" for reason, count in reasons.items()]
        for event in events:
            start, end = event.span or (event.peak.time or 0.0,) * 2
            finding = event.peak.finding
            lines.append(f"  ALARM  {finding.label} {finding.score:.3f} at {start:.2f} s for {end - start:.2f} s")
        if self.task == "pantograph":
            run = arcing.summarise(
                [event.span for event in events if event.span and event.peak.finding.label != arcing.HEAD_LOST],
                sum(frame.seconds for frame in frames if not frame.reason),
            )
            share = "unknown" if run.rate is None else f"{run.rate:.2%} of {run.inspected_seconds:.1f} s"
            lines.append(f"  arcs: {run.count}, longest {run.longest:.2f} s, arcing rate {share}")
        return lines


def _line(entry: dict[str, Any]) -> str:
    state = "ALARM" if entry["alarm"] else "NOT INSPECTED" if entry["reason"] else "clear"
    score = "" if entry["score"] is None else f"{entry['score']:.3f}"
    notes = [
        f"{finding['label']}{' on ' + finding['part'] if 'part' in finding else ''} at "
        + ",".join(f"{value:.0f}" for value in finding["box"])
        for finding in entry["findings"]
        if finding["alarm"]
    ]
    if entry["reason"]:
        notes.insert(0, ("not inspected: " if entry["alarm"] else "") + entry["reason"].replace("_", " "))
    name = os.fsencode(entry["file"]).decode(errors="replace")
    return f"{state:<13}  {score:>6}  {name}  {'; '.join(notes)}".rstrip()
