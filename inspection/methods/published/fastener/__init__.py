"""Xu Guiyang and others' Mask R-CNN for rail fasteners, with anchors that are fitted to the labelled boxes."""

from collections.abc import Iterator, Sequence
from typing import Self

import cv2
import numpy as np
import torch
from torch import nn
from torchvision.ops import box_iou

from inspection.findings import Finding, Prediction, Reason
from inspection.frames import Frame
from inspection.geometry import Box, Outline, area, bounds, corners
from inspection.images import picture_size, read_image
from inspection.labels.masks import filled, trace
from inspection.lesson import Lesson
from inspection.methods.fastener import always_present, boxed_samples
from inspection.methods.published.base import ON_OFF, Published, batch_of, remembered
from inspection.methods.published.fastener.anchors import clustered_anchor
from inspection.methods.published.fastener.network import Detector, Pyramid
from inspection.metrics.detection import LOCATED_IOU, SURE
from inspection.networks.backbone import RESNET18, RESNET50
from inspection.networks.training import constant, seeded, train
from inspection.networks.trunk import fitted, input_shape
from inspection.networks.views import moved, placement, warped
from inspection.samples import Dataset, Sample

PASSES, RATE, DECAY, CLIP = 200, 1e-3, 1e-4, 5.0
BACKBONES = {"resnet50": RESNET50, "resnet18": RESNET18}
STANDARD_ANCHOR = 128 / 1024  # P4's, as a share of the side
_MASK_SIDE = 112  # at which a mask is traced

type Target = dict[str, torch.Tensor]


class PublishedFastener(Published):
    natural_threshold = 0.5
    switches = {
        "anchors": ("kmeans", "standard"),
        "backbone": tuple(BACKBONES),
        "finetune": ON_OFF,
        "size": ("1024", "768", "512", "384", "256", "192", "128"),
        "width": ("256", "128", "64", "32", "16"),
        "optimiser": ("sgd", "adam"),
    }
    network: Detector

    def build(self, pretrained: bool) -> nn.Module:
        self.names: list[str] = list(self.settings["classes"])
        self.faults = np.array([self.labels[name] for name in self.names], bool)
        flags = self.settings["outlines"], self.settings["always_present"]
        if not (self.names and 0 < self.settings["anchor"] < 1e5 and all(isinstance(flag, bool) for flag in flags)):
            raise ValueError("its classes, anchors or flags are out of range")
        pyramid = Pyramid(BACKBONES[self.chosen["backbone"]], self.number("width"), self.is_on("finetune"), pretrained)
        return Detector(pyramid, 1 + len(self.names), self.settings["anchor"], self.number("size"))

    @classmethod
    def fit(cls, dataset: Dataset, lesson: Lesson) -> Self:
        samples, chosen = boxed_samples(dataset), cls.choose(lesson.options)
        regions, side = [region for sample in samples for region in sample.regions], int(chosen["size"])
        taught = {name: dataset.labels[name] for name in sorted({region.label for region in regions})}
        clustered = clustered_anchor(_box_sizes(samples, side), seeded(lesson))
        settings = {
            "backbone": BACKBONES[chosen["backbone"]],
            "classes": list(taught),
            "anchor": clustered if chosen["anchors"] == "kmeans" else STANDARD_ANCHOR * side,
            "outlines": any(region.outline for region in regions),
            "always_present": always_present(samples, taught),
        }
        method = cls.untaught(dataset.labels, settings, lesson)
        method._train(samples, lesson)
        return method

    def _train(self, samples: Sequence[Sample], lesson: Lesson) -> None:
        def load(sample: Sample) -> tuple[np.ndarray, tuple[int, int]]:
            frame = read_image(sample.path, self.least_size)
            return self._input(frame), frame.size

        loaded = remembered(load, self.number("size") ** 2)

        def draw(rng: np.random.Generator) -> tuple[torch.Tensor, list[Target]]:
            sample = samples[int(rng.integers(len(samples)))]
            pixels, size = loaded(sample)
            shape = pixels.shape[:2]
            flips = placement(size, shape, rng)
            return batch_of([warped(pixels, size, flips, shape)], self.device), [self._target(sample, flips, shape)]

        network = self.network
        objective = self.descent(
            network, lambda batch: network(*batch), RATE, DECAY, constant, CLIP, network.backbone.resnet
        )
        train(network, draw, [objective], lesson, PASSES * len(samples), "Learning the fasteners")

    def _target(self, sample: Sample, matrix: np.ndarray, shape: tuple[int, int]) -> Target:
        """A box serves as the outline where none was drawn."""
        regions = [region for region in sample.regions if area(region.box) > 0]
        boxes = [bounds(moved(np.array(corners(region.box)), matrix)) for region in regions]
        masks = [filled(moved(np.array(region.outline or corners(region.box)), matrix), shape) for region in regions]
        arrays = {
            "boxes": np.array(boxes, np.float32).reshape(-1, 4),
            "masks": np.array(masks, np.uint8).reshape(-1, *shape),
            "labels": np.array([1 + self.names.index(region.label) for region in regions], np.int64),
        }
        return {name: torch.from_numpy(array).to(self.device) for name, array in arrays.items()}

    def least_size(self, size: tuple[int, int]) -> tuple[int, int]:
        return input_shape(size, self.number("size"))[::-1]

    def _input(self, frame: Frame) -> np.ndarray:
        return fitted(frame.pixels, self.least_size(frame.size)[::-1])

    @torch.inference_mode()
    def predict(self, frames: Sequence[Frame]) -> list[Prediction]:
        predictions = []
        for frame in frames:
            (found,) = self.network(batch_of([self._input(frame)], self.device))
            findings = list(self._findings({name: values.cpu() for name, values in found.items()}, frame.size))
            lost = self.settings["always_present"] and not any(finding.confidence >= SURE for finding in findings)
            predictions.append(Prediction(findings, Reason.PART_NOT_FOUND if lost else None))
        return predictions

    def _findings(self, found: Target, size: tuple[int, int]) -> Iterator[Finding]:
        """Suppression works class by class, so one fastener may come in several states. They are weighed together."""
        same = (box_iou(found["boxes"], found["boxes"]) >= LOCATED_IOU).numpy()
        scores, classes = found["scores"].numpy(), found["labels"].numpy() - 1
        scale = np.tile(np.divide(size, self.least_size(size)), 2)
        free = np.ones(len(scores), bool)
        for row in np.argsort(-scores, kind="stable"):
            if not free[row]:
                continue
            chances = np.bincount(classes, scores * (same[row] & free), len(self.names))
            chances, free = chances / max(1.0, chances.sum()), free & ~same[row]
            x0, y0, x1, y1 = (found["boxes"][row].numpy() * scale).tolist()
            box, there, faulty = (x0, y0, x1, y1), float(chances.sum()), float(chances[self.faults].sum())
            outline = _outline(found["masks"][row, 0].numpy(), box) if self.settings["outlines"] else ()
            fault, sound = (self.names[int((chances * side).argmax())] for side in (self.faults, ~self.faults))
            if 2 * faulty >= there:
                yield Finding(fault, faulty, box, True, there, outline)
                continue
            if there >= SURE:
                yield Finding(sound, faulty, box, False, there, outline)
            if faulty:
                yield Finding(fault, faulty, box, True, faulty, outline)


def _box_sizes(samples: Sequence[Sample], side: int) -> np.ndarray:
    """(n, 2): the width and height of every labelled box, in the network's pixels."""
    sizes = []
    for sample in samples:
        size, boxes = picture_size(sample.path), np.reshape([region.box for region in sample.regions], (-1, 4))
        sizes.append((boxes[:, 2:] - boxes[:, :2]) * input_shape(size, side)[::-1] / size)
    return np.concatenate(sizes).clip(1)


def _outline(mask: np.ndarray, box: Box) -> Outline:
    """(h, w) probabilities over the box -> the edge of their widest piece."""
    pieces = trace(cv2.resize(mask, (_MASK_SIDE, _MASK_SIDE)) >= 0.5)
    if not pieces:
        return ()
    points = np.array(max(pieces, key=lambda piece: area(bounds(piece)))) / _MASK_SIDE
    return tuple(map(tuple, (box[:2] + points * np.subtract(box[2:], box[:2])).round(1).tolist()))
