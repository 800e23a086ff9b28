"""A run's losses as lines to draw."""

from dataclasses import dataclass

WIDTH, HEIGHT = 400, 100


@dataclass(frozen=True)
class Curve:
    stage: str
    points: str  # for an SVG polyline
    first: float
    last: float


def curves(losses: list[tuple[str, list[list[float]]]]) -> list[Curve]:
    return [_curve(stage, pairs) for stage, pairs in losses if len(pairs) > 1]


def _curve(stage: str, pairs: list[list[float]]) -> Curve:
    steps, values = zip(*pairs, strict=True)
    low, spread = min(values), max(values) - min(values) or 1
    points = (f"{WIDTH * step / steps[-1]:.1f},{HEIGHT * (1 - (value - low) / spread):.1f}" for step, value in pairs)
    return Curve(stage, " ".join(points), values[0], values[-1])
