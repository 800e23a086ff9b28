"""From a depot's pictures to a calibrated model."""

import random
import time
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path

from inspection import quality
from inspection.calibration import calibrate, pictures_needed
from inspection.card import Calibration, Card
from inspection.errors import InputError
from inspection.evaluation import hits, predictions
from inspection.findings import Reason
from inspection.images import Unreadable, read_image
from inspection.lesson import Lesson, Progress
from inspection.methods.exterior.passes import coming_faults
from inspection.methods.registry import method_class
from inspection.model import Model
from inspection.networks.backbone import LICENCES
from inspection.samples import Dataset, Sample
from inspection.tasks import MethodName, Task

HELD_OUT_SHARE = 0.2
_ENOUGH_HELD_OUT = 5  # times the pictures that the target rate needs


def teach(task: Task, dataset: Dataset, lesson: Lesson, method: MethodName = "default") -> Model:
    started = time.perf_counter()
    kind = method_class(task, method)
    if unknown := sorted(set(lesson.options) - set(kind.options)):
        raise InputError(f"{unknown[0]} is not an option of this method. It has: {', '.join(kind.options) or 'none'}.")
    if not 0 < lesson.target_false_alarm_rate < 1:
        raise InputError("The target false-alarm rate must lie between 0 and 1.")
    dataset, profile, left_out = _survey(dataset, lesson)
    # With no normal picture there is no false-alarm rate to measure, and every picture is worth more as a lesson.
    all_faulty = all(dataset.faulty(sample) for sample in dataset.samples if sample.labelled)
    whole = kind.cross_validates or (all_faulty and kind.natural_threshold is not None)
    fitting, held_out = (dataset, replace(dataset, samples=())) if whole else split(dataset, lesson, task)
    fitted = kind.fit(fitting, lesson)

    uncalibrated = Calibration(0.0, 0.0, lesson.target_false_alarm_rate, [], False)
    card = Card(task, method, dict(fitted.labels), uncalibrated, fitted.settings, profile.to_card())
    model = Model(card, fitted, lesson.device)
    scores = fitted.held_out_scores if kind.cross_validates else _scores(model, held_out, lesson)
    normal, faulty = (
        [scores[s.path] for s in dataset.samples if s.path in scores and dataset.faulty(s) == wanted]
        for wanted in (False, True)
    )
    if not normal and kind.natural_threshold is None:
        raise InputError("No normal picture could be held out to set the threshold. Add more normal pictures.")
    card.calibration = calibrate(normal, faulty, lesson.target_false_alarm_rate, kind.natural_threshold)
    card.calibration.floor = min(max(card.calibration.floor, kind.least_score), card.calibration.threshold)
    card.trained_on = {
        "pictures": len(dataset.samples),
        "normal": sum(sample.labelled and not dataset.faulty(sample) for sample in dataset.samples),
        "faulty": sum(map(dataset.faulty, dataset.samples)),
        "groups": len({sample.group for sample in dataset.samples}),
        "harmless": [name for name, fault in dataset.labels.items() if not fault],
        "held_out": len(normal) + len(faulty),
        "left_out": dict(Counter(reason.value for reason in left_out.values())),
        "left_out_files": {path.name: reason.value for path, reason in list(left_out.items())[:100]},
        "backbones": {name: licence for name, licence in LICENCES.items() if name in str(fitted.settings)},
        "seed": lesson.seed,
        "date": datetime.now(UTC).isoformat(timespec="seconds"),
        "seconds": round(time.perf_counter() - started, 1),
    }
    return model


def split(dataset: Dataset, lesson: Lesson, task: Task) -> tuple[Dataset, Dataset]:
    """For fitting and for validation. Whole groups are held out, but never most of a class's pictures."""
    labelled = [sample for sample in dataset.samples if sample.labelled]
    groups: dict[str, list[Sample]] = {}
    for sample in labelled:
        groups.setdefault(sample.group, []).append(sample)
    if task == "exterior":  # a place's only pass has nothing to be compared with, and so gives no score
        groups = {name: group for name, group in groups.items() if len(group) > 1} or groups
    enough = _ENOUGH_HELD_OUT * pictures_needed(lesson.target_false_alarm_rate)
    wanted = min(HELD_OUT_SHARE * sum(map(len, groups.values())), enough)
    totals, taken = _classes(dataset, labelled), Counter[str]()
    held: set[Sample] = set()
    shuffled = random.Random(lesson.seed).sample(list(groups.values()), len(groups))

    def can_be_spared(group: list[Sample]) -> bool:
        return all(taken[name] + count <= totals[name] / 2 for name, count in _classes(dataset, group).items())

    # One group with a normal picture goes first: without it there is no false-alarm rate.
    first = next((group for group in shuffled if _classes(dataset, group)[""] and can_be_spared(group)), None)
    for group in sorted(shuffled, key=lambda group: group is not first):
        if len(held) < wanted and can_be_spared(group):
            held.update(group)
            taken.update(_classes(dataset, group))
    if held:
        fitting, validation = [s for s in dataset.samples if s not in held], [s for s in labelled if s in held]
    else:
        fitting, validation = _split_in_time(dataset, max(groups.values(), key=len, default=[]), task)
    return replace(dataset, samples=tuple(fitting)), replace(dataset, samples=tuple(validation))


def _classes(dataset: Dataset, samples: Sequence[Sample]) -> Counter[str]:
    """Pictures by class, with the normal ones also under ""."""
    counts = Counter(name for sample in samples for name in {region.label for region in sample.regions})
    counts.update(sample.whole_label for sample in samples if sample.whole_label)
    counts.update("" for sample in samples if not dataset.faulty(sample))
    return counts


def _split_in_time(dataset: Dataset, group: Sequence[Sample], task: Task) -> tuple[list[Sample], list[Sample]]:
    """Where no group can be spared, the last normal pictures of the largest stand in for new ones."""
    normal = [sample for sample in group if not dataset.faulty(sample)]
    candidates = normal if len(normal) > 1 else group
    held = list(candidates[-max(1, round(HELD_OUT_SHARE * len(candidates))) :])
    fitting = [sample for sample in dataset.samples if sample not in held]
    if not any(sample.labelled for sample in fitting):
        raise InputError("Teaching needs at least two labelled pictures: one to learn from and one to check against.")
    return fitting, [group[0], *held] if task == "exterior" else held


def _survey(dataset: Dataset, lesson: Lesson) -> tuple[Dataset, quality.Profile, Mapping[Path, Reason]]:
    """The pictures that can be taught from, what they look like, and why the others cannot."""

    def look_at(sample: Sample) -> tuple[quality.Look, int] | Reason:
        try:
            frame = read_image(sample.path, quality.least_size)
        except Unreadable as error:
            return error.reason
        look = quality.measure(frame)
        return Reason.FEATURELESS if look.featureless else (look, frame.bits)

    seen: dict[Sample, tuple[quality.Look, int]] = {}
    left_out: dict[Path, Reason] = {}
    for sample, result in zip(dataset.samples, lesson.each("Reading pictures", look_at, dataset.samples), strict=True):
        if isinstance(result, Reason):
            left_out[sample.path] = result
        else:
            seen[sample] = result
    if not seen:
        causes = "".join(f" {path.name} is {reason.replace('_', ' ')}." for path, reason in list(left_out.items())[:3])
        raise InputError(f"There is no usable picture to teach from.{causes}")
    depths = Counter(depth for _, depth in seen.values())
    bits = max(depths, key=lambda depth: (depths[depth], depth))
    if bits == 16:  # a picture from this camera that fits in 12 bits is nearly black
        left_out |= {sample.path: Reason.TOO_DARK for sample, (_, depth) in seen.items() if depth == 12}
    samples = tuple(sample for sample in dataset.samples if sample.path not in left_out)
    profile = quality.Profile.learn([seen[s][0] for s in samples], [s.group for s in samples], bits)
    return replace(dataset, samples=samples), profile, left_out


def _scores(model: Model, held_out: Dataset, lesson: Lesson) -> Mapping[Path, float]:
    """Without the clean passes whose top finding lies where the next fault was marked: they show it beginning."""
    scores = {}
    coming = coming_faults(held_out) if model.card.task == "exterior" else {}
    for done, (sample, prediction) in enumerate(predictions(model, held_out)):
        lesson.report(Progress("Setting the threshold", done + 1, len(held_out.samples)))
        top = [finding for finding in prediction.findings if finding.fault][:1]
        early = not held_out.faulty(sample) and hits(top, coming.get(sample, []))
        if (prediction.findings or prediction.reason is None) and not early:
            scores[sample.path] = prediction.score or 0.0
    return scores
