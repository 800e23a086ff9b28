"""Which earlier passes of a place a picture is compared with, when a folder is the only record."""

from collections import defaultdict
from collections.abc import Iterable

from inspection.frames import Source
from inspection.samples import Sample

FIRST_PASSES = 3


def places(samples: Iterable[Sample]) -> list[list[Sample]]:
    """Each place's passes, in the order they were taken."""
    passes = defaultdict(list)
    for sample in samples:
        passes[sample.group].append(sample)
    return list(passes.values())


def sources(samples: Iterable[Sample]) -> list[tuple[Sample, Source]]:
    """Every pass but each place's baseline, with the place's first passes as its references.

    Labels play no part in the choice: they would tell an evaluation where the fault begins.
    """
    return [
        (sample, Source(sample.path, tuple(s.path for s in passes[: min(index, FIRST_PASSES)]), ignored=sample.ignored))
        for passes in places(samples)
        for index, sample in enumerate(passes)
        if index
    ]
