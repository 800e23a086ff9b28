"""How far batches have got."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass

from django.db.models import Count, Q

from webapp.captures.models import Batch
from webapp.captures.reasons import Reason
from webapp.scenarios.models import Camera
from webapp.signoff.coverage import Coverage, coverages
from webapp.signoff.fates import IGNORED, INSPECTED, WAITING
from webapp.triage.models import UNSETTLED, Alarm, AlarmState


@dataclass(frozen=True)
class Counts:
    """Of captures that have arrived."""

    fates: Counter[str]

    @property
    def captures(self) -> int:
        return self.fates.total()

    @property
    def inspected(self) -> int:
        return self.fates[INSPECTED] + self.fates[IGNORED]

    @property
    def without_model(self) -> int:
        return self.fates[Reason.NO_MODEL]

    @property
    def waiting(self) -> int:
        return self.fates[WAITING] + self.without_model

    @property
    def not_inspected(self) -> int:
        return self.captures - self.inspected - self.waiting

    @property
    def reasons(self) -> list[tuple[Reason, int]]:
        """Why captures are not inspected, the commonest first."""
        given = (pair for pair in self.fates.most_common() if pair[0] in Reason.values and pair[0] != Reason.NO_MODEL)
        return [(Reason(fate), count) for fate, count in given]


@dataclass(frozen=True)
class Progress(Counts):
    coverage: Coverage
    alarms: int
    open_alarms: int
    confirmed: int  # new defects and known ones

    @property
    def batch(self) -> Batch:
        return self.coverage.batch

    @property
    def awaited(self) -> int:
        return self.coverage.awaited

    @property
    def total(self) -> int:
        return self.captures + self.awaited

    @property
    def running(self) -> bool:
        return bool(self.fates[WAITING]) or not self.batch.completed_at

    @property
    def finished(self) -> bool:
        return not self.running and not self.without_model

    @property
    def bar(self) -> list[tuple[str, str, str]]:
        """Tone, left edge and width, in percent."""
        parts = [
            ("done", self.inspected),
            ("unknown", self.not_inspected + self.without_model),
            ("busy", self.fates[WAITING]),
        ]
        pieces, left = [], 0.0
        for tone, count in parts:
            if count:
                pieces.append((tone, f"{left:.2f}%", f"{100 * count / self.total:.2f}%"))
                left += 100 * count / self.total
        return pieces

    @property
    def cameras(self) -> list[tuple[Camera, Counts]]:
        fates: dict[int, Counter[str]] = defaultdict(Counter)
        for _car, camera, _on_line, fate, captures, _shots in self.coverage.tally.views:
            fates[camera][fate] += captures
        return [(camera, Counts(fates[camera.pk])) for camera in self.coverage.cameras]


def progress_of(batches: Iterable[Batch]) -> dict[int, Progress]:
    """By batch id, in the same few queries however many there are."""
    covered = coverages(batches)
    counted = (
        Alarm.objects.distinct_events()
        .filter(batch__in=covered)
        .values_list("batch")
        .annotate(
            every=Count("pk"),
            open=Count("pk", filter=Q(state__in=UNSETTLED)),
            confirmed=Count("pk", filter=Q(state__in=[AlarmState.CONFIRMED, AlarmState.KNOWN])),
        )
    )
    alarms = {batch: counts for batch, *counts in counted}
    return {pk: Progress(each.fates, each, *alarms.get(pk, (0, 0, 0))) for pk, each in covered.items()}
