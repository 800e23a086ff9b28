"""Everything a model file holds besides its weights. Reading it needs no torch."""

import json
import math
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

from safetensors import SafetensorError, safe_open

from inspection.errors import InputError
from inspection.tasks import METHOD_NAMES, TASKS, MethodName, Task

FORMAT_VERSION = "1"


@dataclass
class Calibration:
    threshold: float
    floor: float  # fault findings are kept down to this score, and the top one always
    target_false_alarm_rate: float
    normal_scores: list[float]  # of the held-out normal pictures
    supported: bool  # were there enough held-out pictures to support the target?
    fault_scores: list[float] = field(default_factory=list)  # of the held-out faulty pictures


@dataclass
class Card:
    task: Task
    method: MethodName
    labels: dict[str, bool]  # class name -> is it a fault; every label that a finding can carry
    calibration: Calibration
    settings: dict[str, Any] = field(default_factory=dict)  # the method's own: preprocessing, sizes, switches
    quality: dict[str, Any] = field(default_factory=dict)  # what the taught pictures looked like
    trained_on: dict[str, Any] = field(default_factory=dict)  # counts, seconds, backbone and its licence

    def metadata(self) -> dict[str, str]:
        """The header of its safetensors file."""
        return {"wheeltapper_format": FORMAT_VERSION, "card": json.dumps(asdict(self), allow_nan=False)}


def read_card(path: Path) -> Card:
    """The card of a model file, which may have come from anywhere."""
    if not path.is_file():
        raise InputError(f"{path}: there is no such model file.")
    try:
        with safe_open(path, framework="numpy") as file:
            metadata = file.metadata() or {}
    except (SafetensorError, OSError) as error:
        raise InputError(f"{path.name} is not a model file, or is cut short ({error}).") from error
    version = metadata.get("wheeltapper_format")
    if version is None:
        raise InputError(f"{path.name} holds weights, but is not a Wheeltapper model.")
    if version != FORMAT_VERSION:
        raise InputError(f"{path.name} has model format {version[:20]}; this Wheeltapper reads {FORMAT_VERSION}.")
    try:
        fields = json.loads(metadata["card"], parse_float=_finite, parse_constant=_finite)
        card = Card(**{**fields, "calibration": Calibration(**fields["calibration"])})
        _validate(card)
    except (KeyError, TypeError, ValueError, OverflowError, RecursionError) as error:
        raise InputError(f"{path.name} has a damaged model card: {error}.") from error
    return card


def _finite(text: str) -> float:
    """A NaN or infinite threshold would silence every alarm."""
    if not math.isfinite(value := float(text)):
        raise ValueError(f"{text} is not a finite number")
    return value


def _validate(card: Card) -> None:
    calibration = card.calibration
    if card.task not in TASKS or card.method not in METHOD_NAMES:
        raise ValueError("its task or method is unknown")
    if not all(isinstance(part, dict) for part in (card.labels, card.settings, card.quality, card.trained_on)):
        raise ValueError("its labels, settings, quality and origin must be tables")
    if not card.labels or not all(isinstance(fault, bool) for fault in card.labels.values()):
        raise ValueError("each label must be marked as a fault or harmless")
    if not all(isinstance(name, str) for name in card.trained_on.get("harmless", [])):
        raise ValueError("its harmless classes must be names")
    rate, scores = calibration.target_false_alarm_rate, calibration.normal_scores + calibration.fault_scores
    numbers = (calibration.threshold, calibration.floor, rate, *scores)
    if not isinstance(scores, list) or not all(type(n) in (int, float) and math.isfinite(n) for n in numbers):
        raise ValueError("its calibration must be numbers")
    if calibration.floor > calibration.threshold or not 0 < rate < 1 or not isinstance(calibration.supported, bool):
        raise ValueError("its calibration is out of range")
