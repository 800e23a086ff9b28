"""Removes the files of old captures on which nothing happened. Their rows, findings and statistics stay."""

from datetime import datetime, timedelta

from django.core.files.storage import default_storage
from django.db import transaction
from django.db.models import Exists, OuterRef, Q, QuerySet
from django.db.models.functions import Greatest, Least
from django.utils import timezone
from django.utils.translation import gettext_noop

from webapp.accounts.models import User
from webapp.captures.models import Batch, Capture, Original, Status
from webapp.defects.models import Defect
from webapp.operations.models import Retention
from webapp.trail.models import record
from webapp.triage.models import AlarmMember, Verdict

AT_A_TIME = 200


def days_kept() -> int | None:
    return Retention.objects.order_by("-pk").values_list("days", flat=True).first()


@transaction.atomic
def set_days(days: int | None, by: User) -> None:
    record(by, gettext_noop("Changed retention"), Retention.objects.create(days=days, set_by=by))


def _shows_a_defects_place() -> Q:
    """Earlier and later passes show when a defect arose and that it was repaired."""
    defects = Defect.objects.filter(scenario=OuterRef("camera__scenario"))
    on_track = defects.filter(
        capture__batch__track=OuterRef("batch__track"),
        start_m__lte=Greatest(OuterRef("start_m"), OuterRef("end_m")),
        end_m__gte=Least(OuterRef("start_m"), OuterRef("end_m")),
    )
    on_car = defects.filter(capture__car=OuterRef("car"))
    return Q(Exists(Defect.objects.filter(capture=OuterRef("pk")))) | Q(Exists(on_car)) | Q(Exists(on_track))


def _kept_captures(cutoff: datetime) -> QuerySet[Capture]:
    return Capture.objects.filter(
        Q(batch__created_at__gte=cutoff)
        | ~Q(batch__state=Batch.State.RELEASED)
        | Q(batch__kind=Batch.Kind.TEACHING)
        | Q(status=Status.WAITING)
        | Q(Exists(AlarmMember.objects.filter(finding__inspection__capture=OuterRef("pk"))))
        # Only a verdict makes a capture a reference or an example to teach from, so this keeps those too.
        | Q(Exists(Verdict.objects.filter(capture=OuterRef("pk"))))
        | _shows_a_defects_place()
    )


def expired(days: int) -> QuerySet[Original]:
    cutoff = timezone.now() - timedelta(days=days)
    own = Capture.objects.filter(original=OuterRef("pk"))
    old = Original.objects.filter(Exists(own), removed_at=None, stored_at__lt=cutoff)
    return old.exclude(Exists(_kept_captures(cutoff).filter(original=OuterRef("pk"))))


def remove_some() -> int:
    """Removes a bounded number of expired files, and returns how many."""
    days = days_kept()
    if days is None:
        return 0
    with transaction.atomic():
        chosen = list(expired(days).select_for_update(skip_locked=True).values_list("pk", flat=True)[:AT_A_TIME])
        # A new verdict or alarm must wait for these locks. One that came just before is seen by the second query.
        list(Capture.objects.filter(original__in=chosen).select_for_update().values_list("pk"))
        originals = list(expired(days).filter(pk__in=chosen))
        for original in originals:
            default_storage.delete(original.file_name)
        return Original.objects.filter(pk__in=[original.pk for original in originals]).update(removed_at=timezone.now())
