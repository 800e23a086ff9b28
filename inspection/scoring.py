"""The one scoring path, for the command line, calibration, evaluation and the workers."""

import math
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import cache

import numpy as np
import torch

from inspection.ahead import worked_ahead
from inspection.arcing import HEAD_LOST
from inspection.decoding import Decoded, Decoder, Failed
from inspection.findings import Finding, Prediction
from inspection.frames import Frame, Source
from inspection.model import Model
from inspection.networks.runner import is_plain, lanes
from inspection.quality import Profile
from inspection.zones import is_ignored, zone_mask

_CPU_BATCH, _CUDA_BATCH = 2, 32
_BYTES_AT_ONCE = 400_000_000

# PyTorch keeps cuDNN's plans for each thread, and making them again would take longer than a job.
_lasting_threads = cache(ThreadPoolExecutor)


def inspect(model: Model, sources: Iterable[Source], floor: float | None = None) -> Iterator[tuple[Source, Prediction]]:
    """One prediction a picture or video frame, in order. A bad file gets a prediction that gives the reason.

    Fault findings are kept down to `floor`, by default the model's own.
    """
    scorer = _Scorer(model, model.card.calibration.floor if floor is None else floor)
    items = Decoder(model.method, scorer.profile.bits, scorer.batch_size * (scorer.lanes + 1)).decode(sources)
    scored = worked_ahead(
        scorer.score,
        scorer.batches(items),
        threads=scorer.lanes if model.device == "cpu" else _lasting_threads(scorer.lanes),
        most_items=scorer.lanes + 1,
        size=lambda batch: sum(map(_bytes, batch)),
        most_size=_BYTES_AT_ONCE,
    )
    for results in scored:
        yield from results


def _bytes(item: Decoded | Failed) -> int:
    return 0 if isinstance(item, Failed) else sum(f.pixels.nbytes for f in (item.frame, *item.frame.references))


class _Scorer:
    def __init__(self, model: Model, floor: float) -> None:
        self.method, self.floor = model.method, floor
        # To these an unfit picture differs everywhere. One alarm is enough to have it looked at.
        self.finds_differences = model.card.task in ("bogie", "exterior")
        self.profile = Profile.from_card(model.card.quality)
        fast = _CPU_BATCH if model.device == "cpu" else _CUDA_BATCH, lanes()
        self.batch_size, self.lanes = (1, 1) if is_plain() else fast

    def batches(self, items: Iterable[Decoded | Failed]) -> Iterator[list[Decoded | Failed]]:
        batch: list[Decoded | Failed] = []
        size = 0
        for item in items:
            batch.append(item)
            size += _bytes(item)
            if len(batch) >= self.batch_size or size > _BYTES_AT_ONCE // self.lanes:
                yield batch
                batch, size = [], 0
        yield batch

    def score(self, batch: Sequence[Decoded | Failed]) -> list[tuple[Source, Prediction]]:
        usable = [item.frame for item in batch if isinstance(item, Decoded) and not item.look.featureless]
        predictions = iter(self._predict(usable))

        def prediction(item: Decoded | Failed) -> Prediction:
            if isinstance(item, Failed):
                return Prediction(reason=item.reason, size=item.size, time=item.time)
            return self._finished(Prediction() if item.look.featureless else next(predictions), item)

        return [(item.source, prediction(item)) for item in batch]

    def _predict(self, frames: Sequence[Frame]) -> list[Prediction]:
        """Halves the batch, for the rest of the run, whenever the GPU's memory runs out."""
        predictions: list[Prediction] = []
        while part := frames[len(predictions) : len(predictions) + self.batch_size]:
            try:
                with torch.no_grad():
                    predictions += self.method.predict(part)
            except torch.OutOfMemoryError:
                if len(part) == 1:
                    raise
                self.batch_size = len(part) // 2
        return predictions

    def _finished(self, prediction: Prediction, item: Decoded) -> Prediction:
        frame, heat = item.frame, prediction.heat
        if not all(math.isfinite(finding.score) for finding in prediction.findings):
            # NaN is below every threshold, so the frame would pass as clear.
            raise FloatingPointError(f"The model gave a score that is not a number for {item.source.path.name}.")
        if heat is not None and frame.ignored:
            heat = np.where(zone_mask(frame.ignored, (0, 0, *frame.size), heat.shape), np.float32(0), heat)
        unfit = self.profile.judge(item.look)
        # In a picture that is unfit to inspect, not seeing the pantograph says nothing about it.
        findings = [finding for finding in prediction.findings if not (unfit and finding.label == HEAD_LOST)]
        reason = unfit or prediction.reason
        return replace(
            prediction,
            findings=self._kept(findings, frame, math.inf if reason and self.finds_differences else self.floor),
            reason=reason,
            size=frame.size,
            time=frame.time,
            seconds=frame.seconds,
            quality={**prediction.quality, **item.look.figures()},
            heat=heat,
        )

    def _kept(self, findings: Iterable[Finding], frame: Frame, floor: float) -> list[Finding]:
        """Faults first, from the highest score down."""
        visible = (finding for finding in findings if not (finding.fault and is_ignored(finding.box, frame.ignored)))
        ranked = sorted(visible, key=lambda finding: (not finding.fault, -finding.score))
        return [f for rank, f in enumerate(ranked) if rank == 0 or not f.fault or f.score >= floor]
