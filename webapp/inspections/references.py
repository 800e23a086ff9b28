"""Chooses the clean passes that an exterior capture is compared with."""

from django.db.models import Exists, OuterRef, Q, QuerySet

from webapp.captures.models import Capture
from webapp.captures.reasons import Reason
from webapp.defects.models import Defect
from webapp.scenarios.models import Task
from webapp.triage.clean import passed_clean
from webapp.triage.models import Decision, Verdict

RECENT = 4


def earlier_clean_passes(capture: Capture) -> QuerySet[Capture]:
    """Of the same place on the same car, oldest first."""
    return (
        _clean_views(capture).filter(car=capture.car_id or 0, taken_at__lt=capture.taken_at).order_by("taken_at", "pk")
    )


def references_for(capture: Capture) -> list[Capture]:
    """The baseline, then the recent clean passes; failing those, other cars of the type.

    The baseline is the oldest clean pass, so a fault that grows a little on each pass still differs from it.
    """
    if capture.car is None or capture.camera is None or capture.camera.scenario.task != Task.EXTERIOR:
        return []
    own = earlier_clean_passes(capture).exclude(_withdrawn(found_by_model=False))
    if baseline := own.first():
        recent = own.exclude(pk=baseline.pk).exclude(_withdrawn(found_by_model=True)).reverse()[:RECENT]
        return [baseline, *list(recent)[::-1]]
    others = _clean_views(capture).filter(car__type=capture.car.type).exclude(car=capture.car)
    others = others.exclude(_withdrawn(found_by_model=False)).exclude(_withdrawn(found_by_model=True))
    return list(others.order_by("-taken_at", "-pk")[: RECENT + 1])[::-1]


def _clean_views(capture: Capture) -> QuerySet[Capture]:
    same_view = Capture.objects.filter(
        camera__scenario__cameras=capture.camera_id or 0, end=capture.end, side=capture.side, shot=capture.shot
    )
    usable = same_view.filter(
        camera__view=capture.camera.view if capture.camera else "",
        reason__in=["", Reason.NO_MODEL, Reason.NO_REFERENCE, Reason.FOR_TEACHING],
        original__width__isnull=False,
        original__duration=None,
        original__removed_at=None,
    )
    return passed_clean(usable).select_related("original")


def _withdrawn(*, found_by_model: bool) -> Q:
    """Passes that may show a fault which was found at their place after they were last passed as clean.

    If the model found it, the baseline differed from it and only the recent passes may show its beginnings.
    If a person had to point it out, every reference may have hidden it.
    """
    passed_since = Verdict.objects.standing().filter(capture=OuterRef(OuterRef("pk")), at__gt=OuterRef("opened_at"))
    missed = Exists(Verdict.objects.standing().filter(defect=OuterRef("pk"), decision=Decision.MISSED))
    defects = Defect.objects.exclude(state__in=[Defect.State.WITHDRAWN, Defect.State.NO_FAULT]).filter(
        ~missed if found_by_model else missed,
        ~Exists(passed_since),
        scenario=OuterRef("camera__scenario"),
        **{f"capture__{field}": OuterRef(field) for field in ("car", "end", "side", "shot")},
    )
    return Q(Exists(defects))
