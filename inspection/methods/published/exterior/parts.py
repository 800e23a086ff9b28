"""Stage one: an encoder-decoder with one binary channel for each part."""

from collections.abc import Sequence

import numpy as np
import torch

from inspection.lesson import Lesson, Progress
from inspection.methods.exterior.parts import Parts, part_tiles
from inspection.methods.published.base import adam, batch_of
from inspection.methods.published.exterior.networks import EncoderDecoder, part_loss
from inspection.networks.runner import Runner
from inspection.networks.training import seeded, train
from inspection.samples import Dataset

STEPS, BATCH, MOST_VIEWS = 3000, 4, 2000


class PublishedParts(Parts):
    """Another network in the place of the default's; pictures are tiled and parts outlined in the same way."""

    def __init__(self, labels: Sequence[str], width: int, device: str) -> None:
        self.labels = list(labels)
        self.segmenter = EncoderDecoder(3, len(labels), width, down=5, up=2, transformer=False)
        self.runner = Runner(self.segmenter, device)

    def teach(self, dataset: Dataset, lesson: Lesson) -> None:
        count, views = min(MOST_VIEWS, max(BATCH, lesson.steps or STEPS)), []
        for view in part_tiles(dataset, self.labels, count, seeded(lesson)):
            views.append(view)
            lesson.report(Progress("Looking at parts", len(views), count))

        def draw(rng: np.random.Generator) -> list[torch.Tensor]:
            drawn = [views[row] for row in rng.integers(len(views), size=BATCH)]
            return [batch_of(part, lesson.device) for part in zip(*drawn, strict=True)]

        objective = adam(self.segmenter, lambda batch: part_loss(self.segmenter(batch[0]), batch[1]))
        train(self.segmenter, draw, [objective], lesson, STEPS, "Learning parts")
