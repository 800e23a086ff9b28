"""Checks the rate estimators against simulated depots whose truth is known: `python -m benchmarks.rates`."""

import argparse
from collections import Counter
from dataclasses import dataclass

import numpy as np

from webapp.rates.estimators import Basis, Design, Estimate, Group, Truth, estimate
from webapp.rates.sampling import AUDITS_PER_BATCH, cell, pools, with_second_chance

NORMAL_SCORE, FAULT_SCORE = (0.30, 0.09), (0.75, 0.17)  # mean and spread


@dataclass(frozen=True)
class Depot:
    name: str
    batches: int = 60
    captures: int = 200  # a batch
    faulty: float = 0.02
    invisible: float = 0.05  # of faults: these score like normal pictures
    thresholds: tuple[float, ...] = (0.5,)  # each for an equal part of the period
    audits: float = AUDITS_PER_BATCH
    answered: tuple[float, ...] = (1.0,)  # of the audits under each threshold
    unreviewed: float = 0.0  # of alarms, the low-scoring ones twice as often as the others
    unsure: tuple[float, float] = (0.0, 0.0)  # "cannot tell", of normal and of faulty captures
    second_draw: tuple[float, float] = (0.0, 0.0)  # its chance, and the share of it that is answered
    reported: float = 0.0  # of misses, found in the field


DEPOTS = [
    Depot("Common faults"),
    Depot("Common faults, ten times the audits", audits=30),
    Depot("Rare faults (1 in 2,000)", faulty=0.0005),
    Depot("Rare faults, half of them invisible", faulty=0.0005, invisible=0.5),
    Depot("Threshold raised mid-period", thresholds=(0.5, 0.7), answered=(1, 1)),
    Depot("Threshold lowered mid-period, rare faults", faulty=0.001, thresholds=(0.7, 0.45), answered=(1, 1)),
    Depot("Threshold raised, then 70% of audits unanswered", thresholds=(0.5, 0.7), answered=(1, 0.3), audits=10),
    Depot("A second draw, a tenth of it answered", second_draw=(0.2, 0.1)),
    Depot("15% of alarms unreviewed", unreviewed=0.15, audits=10),
    Depot("A third of misses found in the field", reported=0.33, audits=10),
    Depot('"Cannot tell" on 1% of normal and 10% of faulty', unsure=(0.01, 0.1), audits=10),
]


@dataclass(frozen=True)
class Trial:
    found: Estimate
    misses: int
    miss_rate: float | None  # None: the period had no fault
    false_alarm_rate: float


def trial(depot: Depot, rng: np.random.Generator) -> Trial:
    groups, designs, totals = [], {}, Counter[str]()
    shape = depot.batches // len(depot.thresholds), depot.captures

    def happens(probability: float | np.ndarray) -> np.ndarray:
        return rng.random(shape) < probability if np.any(probability) else np.zeros(shape, bool)

    for setting, (threshold, response) in enumerate(zip(depot.thresholds, depot.answered, strict=True)):
        faulty = happens(depot.faulty)
        visible = faulty & ~happens(depot.invisible)
        scores = rng.normal(*NORMAL_SCORE, shape)
        scores[visible] = rng.normal(*FAULT_SCORE, visible.sum())
        alarmed = scores >= threshold
        chance, near = np.ones(shape), np.zeros(shape, bool)
        for row, (batch, loud) in enumerate(zip(scores, alarmed, strict=True)):
            quiet = np.flatnonzero(~loud)
            for indices, probability, is_near in pools(batch[quiet], depot.audits) if len(quiet) else []:
                chance[row, quiet[indices]], near[row, quiet[indices]] = probability, is_near
        first = happens(chance)
        drawn = ~alarmed & (first | happens(depot.second_draw[0]))
        chance = with_second_chance(chance, depot.second_draw[0])
        reported = faulty & ~alarmed & happens(depot.reported)
        queued = drawn & ~reported
        answered = queued & happens(np.where(first, response, depot.second_draw[1]))
        doubtful = ~reported & happens(np.where(faulty, depot.unsure[1], depot.unsure[0]))
        backlog = np.where(scores < np.median(scores[alarmed]) if alarmed.any() else 0, 4 / 3, 2 / 3) * depot.unreviewed
        doubtful |= alarmed & happens(backlog)

        bases = {
            Basis.ALARM: alarmed,
            Basis.AUDIT: answered,
            Basis.REPORT: reported & ~drawn,
            Basis.BOTH: reported & drawn,
        }
        names = [cell(setting, is_near, "second" if depot.second_draw[0] else "") for is_near in (False, True)]
        for name in sorted(set(names)):
            within = np.where(near, names[1] == name, names[0] == name)
            for basis, among in bases.items():
                loud = basis == Basis.ALARM
                fault = Truth.CAUGHT if loud else Truth.MISSED
                seen = np.flatnonzero(within & among)
                bad, doubt = faulty.flat[seen], doubtful.flat[seen]
                for truth, which in ((fault, bad & ~doubt), (Truth.NORMAL, ~bad & ~doubt), (Truth.DOUBTFUL, doubt)):
                    weights = 1 / np.where(drawn.flat[seen[which]], chance.flat[seen[which]], 1)
                    groups.append(Group(basis, truth, loud, name, len(weights), weights.sum(), (weights**2).sum()))
            masks = {"unalarmed": ~alarmed, "drawn": queued, "answered": answered, "told": answered & ~doubtful}
            counts = {field: int((within & mask).sum()) for field, mask in masks.items()}
            designs[name] = Design(**counts, least_probability=chance[within].min(initial=1))
        totals.update(captures=faulty.size, alarmed=int(alarmed.sum()), faulty=int(faulty.sum()))
        totals.update(misses=int((faulty & ~alarmed).sum()), false=int((alarmed & ~faulty).sum()))
    return Trial(
        estimate(totals["captures"], totals["alarmed"], groups, designs),
        totals["misses"],
        totals["misses"] / totals["faulty"] if totals["faulty"] else None,
        totals["false"] / max(totals["captures"] - totals["faulty"], 1),
    )


def simulate(depot: Depot, trials: int, seed: int = 0) -> dict[str, float]:
    rng = np.random.default_rng(seed)
    results = [trial(depot, rng) for _ in range(trials)]
    errors = np.array([result.found.misses.estimate - result.misses for result in results])
    figures = {
        "misses": np.mean([result.misses for result in results]),
        "bias": errors.mean(),
        "bias_error": errors.std(ddof=1) / np.sqrt(trials),
    }
    for name in ("miss", "false_alarm"):
        pairs = [(getattr(result.found, name), getattr(result, f"{name}_rate")) for result in results]
        pairs = [(rate, truth) for rate, truth in pairs if truth is not None]
        figures[f"{name}_truth"] = np.mean([truth for _, truth in pairs])
        figures[f"{name}_cover"] = np.mean([rate.low <= truth <= rate.high for rate, truth in pairs])
        figures[f"{name}_width"] = np.median([rate.high - rate.low for rate, _ in pairs])
    return {name: float(value) for name, value in figures.items()}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--trials", type=int, default=1000)
    trials = parser.parse_args().trials
    rates = "true | covered | median width"
    print(f"| depot | true misses | bias ± standard error | miss rate: {rates} | false-alarm rate: {rates} |")
    print("| --- " * 9 + "|")
    row = (
        "| {name} | {misses:.1f} | {bias:+.2f} ± {bias_error:.2f} | {miss_truth:.1%} | {miss_cover:.1%} | "
        "{miss_width:.0%} | {false_alarm_truth:.2%} | {false_alarm_cover:.1%} | {false_alarm_width:.2%} |"
    )
    for seed, depot in enumerate(DEPOTS):
        print(row.format(name=depot.name, **simulate(depot, trials, seed)), flush=True)


if __name__ == "__main__":
    main()
