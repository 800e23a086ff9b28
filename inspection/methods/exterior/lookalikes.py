"""Sound places that look like faults. A picture alarms on its worst spot, and random crops seldom show one."""

from collections.abc import Callable, Mapping, Sequence

import cv2
import numpy as np

from inspection.methods.exterior import made_faults
from inspection.methods.exterior.crops import SOUND, Crops, Cut, Place, any_of
from inspection.methods.exterior.passes import Pair
from inspection.networks.spotter import CROP, STRIDE

HARD, UNCHANGED = 6, 2  # of a batch's sound crops
HARD_KEPT = 600
SEARCH_FROM, SEARCH_EVERY = 100, 6  # batches
SEARCH_ODDS, SEARCH_PLACES = -1.5, 4  # the log odds from which a search keeps a place, and how many of them
SEARCH_PIXELS = 600_000  # a larger pair is searched less often


class Lookalikes(Crops):
    def __init__(
        self,
        pairs: Sequence[Pair],
        labels: Mapping[str, bool],
        generator: np.random.Generator,
        odds: Callable[[Pair], np.ndarray],
    ) -> None:
        """`odds` gives the pupil's present log odds of a fault, (h / 4, w / 4)."""
        super().__init__(pairs, labels, generator)
        self.odds = odds
        self.hard: list[Place] = []
        self.drawn: list[Place] = []
        self.until_search = float(SEARCH_FROM)

    def judged(self, worst: np.ndarray) -> None:
        """Places that nearly alarmed in the last batch are shown again."""
        self._keep([place for place, loss in zip(self.drawn, worst, strict=False) if loss > 0.35])

    def _sound(self, rng: np.random.Generator) -> list[Cut]:
        self.until_search -= 1
        if self.until_search < 0:
            self._search(int(rng.integers(len(self.pairs))))
        self.drawn = [any_of(self.hard, rng) for _ in range(HARD if self.hard else 0)]
        self.drawn += [self._clean_place(rng) for _ in range(SOUND - UNCHANGED - len(self.drawn))]
        crops = [self._cut(place, rng) for place in self.drawn]
        return crops + [self._unchanged(any_of(crops, rng)[0], rng) for _ in range(UNCHANGED)]

    def _search(self, row: int) -> None:
        """Looks over a whole pair, as an inspection would."""
        pair = self.pairs[row]
        self.until_search = SEARCH_EVERY * max(1, pair.classes.size / SEARCH_PIXELS) - 1
        faulty = self.faults[pair.classes[::STRIDE, ::STRIDE]].astype(np.uint8)
        odds = np.where(cv2.dilate(faulty, np.ones((9, 9), np.uint8)), -np.inf, self.odds(pair))
        for _ in range(SEARCH_PLACES):
            _, top, _, (x, y) = cv2.minMaxLoc(odds)
            if top > SEARCH_ODDS:
                self._keep([(row, STRIDE * (x + 0.5), STRIDE * (y + 0.5))])
            odds[max(0, y - 8) : y + 9, max(0, x - 8) : x + 9] = -np.inf

    def _keep(self, places: Sequence[Place]) -> None:
        """A fault begins before anyone marks it. Drilling that beginning as sound would teach the network to miss."""
        for row, x, y in places:
            if all(max(x0 - x, x - x1, y0 - y, y - y1) > CROP / 2 for x0, y0, x1, y1 in self.pairs[row].coming):
                self.hard.append((row, x, y))
        del self.hard[:-HARD_KEPT]

    def _unchanged(self, texture: np.ndarray, rng: np.random.Generator) -> Cut:
        """A mark that both passes show. Without these, one old scratch alarms on every pass of its car."""
        if self.fault_numbers and rng.random() < 0.6:
            new, old, classes = self._cut(self._labelled_place(self.fault_numbers, rng), rng)
            made_faults.copy_back(new, old, self.faults[classes], rng)
            return new, old, classes * ~self.faults[classes]
        new, old, classes = self._cut(self._clean_place(rng), rng)
        made_faults.mark_both(new, old, texture, rng)
        return new, old, classes
