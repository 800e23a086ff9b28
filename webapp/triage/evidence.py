"""What the viewer shows for an alarm, a capture or a defect: the picture, its marks, and what to compare it with."""

from typing import Any

from django.utils import formats, timezone
from django.utils.translation import gettext as _

from webapp.captures.models import Capture, Status
from webapp.defects.models import Defect
from webapp.defects.places import carried, turned
from webapp.inspections.models import Finding, Inspection, Overlay
from webapp.inspections.references import same_place
from webapp.layout.tags import score
from webapp.pictures.links import clip_url
from webapp.pictures.responses import LONGEST_CLIP
from webapp.pictures.sources import overlays_of, source_of
from webapp.scenarios.labels import label_name
from webapp.scenarios.models import Task
from webapp.triage.clean import doubted, passed_clean
from webapp.triage.models import Alarm, AlarmMember, Decision

type Source = dict[str, Any]

LEAD_SECONDS = 1.0  # of video before and after an event
MOST_MARKS = 60


def alarm_source(alarm: Alarm) -> Source:
    finding, capture = alarm.finding, alarm.capture
    marks = [_mark(finding, label_name(alarm.label), "fault" if alarm.tone == "fault" else "alarm")]
    for other in (
        capture.alarms.distinct_events().filter(finding__time=finding.time).select_related("finding")[:MOST_MARKS]
    ):
        if other != alarm:
            marks.append(_mark(other.finding, f"A{other.pk}", other.tone) | {"faint": True})
    source = _inspected(capture, finding.inspection, finding.time, marks, (alarm.start_m, alarm.end_m))
    defect = alarm.recalls or alarm.defect
    if defect and defect.capture_id != capture.pk:
        source["others"].insert(0, defect_beside(defect, capture))
    if finding.time is not None:
        start = max((alarm.start_s or 0) - LEAD_SECONDS, finding.time - LONGEST_CLIP / 2, 0)
        source["clip"] = clip_url(capture.pk, start, min((alarm.end_s or 0) + LEAD_SECONDS, start + LONGEST_CLIP))
    # What is missing or displaced shows only beside the pass that it was compared with.
    return source | {"focus": finding.box, "beside": alarm.scenario.task == Task.EXTERIOR}


def capture_source(capture: Capture, time: float | None) -> Source:
    """With its alarms, the faults that people drew, and faintly what scored below the threshold."""
    step = 0.5 / (capture.original.frame_rate or 1)
    showing = {} if time is None else {"time__range": (time - step, time + step)}
    findings = list(
        Finding.objects.filter(inspection=capture.inspection_id or 0, fault=True, **showing).order_by("-score")[
            :MOST_MARKS
        ]
    )
    alarms = {m.finding_id: m.alarm for m in AlarmMember.objects.filter(finding__in=findings).select_related("alarm")}
    # An alarm outlives the inspection that raised it.
    for alarm in (
        capture.alarms.distinct_events().exclude(pk__in=[a.pk for a in alarms.values()]).filter(finding__time=time)
    ):
        findings.append(alarm.finding)
        alarms[alarm.finding_id] = alarm
    marks = []
    for finding in findings:
        if found := alarms.get(finding.pk):
            marks.append(
                _mark(finding, f"A{found.pk} {label_name(found.label)}", found.tone) | {"url": found.get_absolute_url()}
            )
        else:
            marks.append(_mark(finding, score(finding.score), "plain") | {"faint": True})
    for miss in capture.verdicts.standing().filter(decision=Decision.MISSED, **showing).select_related("defect"):
        text, url = f"D{miss.defect_id} {label_name(miss.label)}", miss.defect and miss.defect.get_absolute_url()
        marks.append({"box": miss.box, "outline": miss.outline, "text": text, "tone": "fault", "url": url})
    source = _inspected(capture, capture.inspection, time, marks, (None, None))
    if time is not None:
        source["clip"] = clip_url(capture.pk, time, time + LONGEST_CLIP / 2)
    return source


def blind_source(capture: Capture) -> Source:
    """For an audit: the picture and an earlier pass, and nothing that the model said about it."""
    others = [] if capture.original.is_video else _earlier(capture, capture.inspection, (None, None))
    return source_of(capture) | {"marks": _ignored(capture.inspection), "others": others}


def defect_source(defect: Defect, later: Capture | None) -> Source:
    """The sighting that was judged; or a later picture, with the defect's place marked and that sighting beside it."""
    x0, y0, x1, y1 = defect.box
    if later is None:
        mark: Source = {"box": defect.box, "text": label_name(defect.label), "tone": "fault"}
        return source_of(defect.capture, defect.time) | {"marks": [mark], "focus": defect.box}
    box = carried((x0, y0, x1, y1), defect.capture, later)
    mark = {"box": box, "text": _("Where it was"), "tone": "busy", "faint": True}
    return source_of(later) | {"marks": [mark], "focus": box, "others": [defect_beside(defect, later)]}


def defect_beside(defect: Defect, capture: Capture) -> Source:
    return _beside(defect.capture, capture, _("D%(id)s when last judged") % {"id": defect.pk}, defect.time)


def _mark(finding: Finding, text: str, tone: str) -> Source:
    return {"box": finding.box, "outline": finding.outline, "text": text, "tone": tone}


def _ignored(inspection: Inspection | None) -> list[Source]:
    return [{"outline": zone, "tone": "unknown"} for zone in (inspection.ignored if inspection else [])]


def _inspected(
    capture: Capture,
    inspection: Inspection | None,
    time: float | None,
    marks: list[Source],
    metres: tuple[float | None, float | None],
) -> Source:
    source = source_of(capture, time)
    overlays = overlays_of(inspection.pk) if inspection else {}
    others = [] if time is not None else _earlier(capture, inspection, metres)
    if redrawn := overlays.get(Overlay.Kind.RECONSTRUCTION):
        others.append(
            {"picture": redrawn, "size": source["size"], "coarse": True, "title": _("The model's reconstruction")}
        )
    return source | {
        "marks": [*_ignored(inspection), *marks],
        "heat": overlays.get(Overlay.Kind.HEAT),
        "others": others,
    }


def _earlier(
    capture: Capture, inspection: Inspection | None, metres: tuple[float | None, float | None]
) -> list[Source]:
    """What the model compared it with; else the last clean pass; else, named as such, one that merely did not alarm."""
    kept = Capture.objects.filter(original__removed_at=None).select_related("original", "camera", "car")
    if inspection and (reference := kept.filter(pk__in=inspection.references[-1:]).first()):
        own = reference.car_id == capture.car_id
        title = _("Earlier clean pass") if own else _("Clean pass of car %(car)s") % {"car": reference.car}
        return [_beside(reference, capture, title)]
    low, high = metres
    # A long stretch has its middle in another picture than its peak.
    pictures = same_place(capture, *(metres if low is not None and high is not None and high - low < 0.5 else ()))
    if pictures is None:
        return []
    recent = pictures.filter(taken_at__lt=capture.taken_at).exclude(batch=capture.batch_id).order_by("-taken_at")
    earlier = kept.filter(pk__in=list(recent.values_list("pk", flat=True)[:200]), original__duration=None)
    earlier = earlier.order_by("-taken_at", "-pk")
    if clean := passed_clean(earlier).first():
        return [_beside(clean, capture, _("Earlier clean pass"))]
    unalarmed = earlier.filter(status=Status.INSPECTED).exclude(doubted()).first()
    return [_beside(unalarmed, capture, _("Earlier pass: no alarm, not reviewed"))] if unalarmed else []


def _beside(other: Capture, capture: Capture, title: str, time: float | None = None) -> Source:
    """Laid over the capture's picture: shifted along the line, and turned if it passed the other way round."""
    source = source_of(other, time)
    x0, y0, x1, y1 = carried((0, 0, source["size"][0], source["size"][1]), other, capture)
    when = formats.date_format(timezone.localtime(other.taken_at), "DATETIME_FORMAT")
    at = (x0, y0, x1, y1) if turned(other) == turned(capture) else (x1, y1, x0, y0)
    return source | {"at": at, "title": f"{title} · {when}"}
