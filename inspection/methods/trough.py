"""Cable-trough covers: every pixel is background or a cover in some state, and each bad piece is a finding."""

import math
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from typing import Self

import cv2
import numpy as np
import torch
from torch import nn
from torch.nn import functional

from inspection.errors import InputError
from inspection.findings import Finding, Prediction, Reason
from inspection.frames import Frame
from inspection.geometry import bounds
from inspection.images import picture_size, read_image
from inspection.labels.classes import is_part
from inspection.labels.masks import class_map, trace
from inspection.lesson import Lesson
from inspection.methods.base import OneNetwork
from inspection.networks.backbone import DINO, MOBILENET
from inspection.networks.bank import Bank
from inspection.networks.runner import Runner
from inspection.networks.segmentation import SegmentationHead
from inspection.networks.training import seeded
from inspection.networks.trunk import Shape, Trunk, by_shape, fitted, input_shape, resized
from inspection.networks.views import allot, backdrop, placement, relit, usual_size, warped
from inspection.samples import Dataset, Sample

SIDE = 360
# DINOv2's tokens a frame, and the most training views at that cost. Whole covers have straight edges, which a
# coarse look places well; ragged patches of damage alone need a finer one.
COVERS, PATCHES = (260, 560), (560, 400)
BLOCKS = (6, 12)
STEPS = 700
AGREEMENT = 0.8  # the say that look-alike places have in a patch of damage
LIKENESS = 0.1  # the softmax temperature over their cosines
MOST_CLEARED = 0.3  # the most that they may take from its chance of being a fault
ROUNDS = 4  # of averaging
POOLED = 7  # pixels a side, at the network's size, over which a piece's evidence is averaged
FAINT = 0.2  # weaker evidence than this makes no finding, unless it is the frame's strongest
MOST_PIECES = 40  # of one class in a frame
LEAST_COVER = 0.25  # of the share of the frame that the trough takes in the taught pictures with least of it


class Segmenter(nn.Module):
    def __init__(self, classes: int, tokens: int, pretrained: bool) -> None:
        super().__init__()
        self.tokens = tokens
        self.trunk = Trunk((4, 8, 16), BLOCKS, pretrained)
        self.head = SegmentationHead(self.trunk.channels(tokens), classes + 1)

    def features(self, pixels: torch.Tensor) -> list[torch.Tensor]:
        return self.trunk(pixels, self.tokens)

    def forward(self, pixels: torch.Tensor) -> torch.Tensor:
        """(n, h, w, 3) uint8 -> (n, 1 + classes, h, w) probabilities."""
        maps = self.features(pixels)
        logits = self.head(maps)
        chances = resized(logits, pixels.shape[1:3]).softmax(1)
        if self.tokens != PATCHES[0]:  # most of a damaged cover looks like its sound neighbours
            return chances
        agreed = _agreed(logits.softmax(1), maps[-1].chunk(len(BLOCKS), 1)[-1])
        change = AGREEMENT * (resized(agreed, pixels.shape[1:3]) - chances)
        # A small patch has few look-alikes, and must not be outvoted by the sound surface round it.
        return chances + change * MOST_CLEARED / change[:, :1].clamp(min=MOST_CLEARED)


def _agreed(chances: torch.Tensor, meaning: torch.Tensor) -> torch.Tensor:
    """Each token's chances, averaged with those of the tokens in the same frame that look like it.

    (n, classes, h, w) at any size, and (n, channels, rows, columns) -> (n, classes, rows, columns).
    """
    tokens = functional.normalize((meaning - meaning.mean((2, 3), keepdim=True)).flatten(2), dim=1)
    likeness = (tokens.transpose(1, 2) @ tokens / LIKENESS).softmax(1)
    coarse = resized(chances, meaning.shape[2:])
    agreed = coarse.flatten(2)
    for _ in range(ROUNDS):
        agreed = agreed @ likeness
    return agreed.reshape(coarse.shape)


class Trough(OneNetwork):
    natural_threshold = 0.5
    network: Segmenter

    def build(self, pretrained: bool) -> nn.Module:
        return Segmenter(len(self.labels), self.settings["tokens"], pretrained)

    @classmethod
    def fit(cls, dataset: Dataset, lesson: Lesson) -> Self:
        samples, generator = outlined_samples(dataset), seeded(lesson)
        least = least_cover(samples, dataset.labels)
        tokens, most_views = COVERS if least else PATCHES
        settings = {"backbones": [MOBILENET, DINO], "tokens": tokens, "least_cover": least}
        method = cls(dict(dataset.labels), settings, lesson.device, pretrained=True)
        shape = input_shape(usual_size(samples), SIDE)
        count = min(max(round(0.8 * (lesson.steps or STEPS)), 16), most_views)
        views = _views(allot(samples, count, generator), list(dataset.labels), shape, generator)
        head = method.network.head
        bank = Bank(method.network.features, views, count, lesson, "Studying the pictures")
        bank.teach(head, head.loss, lesson, STEPS, "Learning the covers")
        return method

    def least_size(self, size: tuple[int, int]) -> tuple[int, int]:
        return input_shape(size, SIDE)[::-1]

    @cached_property
    def _runner(self) -> Runner:
        return Runner(self.network, self.device)

    def predict(self, frames: Sequence[Frame]) -> list[Prediction]:
        outputs = by_shape(self._runner, [fitted(frame.pixels, input_shape(frame.size, SIDE)) for frame in frames])
        return [
            read_covers(chances, frame.size, self.labels, self.settings["least_cover"])
            for frame, (chances,) in zip(frames, outputs, strict=True)
        ]


def outlined_samples(dataset: Dataset) -> list[Sample]:
    """The pictures in which every pixel's class is known."""
    drawn = {region.label for sample in dataset.samples for region in sample.regions}
    if not any(dataset.labels[name] for name in drawn):
        raise InputError("No picture has a damaged or missing cover marked. Outline some in LabelMe, or add PNG masks.")
    # A picture that is only filed as good is all background, unless sound covers are outlined in the others.
    covers_drawn = any(is_part(name, dataset.labels[name]) for name in drawn)
    return [
        sample
        for sample in dataset.samples
        if sample.regions or (sample.labelled and not (sample.whole_label and (covers_drawn or dataset.faulty(sample))))
    ]


def least_cover(samples: Sequence[Sample], labels: Mapping[str, bool]) -> float:
    """The share of a frame below which it shows no trough; 0 where only faults were marked, so nobody can tell."""
    if not any(is_part(region.label, labels[region.label]) for sample in samples for region in sample.regions):
        return 0.0
    marked = [sample for sample in samples if sample.regions][:200]
    shares = [np.mean(class_map(sample, list(labels), picture_size(sample.path), (96, 96)) > 0) for sample in marked]
    return max(LEAST_COVER * float(np.percentile(shares, 10)), 1e-3)


def _views(
    shares: Sequence[tuple[Sample, int]], names: Sequence[str], shape: Shape, generator: np.random.Generator
) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Each view with its map of classes at half its size."""
    half = shape[0] // 2, shape[1] // 2
    for sample, count in shares:
        frame = read_image(sample.path, lambda size: (2 * shape[1], 2 * shape[0]))
        classes = class_map(sample, names, frame.size, frame.pixels.shape[:2])
        for _ in range(count):
            if generator.random() < 0.04:
                empty = backdrop(frame.pixels, frame.size, sample.regions, shape, generator)
                yield relit(empty, generator), np.zeros(half, np.uint8)
                continue
            bold = generator.random() < 0.6
            zoom = math.exp(generator.uniform(-1, 1) * (0.45 if bold else 0.12))
            degrees, shift = generator.uniform(-1, 1) * (25 if bold else 3), 0.2 if bold else 0.06
            matrix = placement(frame.size, shape, generator, zoom, degrees, shift, bold and generator.random() < 0.25)
            view = relit(warped(frame.pixels, frame.size, matrix, shape), generator)
            yield view, warped(classes, frame.size, matrix / 2, half, classes=True)


def read_covers(chances: np.ndarray, size: tuple[int, int], labels: Mapping[str, bool], least: float) -> Prediction:
    """(1 + labels, h, w) probabilities over a frame of this size -> its pieces of each class.

    `least` is the share of the frame below which it shows no trough.
    """
    faults = np.array([False, *labels.values()])
    heat = chances[faults].sum(0)
    pooled = cv2.blur(heat, (POOLED, POOLED))
    # Evidence that is split between two kinds of fault is still evidence of a fault.
    classes = np.where(heat >= 0.5, _likeliest(chances, faults), _likeliest(chances, ~faults))
    findings = [
        _finding(label, labels[label], piece, window, pooled, size)
        for number, label in enumerate(labels, start=1)
        for piece, window in _pieces(classes == number, smallest=0 if faults[number] else POOLED**2 * 4)
    ]
    names = ["", *labels]
    for piece, window in _pieces(heat >= min(FAINT, 0.9 * heat.max())):
        if heat[window][piece].max() < 0.5:
            number = int((chances[:, *window][:, piece].sum(1) * faults).argmax())
            findings.append(_finding(names[number], True, piece, window, pooled, size))
    reason = Reason.PART_NOT_FOUND if np.count_nonzero(classes) < least * classes.size else None
    return Prediction(findings, reason, heat=pooled[::2, ::2].copy(), classes=classes)


def _likeliest(chances: np.ndarray, among: np.ndarray) -> np.ndarray:
    """(classes, h, w) -> (h, w) uint8. Several times quicker than an argmax down the first axis."""
    first, *others = np.flatnonzero(among)
    best, classes = chances[first], np.full(chances.shape[1:], first, np.uint8)
    for number in others:
        classes[chances[number] > best] = number
        best = np.maximum(best, chances[number])
    return classes


def _pieces(layer: np.ndarray, smallest: int = 0) -> Iterator[tuple[np.ndarray, tuple[slice, slice]]]:
    """The largest connected pieces of an (h, w) bool map, each within its own window."""
    mask = layer.astype(np.uint8)
    left, top, across, down = cv2.boundingRect(mask)  # most layers are empty, or nearly
    if not across:
        return
    _, numbers, statistics, _ = cv2.connectedComponentsWithStats(mask[top : top + down, left : left + across])
    for number in 1 + np.argsort(-statistics[1:, cv2.CC_STAT_AREA], kind="stable")[:MOST_PIECES]:
        x, y, width, height, pixels = statistics[number].tolist()
        if pixels > smallest:
            piece = numbers[y : y + height, x : x + width] == number
            yield piece, np.s_[top + y : top + y + height, left + x : left + x + width]


def _finding(
    label: str, fault: bool, piece: np.ndarray, window: tuple[slice, slice], pooled: np.ndarray, size: tuple[int, int]
) -> Finding:
    points = np.add(trace(piece)[0], (window[1].start, window[0].start)) * size / pooled.shape[::-1]
    outline = tuple(map(tuple, points.round(1).tolist()))
    if not fault:
        return Finding(label, 0.0, bounds(outline), fault=False, outline=outline)
    score = float(pooled[window][piece].max())
    return Finding(label, score, bounds(outline), confidence=score, outline=outline)
