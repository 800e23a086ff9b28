"""Teaches the judges, and scores every picture as if its own car had never been seen."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch

from inspection.errors import InputError
from inspection.images import Size, picture_size
from inspection.lesson import Lesson, Progress
from inspection.methods.bogie import evidence, memory, tiles
from inspection.methods.bogie.heads import train_heads
from inspection.methods.bogie.network import Judges, Stranger, patches, places, rows_of
from inspection.methods.bogie.views import View, Viewer
from inspection.networks.training import seeded
from inspection.samples import Dataset, Sample

STEPS, MADE_UP_STEPS = 450, 750  # the second only as far as passes are made up, which is the harder lesson
MOST_STEPS = 650
FEW_FRAMES = 12
HEADS = 3
REMEMBERED, LAYOUTS = 8192, 48  # patches, and whole pictures
_CANDIDATES = 100_000
# Features take five bytes a pixel, so these bound the memory and the time. Further pictures only calibrate.
_NORMAL_PIXELS, _FAULTY_PIXELS, _PASTED_PIXELS = 90_000_000, 45_000_000, 54_000_000
_RELIT_VIEWS = 18


@dataclass(frozen=True)
class Learnt:
    judges: Judges
    typical: evidence.Typical
    held_out_scores: dict[Path, float]
    pictures: int  # that it learnt from


def learn(dataset: Dataset, viewer: Viewer, lesson: Lesson) -> Learnt:
    rng = seeded(lesson)
    normal = [sample for sample in dataset.samples if not dataset.faulty(sample)]
    marked = [sample for sample in dataset.samples if any(dataset.labels.get(r.label) for r in sample.regions)]
    groups, folds = _groups_and_folds(dataset.samples, normal)
    normal = _spread(normal, max(HEADS, _NORMAL_PIXELS // viewer.pixels_seen))
    marked = _spread(marked, _FAULTY_PIXELS // viewer.pixels_seen)
    groups_seen = {groups[sample] for sample in normal}
    if len({folds[group] for group in groups_seen}) < len(set(folds.values())):  # the spread missed a small group
        normal += list({folds[groups[s]]: s for s in dataset.samples if not dataset.faulty(s)}.values())

    taken = normal + marked
    real = dict(zip(taken, lesson.each("Looking at pictures", viewer.real, taken), strict=True))
    clean = [view for sample in normal for view in real[sample]]
    # A few pictures show little of how passes differ, so more of it has to be made up.
    freedom = min(1.0, 6 / len(normal))
    steps = STEPS + round(freedom * MADE_UP_STEPS)
    steps = min(steps, MOST_STEPS, lesson.steps or steps)
    count = min(_PASTED_PIXELS // (viewer.tile[0] * viewer.tile[1]), max(HEADS, steps // 3))
    plans = [(view, False) for view in _cycle(clean, _RELIT_VIEWS)] + [(view, True) for view in _cycle(clean, count)]
    donors = [view.pixels for view in clean]
    made = lesson.each(
        "Pasting practice objects",
        lambda n: viewer.made_up(*plans[n], donors, freedom, np.random.default_rng([lesson.seed, n])),
        range(len(plans)),
    )

    remembered, owners = _remember(clean + made[:_RELIT_VIEWS], groups, rng, lesson)
    examples = _spread(clean, LAYOUTS)
    layouts = torch.cat([places(patches(*view.batch()[1:])) for view in examples]).permute(1, 2, 0)
    layout_owners = torch.tensor([groups[view.sample] for view in examples], device=lesson.device)
    judges = Judges(len(set(folds.values())), remembered, layouts, len(normal) <= FEW_FRAMES).to(lesson.device)
    views = [view for own in real.values() for view in own] + made
    # No head learns from its own fold, which leaves one head to judge each picture as a stranger.
    shares = [[view for view in views if folds[groups[view.sample]] != fold] for fold in range(len(judges.heads))]
    train_heads(judges, shares, lesson, steps)

    def as_stranger(sample: Sample) -> evidence.Evidence:
        own, group = real.get(sample) or viewer.real(sample), groups[sample]
        maps = _judge(judges, own, Stranger(folds[group], owners != group, layout_owners != group), viewer.tile)
        return evidence.Evidence(maps, len(own), sample.ignored, picture_size(sample.path))

    judged = dict(zip(dataset.samples, lesson.each("Setting the threshold", as_stranger, dataset.samples), strict=True))
    typical = evidence.typical([each for sample, each in judged.items() if not dataset.faulty(sample)])
    scores = {sample.path: float(each.heat(typical).max()) for sample, each in judged.items()}
    return Learnt(judges, typical, scores, len(real))


def _groups_and_folds(samples: Sequence[Sample], normal: Sequence[Sample]) -> tuple[dict[Sample, int], dict[int, int]]:
    """A number for each picture's group, and for each group the head that does not learn from it."""
    if len(normal) < 2:
        raise InputError("Teaching a bogie model needs at least two normal pictures, and is much better with fifty.")
    names = {sample: sample.group for sample in samples}
    if len({sample.group for sample in normal}) < 2:  # one run: its parts stand in for cars
        names |= {sample: f"{sample.group}/{HEADS * index // len(normal)}" for index, sample in enumerate(normal)}
    numbers = {name: number for number, name in enumerate(dict.fromkeys(names.values()))}
    groups = {sample: numbers[name] for sample, name in names.items()}
    sizes = Counter(groups[sample] for sample in normal)
    loads, folds = [0] * min(HEADS, len(sizes)), {}
    for group in sorted(numbers.values(), key=lambda group: -sizes[group]):
        folds[group] = loads.index(min(loads))
        loads[folds[group]] += max(1, sizes[group])
    return groups, folds


def _spread[Item](items: Sequence[Item], most: int) -> list[Item]:
    return [items[index] for index in np.linspace(0, len(items) - 1, min(most, len(items))).round().astype(int)]


def _cycle[Item](items: Sequence[Item], count: int) -> list[Item]:
    """`count` of them, spread evenly and repeated when there are too few."""
    return [items[index * len(items) // count] for index in range(count)]


def _remember(
    views: Sequence[View], groups: dict[Sample, int], rng: np.random.Generator, lesson: Lesson
) -> tuple[torch.Tensor, torch.Tensor]:
    """The memory (PATCH, patches), and the group that each patch came from."""
    candidates, owners = [], []
    for view in views:
        own = rows_of(patches(*view.batch()[1:]))[0]
        own = own[torch.from_numpy(rng.permutation(len(own))[: _CANDIDATES // len(views)])]
        candidates.append(own)
        owners.append(torch.full((len(own),), groups[view.sample]))
    pool = torch.cat(candidates).to(lesson.device)
    chosen = memory.select(
        pool,
        min(REMEMBERED, len(pool) // 3),
        lesson.seed,
        lambda done, total: lesson.report(Progress("Choosing patches to remember", done, total)),
    )
    return pool[chosen].T, torch.cat(owners)[chosen].to(lesson.device)


@torch.no_grad()
def _judge(judges: Judges, views: Sequence[View], stranger: Stranger, tile: Size) -> list[np.ndarray]:
    """The judges' maps of one picture."""
    outputs = [judges(tuple(part.to(judges.memory.device) for part in view.batch()), stranger) for view in views]
    maps = ([part[0].cpu().numpy() for part in parts] for parts in zip(*outputs, strict=True))
    return [tiles.join(parts, views[0].seen, tile) for parts in maps]
