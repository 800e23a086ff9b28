"""Everything a model file holds besides its weights. Reading it needs no torch."""

from dataclasses import dataclass, field
from typing import Any

from inspection.tasks import MethodName, Task


@dataclass
class Calibration:
    threshold: float
    floor: float  # fault findings are kept down to this score, and the top one always
    target_false_alarm_rate: float
    normal_scores: list[float]  # of the held-out normal pictures
    supported: bool  # were there enough held-out pictures to support the target?


@dataclass
class Card:
    task: Task
    method: MethodName
    labels: dict[str, bool]  # class name -> is it a fault; every label that a finding can carry
    calibration: Calibration
    settings: dict[str, Any] = field(default_factory=dict)  # the method's own: preprocessing, sizes, switches
    quality: dict[str, Any] = field(default_factory=dict)  # what the taught pictures looked like
    trained_on: dict[str, Any] = field(default_factory=dict)  # counts, seconds, backbone and its licence
