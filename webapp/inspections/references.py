"""Other pictures of a capture's place, and the clean passes that an exterior capture is compared with."""

from django.db.models import Exists, F, OuterRef, Q, QuerySet

from webapp.captures.models import Capture
from webapp.captures.reasons import Reason
from webapp.defects.models import Defect
from webapp.defects.places import turned
from webapp.scenarios.models import Task
from webapp.triage.clean import passed_clean
from webapp.triage.models import Decision, Verdict

RECENT = 4
LONGEST_PICTURE = 100.0  # metres of line; bounds the search for the pictures that show a place


def same_place(capture: Capture, start_m: float | None = None, end_m: float | None = None) -> QuerySet[Capture] | None:
    """Its scenario's captures of its place on the car, or of the middle of these metres. None if it has no place."""
    camera, track = capture.camera, capture.batch.track_id
    if camera is None:
        return None
    alike = Capture.objects.filter(camera__scenario=camera.scenario_id, camera__view=camera.view)
    if capture.car_id and not camera.scenario.on_track and start_m is None:
        return alike.filter(car=capture.car_id, end=capture.end, side=capture.side, shot=capture.shot)
    start_m, end_m = (capture.start_m, capture.end_m) if start_m is None else (start_m, end_m)
    if track is None or start_m is None or end_m is None:
        return None
    at = (start_m + end_m) / 2
    showing = alike.filter(Q(start_m__lte=at, end_m__gte=at) | Q(start_m__gte=at, end_m__lte=at), batch__track=track)
    if not camera.scenario.on_track:
        return showing
    # On a run the other way, the camera on the other side sees this rail.
    same_way = Q(start_m__gt=F("end_m")) if turned(capture) else Q(start_m__lte=F("end_m"))
    facing = ~Q(camera__side__in=["", camera.side]) if camera.side else Q(camera=camera)
    showing = showing.filter(same_way & Q(camera=camera) | ~same_way & facing)
    return showing.filter(start_m__range=(at - LONGEST_PICTURE, at + LONGEST_PICTURE))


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
