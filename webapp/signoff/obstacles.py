"""What stands in the way of releasing a batch."""

import math
from dataclasses import dataclass
from urllib.parse import urlencode

from django.db import models
from django.db.models import Count, Max, Q
from django.urls import reverse
from django.utils.translation import gettext_lazy as _

from webapp.captures.models import Status
from webapp.defects.models import Defect, DefectQuerySet, Severity
from webapp.signoff.coverage import Coverage
from webapp.signoff.fates import WAITING


class Kind(models.TextChoices):
    DEFECTS = "defects", _("Open stop or overdue defects")
    ALARMS = "alarms", _("Open alarms")
    OTHER_ALARMS = "other_alarms", _("Open alarms from other batches, on the same cars or stretch")
    WAITING = "waiting", _("Captures waiting to be inspected")
    NOT_INSPECTED = "not_inspected", _("Captures not inspected")
    MISSING_PICTURES = "missing_pictures", _("Expected pictures that never arrived")
    MISSING_METRES = "missing_metres", _("Metres of the run that never arrived")
    SILENT_CAMERAS = "silent_cameras", _("Expected cameras that sent nothing")
    AWAITED = "awaited", _("Listed files that never arrived")
    UNREAD_SHEETS = "unread_sheets", _("Manifests that could not be read")
    DOUBTFUL = "doubtful", _("Captures whose car or place is in doubt")
    EMPTY = "empty", _("The batch has no captures")


@dataclass(frozen=True)
class Obstacle:
    kind: Kind
    count: int
    url: str  # of the pictures behind the count

    @property
    def tone(self) -> str:
        return {Kind.DEFECTS: "fault", Kind.ALARMS: "alarm", Kind.OTHER_ALARMS: "alarm"}.get(self.kind, "unknown")


def stopping_defects(coverage: Coverage) -> DefectQuerySet:
    return coverage.defects.filter(Q(severity=Severity.STOP) | Q(pk__in=Defect.objects.overdue()))


def obstacles(coverage: Coverage) -> list[Obstacle]:
    batch = coverage.batch
    alarms = coverage.alarms.aggregate(own=Count("pk", filter=Q(batch=batch)), all=Count("pk"))
    details = reverse("signoff:signoff", args=[batch.pk])
    waiting = coverage.fates[WAITING]

    def listed(route: str, **filters: str) -> str:
        return f"{reverse(route)}?{urlencode({'batch': batch.pk, **filters})}"

    counted = [
        (Kind.DEFECTS, stopping_defects(coverage).count(), f"{details}#defects"),
        (Kind.ALARMS, alarms["own"], listed("triage:queue")),
        (Kind.OTHER_ALARMS, alarms["all"] - alarms["own"], f"{details}#alarms"),
        (Kind.WAITING, waiting, listed("captures:captures", status=Status.WAITING)),
        (Kind.NOT_INSPECTED, coverage.not_inspected - waiting, f"{details}#not-inspected"),
        (Kind.MISSING_PICTURES, coverage.missing_pictures, f"{details}#not-inspected"),
        (Kind.MISSING_METRES, math.ceil(round(coverage.missing_metres, 1)), f"{details}#not-inspected"),
        (Kind.SILENT_CAMERAS, len(coverage.silent_cameras), f"{details}#not-inspected"),
        (Kind.AWAITED, coverage.awaited, batch.get_absolute_url()),
        (Kind.UNREAD_SHEETS, coverage.unread_sheets, batch.get_absolute_url()),
        (Kind.DOUBTFUL, batch.captures.exclude(problem="").count(), listed("captures:captures", problem="true")),
        (Kind.EMPTY, int(not coverage.arrived), batch.get_absolute_url()),
    ]
    return [Obstacle(kind, count, url) for kind, count, url in counted if count]


def faults_stamp(coverage: Coverage) -> str:
    """Changes when the open alarms or defects do, so that nobody signs for one that appeared after they looked."""
    counted = (faults.aggregate(Count("pk"), Max("pk")) for faults in (coverage.alarms, stopping_defects(coverage)))
    return "-".join(str(number or 0) for each in counted for number in each.values())
