"""A screenful of captures, found by id and never counted, so that the millionth costs what the first does."""

from dataclasses import dataclass

from django.db.models import Exists, OuterRef, QuerySet
from django.http import HttpRequest

from webapp.captures.filters import CaptureFilter
from webapp.captures.models import Capture
from webapp.defects.models import Defect
from webapp.maps.places import with_places
from webapp.triage.models import UNSETTLED, AlarmMember, AlarmState

SIZE = 48


@dataclass(frozen=True)
class Window:
    captures: list[Capture]
    back: int | None  # the ids from which the neighbouring screens go on
    onward: int | None


def with_alarm_states(captures: QuerySet[Capture]) -> QuerySet[Capture]:
    """With all that "captures/tile.html" shows."""
    alarms = AlarmMember.objects.filter(finding__inspection__capture=OuterRef("pk"))
    drawn = Defect.objects.filter(verdicts__capture=OuterRef("pk")).exclude(state=Defect.State.WITHDRAWN)
    return with_places(captures.select_related("original").defer("odometer")).annotate(
        alarmed=Exists(alarms.filter(alarm__state__in=UNSETTLED)),
        faulty=Exists(alarms.filter(alarm__state__in=[AlarmState.CONFIRMED, AlarmState.KNOWN])) | Exists(drawn),
    )


def window_of(request: HttpRequest, chosen: CaptureFilter) -> Window:
    """A batch's captures as they came; otherwise the newest first."""
    rows = chosen.qs
    backwards = "back" in request.GET
    edge = request.GET.get("back" if backwards else "onward", "")
    rising = bool(chosen.form.cleaned_data.get("batch")) != backwards
    if midway := edge.isdecimal() and len(edge) < 19:
        rows = rows.filter(**{"pk__gt" if rising else "pk__lt": int(edge)})
    ids = list(rows.order_by("pk" if rising else "-pk").values_list("pk", flat=True)[: SIZE + 1])
    more, ids = len(ids) > SIZE, ids[:SIZE][:: -1 if backwards else 1]
    found = with_alarm_states(Capture.objects.all()).in_bulk(ids)
    has_back, has_onward = (more, midway) if backwards else (midway, more)
    return Window(
        [found[pk] for pk in ids], ids[0] if ids and has_back else None, ids[-1] if ids and has_onward else None
    )
