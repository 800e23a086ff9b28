"""What follows from the order of one camera's files: their cars, their shots and their places."""

import re
from collections import defaultdict
from collections.abc import Sequence
from itertools import pairwise
from statistics import median_low

from django.utils.translation import gettext as _

from webapp.fleet.models import End
from webapp.fleet.numbers import number_key
from webapp.intake.models import Plan
from webapp.intake.names import is_video, without_suffix
from webapp.intake.placement import REAR, Placement

type Files = Sequence[tuple[str, Placement]]  # one camera's, by time if all have one, else in natural order
LONGEST_PICTURE = 10.0  # metres: pictures further apart than this are spot checks, and do not touch


def ordinals(names: Sequence[str]) -> list[int]:
    """Counts from 0. Numbered frames keep their gaps, so that a dropped one does not shift those after it."""
    found = [re.fullmatch(r"(.*\D|)(\d{1,9})(\D*)", without_suffix(name)) for name in names]
    if all(found) and len({(match[1], match[3]) for match in found if match}) == 1:
        numbers = [int(match[2]) for match in found if match]
        steps = [after - before for before, after in pairwise(numbers)]
        if steps and min(steps) == 1 and 2 * steps.count(1) >= len(steps):
            return [number - numbers[0] for number in numbers]
    return list(range(len(names)))


def deal_cars(files: Files, cars: Sequence[str], pictures_per_car: int) -> None:
    """Shares the files between the cars in passing order, but only if they divide exactly."""
    for places in (list(range(len(files))), ordinals([name for name, _seen in files])):
        each, over = divmod(places[-1] + 1, len(cars))
        if not over and pictures_per_car in (1, each):
            for place, (_name, seen) in zip(places, files, strict=True):
                seen.car, seen.shot, seen.shots = cars[place // each], place % each, each
            return
    told = {"files": len(files), "cars": len(cars)}
    for _name, seen in files:
        seen.problems.append(_("%(files)d files from this camera do not divide between %(cars)d cars.") % told)


def number_shots(files: Files, pictures_per_car: int) -> None:
    """Stated shots count from 1, unless one of them is 0. The others are numbered in order."""
    first = min((seen.shot for _name, seen in files if seen.shot is not None), default=1) and 1
    views: dict[tuple[str, str], list[Placement]] = defaultdict(list)
    for _name, seen in files:
        if seen.car:
            views[number_key(seen.car), seen.side].append(seen)
    for view in views.values():
        following = 0
        # The sort is stable, so within an end the files stay in order.
        for seen in sorted(view, key=lambda seen: (seen.shot is None, _comes_last(seen))):
            if seen.shot is not None:
                seen.shot -= first
            else:
                seen.shot = max(
                    following, (pictures_per_car + 1) // 2 if _comes_last(seen) and pictures_per_car > 1 else 0
                )
            following = max(following, seen.shot + 1)
        for seen in view:
            seen.shots = max(seen.shots, following)


def _comes_last(seen: Placement) -> bool:
    return seen.end in (REAR, End.A if seen.reversed else End.B)


def space_out(files: Files, plan: Plan) -> None:
    """Places the files from the run's start: pictures by their spacing, and a lone video from start to end."""
    if plan.start_m is None:
        return
    if len(files) == 1 and is_video(files[0][0]):
        files[0][1].start_m, files[0][1].end_m = plan.start_m, plan.end_m
    elif plan.spacing:
        pictures = [(name, seen) for name, seen in files if not is_video(name)]
        for place, (_name, seen) in zip(ordinals([name for name, _seen in pictures]), pictures, strict=True):
            seen.start_m = round(plan.start_m + place * plan.spacing, 4)


def set_steps(files: Files, spacing: float | None) -> None:
    """Without a stated spacing, the usual distance between the pictures shows it, and which way the run went."""
    starts = [seen.start_m for _name, seen in files if seen.start_m is not None]
    gaps = [high - low for low, high in pairwise(sorted(set(starts)))]
    # The lower median, so that a gap of missing pictures is never taken for the spacing.
    usual = median_low(gaps) if gaps else 0.0
    if usual > LONGEST_PICTURE:
        usual = 0.01
    down = 2 * sum(after < before for before, after in pairwise(starts)) > len(starts) - 1
    for _name, seen in files:
        seen.step = spacing or round(-usual if down else usual, 4)
