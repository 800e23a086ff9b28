"""What `wheeltapper inspect --annotate` draws."""

import os
from collections.abc import Sequence
from pathlib import Path

from inspection.card import Card
from inspection.drawing import annotated
from inspection.errors import InputError
from inspection.findings import Prediction, Threshold
from inspection.images import Unreadable, read_image
from wheeltapper.findings_report import own_findings

_LONGEST_DRAWN = 16_000


class Annotator:
    """Draws every picture, and the frames of a video that alarm, in the inputs' own folder structure."""

    def __init__(self, folder: Path, card: Card, files: Sequence[Path]) -> None:
        self.folder, self.bits = folder, card.quality["bits"]
        self.threshold = Threshold(card.calibration.threshold)
        self.root = Path(os.path.commonpath([file.parent.resolve() for file in files]))
        folder.mkdir(parents=True, exist_ok=True)
        if not os.access(folder, os.W_OK):
            raise InputError(f"{folder} cannot be written to.")

    def write(self, path: Path, prediction: Prediction) -> None:
        prediction = own_findings(prediction)
        try:
            if prediction.time is None:
                frame, moment = read_image(path, _drawn_size, self.bits), ""
            elif any(map(self.threshold.alarms, prediction.findings)):
                from inspection.video import frame_at

                frame, moment = frame_at(path, prediction.time), f".{prediction.time:09.3f}s"
            else:
                return
        except Unreadable:
            return  # its line says why there is nothing to draw
        out = self.folder / path.parent.resolve().relative_to(self.root) / f"{path.name}{moment}.findings.jpg"
        out.parent.mkdir(parents=True, exist_ok=True)
        annotated(frame, prediction, self.threshold).save(out, quality=90)


def _drawn_size(size: tuple[int, int]) -> tuple[int, int]:
    """A JPEG's sides end at 65,500 pixels."""
    scale = min(1.0, _LONGEST_DRAWN / max(size))
    return int(size[0] * scale), int(size[1] * scale)
