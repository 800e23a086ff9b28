"""Stores what a worker saw, and raises the alarms for it."""

from collections import Counter
from collections.abc import Sequence

import cv2
import numpy as np
from django.db.models import OuterRef, Subquery
from django.utils import timezone

from inspection.card import Calibration
from inspection.findings import Prediction
from webapp.captures.models import Batch, Capture, Status
from webapp.captures.reasons import Reason
from webapp.inspections.models import Finding, Inspection, Overlay
from webapp.jobs.models import Job
from webapp.scenarios.models import Threshold
from webapp.triage.raising import raise_alarms

HEAT_PIXELS = 16_384  # a heat map is smooth, so it is stored no larger than this
_OUTCOME = [
    *("threshold", "status", "reason", "score", "jobs_left", "finished_at"),
    *("frames", "frames_inspected", "seconds_inspected", "gaps", "references", "ignored", "quality"),
]


def store_results(job: Job, seen: dict[int, list[Prediction]], references: dict[int, list[int]]) -> None:
    """Call inside `leases.finishing`. Both mappings are by inspection id."""
    inspections = _locked(job)
    model = inspections[0].model
    threshold = Threshold.objects.get(pk=model.threshold_id or 0)
    findings, overlays = [], []
    for inspection in inspections:
        predictions = seen[inspection.pk]
        camera = inspection.capture.camera
        inspection.threshold = threshold
        inspection.references = references.get(inspection.pk, [])
        inspection.ignored = camera.ignored if camera else []
        _add(inspection, predictions, job.span)
        for prediction in predictions:
            findings += _findings(inspection, prediction)
        if job.span is None:
            overlays += _overlays(inspection, predictions[0], model.card.calibration)
    Finding.objects.bulk_create(findings, batch_size=2000)
    Overlay.objects.bulk_create(overlays)
    _save(inspections)
    raise_alarms(inspections[0].capture.batch, threshold, [inspection.capture_id for inspection in inspections])


def store_failure(job: Job) -> None:
    """The job is given up: its captures show as not inspected."""
    inspections = _locked(job)
    for inspection in inspections:
        if job.span:
            inspection.gaps.append([*_within(inspection, job.span), Reason.FAILED])
        else:
            inspection.reason = Reason.FAILED
        _job_done(inspection)
    _save(inspections)


def _locked(job: Job) -> list[Inspection]:
    # One writer a batch: spans of one video add to one row, and events that cross chunks are merged once.
    Batch.objects.select_for_update(no_key=True).get(pk=job.batch_id or 0)
    inspections = Inspection.objects.filter(pk__in=job.inspections).order_by("pk")
    return list(inspections.select_related("capture__camera", "capture__original").prefetch_related("model"))


def _add(inspection: Inspection, predictions: Sequence[Prediction], span: list[float] | None) -> None:
    scores = [score for score in (inspection.score, *(p.score for p in predictions)) if score is not None]
    inspection.score = max(scores, default=None)
    inspection.frames += len(predictions)
    inspection.frames_inspected += sum(p.reason is None for p in predictions)
    inspection.seconds_inspected += sum(p.seconds for p in predictions if p.reason is None)
    if predictions:
        inspection.quality = predictions[len(predictions) // 2].quality
    if span:
        inspection.gaps = _joined([*inspection.gaps, *_gaps(predictions, *_within(inspection, span))])
    else:
        inspection.reason = next((p.reason for p in predictions if p.reason), "")
    _job_done(inspection)


def _within(inspection: Inspection, span: list[float]) -> tuple[float, float]:
    return span[0], min(span[1], inspection.capture.original.duration or 0)


def _gaps(predictions: Sequence[Prediction], start: float, end: float) -> list[list]:
    """A frame lasts until the next. A prediction without a time says that the file broke off after the one before."""
    times = [start]
    for prediction in predictions[1:]:
        times.append(times[-1] if prediction.time is None else prediction.time)
    ends = [*times[1:], max(end, times[-1])]
    return [[at, until, p.reason] for p, at, until in zip(predictions, times, ends, strict=False) if p.reason]


def _joined(gaps: list[list]) -> list[list]:
    joined: list[list] = []
    for start, end, reason in sorted(gaps):
        if joined and joined[-1][2] == reason and start <= joined[-1][1]:
            joined[-1][1] = max(end, joined[-1][1])
        else:
            joined.append([start, end, reason])
    return joined


def _job_done(inspection: Inspection) -> None:
    inspection.jobs_left -= 1
    if inspection.jobs_left:
        return
    if inspection.gaps:
        seconds: Counter[str] = Counter()
        for start, end, reason in inspection.gaps:
            seconds[reason] += end - start
        inspection.reason = seconds.most_common(1)[0][0]
    elif not inspection.frames and not inspection.reason:
        inspection.reason = Reason.UNREADABLE
    inspection.status = Status.NOT_INSPECTED if inspection.reason else Status.INSPECTED
    inspection.finished_at = timezone.now()


def _save(inspections: list[Inspection]) -> None:
    # An upsert is one plain statement, where bulk_update builds a CASE for every field of every row.
    Inspection.objects.bulk_create(inspections, update_conflicts=True, unique_fields=["pk"], update_fields=_OUTCOME)
    own = Inspection.objects.filter(pk=OuterRef("inspection"))
    Capture.objects.filter(inspection__in=inspections).update(
        **{field: Subquery(own.values(field)) for field in ("status", "reason", "score")}
    )


def _findings(inspection: Inspection, prediction: Prediction) -> list[Finding]:
    # An hour of video would otherwise store 90,000 rows that each say "nothing wrong".
    floor = -np.inf if prediction.time is None else inspection.model.card.calibration.floor
    return [
        Finding(
            inspection=inspection,
            label=found.label,
            score=found.score,
            fault=found.fault,
            box=[float(edge) for edge in found.box],
            outline=[[float(x), float(y)] for x, y in found.outline],
            part=found.part,
            time=prediction.time,
            seconds=prediction.seconds,
        )
        for found in prediction.findings
        if prediction.time is None or (found.fault and (found.score >= floor or found.score == inspection.score))
    ]


def _overlays(inspection: Inspection, prediction: Prediction, calibration: Calibration) -> list[Overlay]:
    if prediction.score is None or prediction.score < calibration.floor:
        return []
    overlays = []
    if (heat := prediction.heat) is not None:
        if (scale := (HEAT_PIXELS / heat.size) ** 0.5) < 1:
            heat = cv2.resize(heat, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
        levels = 128 * (heat - calibration.floor) / max(calibration.threshold - calibration.floor, 1e-9)
        png = cv2.imencode(".png", levels.clip(0, 255).astype(np.uint8))[1]
        overlays.append(Overlay(inspection=inspection, kind=Overlay.Kind.HEAT, content=png.tobytes()))
    if prediction.reconstruction is not None:
        jpeg = cv2.imencode(".jpg", cv2.cvtColor(prediction.reconstruction, cv2.COLOR_RGB2BGR))[1]
        overlays.append(Overlay(inspection=inspection, kind=Overlay.Kind.RECONSTRUCTION, content=jpeg.tobytes()))
    return overlays
