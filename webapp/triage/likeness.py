"""Groups alarms that look alike, so that a bolt among a hundred raindrops stands apart."""

import math
import time
from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress

import cv2
import numpy as np
from django.db.models import prefetch_related_objects

from inspection.images import Unreadable
from webapp.accounts.models import User
from webapp.pictures.rendering import cut_out
from webapp.triage.bulk import dismissable
from webapp.triage.models import Alarm, AlarmQuerySet

SECONDS = 2.0  # of reading pictures for one page; what is left is read for the next
SHOWN = 300
SIDE = 48
ALIKE = 1.2  # the distance between two looks, each of whose parts changes by about 1 for a difference that one notices


def look_of(alarm: Alarm) -> list[float]:
    """Lightness and colour against its surroundings, texture, size and shape."""
    x0, y0, x1, y1 = alarm.finding.box
    width, height = max(x1 - x0, 1), max(y1 - y0, 1)
    original = alarm.capture.original
    left, top = max(x0 - width / 2, 0), max(y0 - height / 2, 0)
    right, bottom = min(x1 + width / 2, original.width or 1), min(y1 + height / 2, original.height or 1)
    if right - left < 1 or bottom - top < 1:
        return []
    pixels = cut_out(alarm.capture, (left, top, right, bottom), SIDE / min(width, height, 8 * SIDE), alarm.finding.time)
    lab = cv2.cvtColor(cv2.resize(pixels, (SIDE, SIDE), interpolation=cv2.INTER_AREA), cv2.COLOR_RGB2LAB).astype(float)
    xs, ys = np.linspace(left, right, SIDE), np.linspace(top, bottom, SIDE)
    inside = np.outer((ys >= y0) & (ys <= y1), (xs >= x0) & (xs <= x1))
    if not inside.any():
        return []
    around = np.median(lab[~inside] if not inside.all() else lab[inside], axis=0)
    darkest, lightest = np.percentile(lab[inside][:, 0], [10, 90]) - around[0]
    colour = lab[inside][:, 1:].mean(axis=0) - around[1:]
    edges = np.hypot(*np.gradient(lab[..., 0]))[inside].mean()
    size, shape = math.log2(width * height) / 2, math.log2(width / height)
    return [float(part) for part in (darkest / 45, lightest / 30, *(colour / 12), edges / 5, size / 0.7, shape / 1.5)]


def group(alarms: Sequence[Alarm]) -> tuple[list[list[Alarm]], list[Alarm], int]:
    """The groups, largest first; the alarms that are like no other; and how many are still to be compared."""
    deadline, read = time.monotonic() + SECONDS, []
    for alarm in alarms:
        if alarm.look is None and time.monotonic() < deadline:
            alarm.look = []
            with suppress(Unreadable, FileNotFoundError):
                alarm.look = look_of(alarm)
            read.append(alarm)
    for alarm in read:
        Alarm.objects.filter(pk=alarm.pk, finding=alarm.finding_id).update(look=alarm.look)

    kinds = defaultdict(list)
    for alarm in alarms:
        if alarm.look:
            kinds[alarm.scenario_id, alarm.label].append(alarm)
    groups = sorted((each for kind in kinds.values() for each in _alike(kind)), key=len, reverse=True)
    alone = [each[0] for each in groups if len(each) == 1] + [alarm for alarm in alarms if alarm.look == []]
    return [each for each in groups if len(each) > 1], alone, sum(alarm.look is None for alarm in alarms)


def _alike(alarms: Sequence[Alarm]) -> list[list[Alarm]]:
    """The most typical alarm takes all that are near it, and so on with the rest."""
    looks = np.array([alarm.look for alarm in alarms])
    near = np.linalg.norm(looks[:, None] - looks, axis=2) <= ALIKE
    groups = []
    while near.any():
        taken = near[near.sum(axis=1).argmax()].copy()
        groups.append([alarms[index] for index in np.flatnonzero(taken).tolist()])
        near[taken], near[:, taken] = False, False
    return groups


def gallery(alarms: AlarmQuerySet, user: User) -> tuple[list[list[Alarm]], list[Alarm], int]:
    """`group`, for the most urgent of the alarms that this user may dismiss together."""
    ids = list(dismissable(alarms, user).urgent_first().values_list("pk", flat=True)[:SHOWN])
    rows = Alarm.objects.select_related("finding").prefetch_related("scenario").in_bulk(ids)
    prefetch_related_objects([alarm for alarm in rows.values() if alarm.look is None], "capture__original")
    return group([rows[pk] for pk in ids])
