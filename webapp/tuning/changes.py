"""Changing a model version's threshold. No change closes an alarm, and none reaches another version."""

import math
from dataclasses import dataclass
from datetime import timedelta

from django.db import transaction
from django.db.models import Count, Max, Q
from django.utils import timezone
from django.utils.translation import gettext as _
from django.utils.translation import gettext_noop

from inspection import findings
from inspection.arcing import HEAD_LOST
from inspection.errors import InputError
from webapp.accounts.models import User
from webapp.captures.models import Batch
from webapp.inspections.models import Finding, FindingQuerySet
from webapp.rates.counting import columns
from webapp.refusals import Refused
from webapp.scenarios.models import ModelVersion, Threshold
from webapp.trail.models import record
from webapp.triage.models import Alarm
from webapp.triage.raising import raise_alarms

MOST_DAYS_BACK = 30


def tunable_classes(version: ModelVersion) -> list[str]:
    return [label for label in columns(version) if label != HEAD_LOST]


def ceiling(version: ModelVersion) -> float:
    """A threshold above any score that the model gives, such as 50 typed for 0.50, would silence it."""
    calibration = version.card.calibration
    alarmed = Alarm.objects.filter(threshold__model=version).aggregate(top=Max("score", default=0))["top"]
    seen = max(calibration.threshold, alarmed, *calibration.normal_scores, *calibration.fault_scores)
    doubled = max(2 * calibration.threshold, seen)
    return min(doubled, 1) if seen <= 1 else doubled


def check_replayable(version: ModelVersion, rule: findings.Threshold) -> None:
    floor, classes = version.card.calibration.floor, tunable_classes(version)
    if unknown := sorted(set(rule.per_label) - set(classes)):
        words = {"class": unknown[0], "classes": ", ".join(classes)}
        raise InputError(_("This model has no fault class “%(class)s”. It has: %(classes)s.") % words)
    if not all(math.isfinite(value) and value >= floor for value in (rule.value, *rule.per_label.values())):
        raise InputError(
            _("The threshold cannot go below %(floor).4g: this model keeps no findings under that score.")
            % {"floor": floor}
        )


def change_threshold(
    version: ModelVersion, rule: findings.Threshold, reason: str, by: User, *, replaces: int | None = None
) -> Threshold:
    """`replaces` is the setting that the person saw in force."""
    check_replayable(version, rule)
    if max([rule.value, *rule.per_label.values()]) > (most := ceiling(version)):
        raise InputError(
            _("The threshold cannot go above %(most).4g: this model would never alarm again.") % {"most": most}
        )
    return _put_in_force(version, rule, reason, by, replaces, gettext_noop("Changed a threshold"))


def revert(to: Threshold, reason: str, by: User, *, replaces: int | None = None) -> Threshold:
    """Adds an earlier setting to the history again."""
    return _put_in_force(to.model, to.rule, reason, by, replaces, gettext_noop("Reverted a threshold"))


@transaction.atomic
def _put_in_force(
    version: ModelVersion, rule: findings.Threshold, reason: str, by: User, replaces: int | None, action: str
) -> Threshold:
    if not reason.strip():
        raise InputError(_("Give the reason for the change."))
    locked = ModelVersion.objects.select_for_update(no_key=True).get(pk=version.pk)
    if replaces not in (None, locked.threshold_id):
        raise Refused(_("Somebody changed this threshold after you opened it. Look at it again."))
    if (before := locked.rule) == rule:
        raise Refused(_("That is the threshold in force already."))
    version.threshold = setting = Threshold.objects.create(
        model=locked, value=rule.value, per_label=dict(rule.per_label), reason=reason.strip(), set_by=by
    )
    version.save(update_fields=["threshold"])
    record(by, action, version, before=in_words(before), after=in_words(rule), reason=setting.reason)
    return setting


def in_words(rule: findings.Threshold) -> str:
    return ", ".join(
        [f"{rule.value:.4g}", *(f"{label} {value:.4g}" for label, value in sorted(rule.per_label.items()))]
    )


def is_lower(rule: findings.Threshold, than: findings.Threshold) -> bool:
    """For any class."""
    return any(rule.for_label(label) < than.for_label(label) for label in ("", *rule.per_label, *than.per_label))


@dataclass(frozen=True)
class Backlog:
    """Findings of the last days that cross the threshold in force and have no alarm."""

    days: int
    findings: int
    batches: int
    released: int  # of those batches; an alarm reopens them


def _unraised(version: ModelVersion, days: int) -> FindingQuerySet:
    since = timezone.now() - timedelta(days=days)
    recent = Batch.objects.filter(taken_at__gte=since).exclude(kind=Batch.Kind.TEACHING)
    crossing = Finding.objects.current().crossing(version.rule).exclude(label=HEAD_LOST)
    return crossing.filter(inspection__model=version, inspection__capture__batch__in=recent, membership=None)


def backlog(version: ModelVersion, days: int) -> Backlog:
    batch = "inspection__capture__batch"
    released = Count(batch, distinct=True, filter=Q(**{f"{batch}__state": Batch.State.RELEASED}))
    found = _unraised(version, days).aggregate(
        findings=Count("pk"), batches=Count(batch, distinct=True), released=released
    )
    return Backlog(days, **found)


def raise_backlog(version: ModelVersion, days: int, by: User) -> int:
    """Returns how many alarms it raised. Each batch is one transaction, so it is safe to break off and repeat."""
    assert version.threshold
    batches = Batch.objects.filter(pk__in=_unraised(version, days).values("inspection__capture__batch"))
    raised = sum(len(raise_alarms(batch, version.threshold)) for batch in batches.order_by("taken_at"))
    record(by, gettext_noop("Raised alarms on recent batches"), version, days=days, alarms=raised)
    return raised
