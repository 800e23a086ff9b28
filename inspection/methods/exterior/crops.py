"""What the classifier learns from: crops of aligned passes round labelled changes, made faults and clean places."""

from collections import defaultdict
from collections.abc import Mapping, Sequence

import cv2
import numpy as np

from inspection.methods.exterior import made_faults
from inspection.methods.exterior.comparison import difference
from inspection.methods.exterior.passes import Pair
from inspection.networks.spotter import CROP, Crop, cell_classes

SOUND, LABELLED, MADE = 12, 7, 5  # crops of each kind in a batch
SCARS = 0.4  # of the made faults, where no real one is labelled
CHANGED_PLACES = 60  # noted in each pair

type Place = tuple[int, float, float]  # the pair's number, x, y
type Cut = tuple[np.ndarray, np.ndarray, np.ndarray]  # a crop of the picture, of its reference and of its classes


class Crops:
    def __init__(self, pairs: Sequence[Pair], labels: Mapping[str, bool], generator: np.random.Generator) -> None:
        self.pairs, self.numbers = pairs, {label: number for number, label in enumerate(labels, start=1)}
        self.faults = np.array([False, *labels.values()])
        self.labelled: dict[int, list[tuple[int, list[int]]]] = defaultdict(list)  # class -> pair, x y width height
        self.changed: list[Place] = []
        for row, pair in enumerate(pairs):
            for number in np.flatnonzero(np.bincount(pair.classes.ravel())[1:]) + 1:
                boxes = cv2.connectedComponentsWithStats((pair.classes == number).astype(np.uint8))[2][1:, :4]
                self.labelled[int(number)] += [(row, box) for box in boxes.tolist()]
            weights = difference(pair.pixels, pair.reference)[::4, ::4] + 0.05
            cells = generator.choice(weights.size, CHANGED_PLACES, p=weights.ravel() / weights.sum())
            self.changed += [(row, 4 * (cell % weights.shape[1]), 4 * (cell // weights.shape[1])) for cell in cells]
        self.fault_numbers = [number for number in self.labelled if self.faults[number]]
        self.made = [label for label in made_faults.LABELS if labels[label]]

    def draw(self, rng: np.random.Generator) -> list[Crop]:
        crops, numbers = self._sound(rng), list(self.labelled)
        crops += [self._cut(self._labelled_place(numbers, rng), rng) for _ in range(LABELLED if numbers else 0)]
        while len(crops) < SOUND + LABELLED + MADE:
            crops.append(self._made(any_of(crops, rng)[0], rng))
        return [(_relit(new, old, rng), cell_classes(classes)) for new, old, classes in crops]

    def _sound(self, rng: np.random.Generator) -> list[Cut]:
        places = [self._clean_place(rng) for _ in range(SOUND)]
        return [self._cut(place, rng) for place in places]

    def _clean_place(self, rng: np.random.Generator) -> Place:
        if rng.random() < 0.5:
            return any_of(self.changed, rng)
        row = int(rng.integers(len(self.pairs)))
        height, width = self.pairs[row].classes.shape
        return row, rng.uniform(0, width), rng.uniform(0, height)

    def _labelled_place(self, numbers: Sequence[int], rng: np.random.Generator) -> Place:
        row, (x, y, width, height) = any_of(self.labelled[any_of(numbers, rng)], rng)
        return row, x + width * rng.uniform(0.2, 0.8), y + height * rng.uniform(0.2, 0.8)

    def _cut(self, place: Place, rng: np.random.Generator) -> Cut:
        pair = self.pairs[place[0]]
        linear = cv2.getRotationMatrix2D((0, 0), rng.normal(0, 6), np.exp(rng.uniform(-0.35, 0.25)))[:, :2]
        linear = linear * rng.choice([-1, 1], 2)
        matrix = np.column_stack([linear, CROP * rng.uniform(0.25, 0.75, 2) - linear @ place[1:]])
        slipped = matrix + np.column_stack([np.zeros((2, 2)), rng.normal(0, 0.5, 2)])

        def warp(array: np.ndarray, matrix: np.ndarray, flags: int) -> np.ndarray:
            return cv2.warpAffine(array, matrix, (CROP, CROP), flags=flags, borderMode=cv2.BORDER_REFLECT)

        classes = warp(pair.classes, matrix, cv2.INTER_NEAREST)
        # The smallest faults would otherwise fall between two cells.
        grown = cv2.dilate(classes * self.faults[classes], np.ones((5, 5), np.uint8))
        new, old = warp(pair.pixels, matrix, cv2.INTER_LINEAR), warp(pair.reference, slipped, cv2.INTER_LINEAR)
        return new, old, np.where(grown > 0, grown, classes)

    def _made(self, texture: np.ndarray, rng: np.random.Generator) -> Cut:
        new, old, classes = self._cut(self._clean_place(rng), rng)
        label = any_of(self.made, rng)
        before = cv2.absdiff(new, old)
        # Drawn shapes are smooth and real damage is rough. With no example of it, the network would take it for dirt.
        if not self.fault_numbers and "other" in self.made and rng.random() < SCARS:
            label, where = "other", made_faults.scar(new, rng)
        else:
            where = made_faults.make(label, new, old, texture, rng)
        # A crack drawn on black, say, shows nothing.
        if where.any() and cv2.absdiff(cv2.absdiff(new, old), before)[where].max() >= made_faults.LEAST_CONTRAST:
            classes[where] = self.numbers[label]
        return new, old, classes


def any_of[T](options: Sequence[T], rng: np.random.Generator) -> T:
    return options[int(rng.integers(len(options)))]


def _relit(new: np.ndarray, old: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Two (h, w, 3) -> (h, w, 6) in another colour and light, which the two share but for a trace and for glare."""
    if rng.random() < 0.4:
        gamma = np.exp(rng.uniform(-1.0, 0.2))
        new, old = (_glaring(picture, gamma, rng) for picture in (new, old))
    colour = rng.uniform(0.5, 1.3)
    mix = (colour * np.eye(3) + (1 - colour) / 3) * np.exp(rng.uniform(-0.35, 0.25) + rng.normal(0, 0.06, (3, 1)))
    return np.concatenate([cv2.transform(new, mix), cv2.transform(old, mix * rng.normal(1, 0.02))], axis=2)


def _glaring(picture: np.ndarray, gamma: float, rng: np.random.Generator) -> np.ndarray:
    """Brighter, with soft highlights that fall elsewhere on every pass."""
    field = cv2.resize(rng.standard_normal((5, 5), np.float32), picture.shape[1::-1], interpolation=cv2.INTER_CUBIC)
    toned = cv2.LUT(picture, (255 * np.linspace(0, 1, 256) ** gamma).astype(np.float32))
    return cv2.convertScaleAbs(toned * np.exp(rng.uniform(0, 0.15) * field)[..., None])
