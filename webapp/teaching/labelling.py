"""Boxes and outlines drawn in the browser, and the labels' way out as COCO."""

from collections.abc import Sequence
from typing import Any, TypedDict

from django.db import transaction
from django.db.models import QuerySet
from django.utils.translation import gettext as _
from django.utils.translation import gettext_noop

from inspection.geometry import area, bounds, overlap
from inspection.labels.classes import is_fault
from inspection.labels.coco import coco_document
from webapp.accounts.models import User
from webapp.captures.models import Capture
from webapp.refusals import Refused
from webapp.scenarios.models import Scenario, Task
from webapp.teaching.material import examples
from webapp.teaching.models import Labelling
from webapp.teaching.normal import withdraw
from webapp.trail.models import record
from webapp.triage.models import Decision

USUAL_CLASSES: dict[str, list[str]] = {
    Task.BOGIE: ["foreign object"],
    Task.EXTERIOR: ["missing", "foreign object", "displaced", "other", "moving part", "dirt", "water"],
    Task.PANTOGRAPH: ["normal", "arcing"],
    Task.FASTENER: ["normal", "missing", "broken", "displaced", "foreign object"],
    Task.TROUGH: ["normal", "damaged", "missing"],
}


class Shape(TypedDict):
    label: str
    points: list[list[float]]  # two corners of a box, or an outline


def class_names(scenario: Scenario) -> list[str]:
    taught = scenario.runs.exclude(version=None).order_by("-pk").values_list("classes", flat=True).first() or {}
    drawn = Labelling.objects.filter(capture__camera__scenario=scenario).order_by("-at").values_list("shapes")[:50]
    used = (shape["label"] for (shapes,) in drawn for shape in shapes)
    return list(dict.fromkeys([*USUAL_CLASSES[scenario.task], *taught, *used]))


def stills(scenario: Scenario) -> QuerySet[Capture]:
    readable = Capture.objects.filter(original__width__gt=0, original__duration=None, original__removed_at=None)
    return readable.filter(camera__scenario=scenario)


def shapes_to_edit(capture: Capture) -> tuple[list[Shape], bool]:
    """The saved shapes, or else the model's; and whether they are the model's."""
    saved = Labelling.objects.filter(capture=capture).first()
    return (saved.shapes, False) if saved else (_proposals(capture), True)


def _proposals(capture: Capture) -> list[Shape]:
    """What the current model found, for a person to correct: its alarms, and the parts that it took for normal."""
    inspection = capture.inspection
    if inspection is None or inspection.threshold is None:
        return []
    found = [finding.plain() for finding in inspection.findings.filter(time=None).order_by("-score")]
    alarming = [finding for finding in found if inspection.threshold.rule.alarms(finding)]
    parts = [f for f in found if not f.fault and all(overlap(f.box, alarm.box) < 0.8 for alarm in alarming)]
    return [
        Shape(label=f.label, points=[list(point) for point in f.outline or (f.box[:2], f.box[2:])])
        for f in alarming + parts
    ]


@transaction.atomic
def save_labels(capture: Capture, shapes: Sequence[Shape], by: User) -> Labelling:
    width, height = capture.original.width, capture.original.height
    if not width or not height or capture.original.is_video:
        raise Refused(_("Only a readable still picture can be labelled."))
    inside = [
        Shape(label=s["label"], points=[[min(max(x, 0), width), min(max(y, 0), height)] for x, y in s["points"]])
        for s in shapes
    ]
    if any(area(bounds((x, y) for x, y in shape["points"])) < 1 for shape in inside):
        raise Refused(_("A shape has no area inside the picture."))
    has_fault = any(is_fault(shape["label"]) for shape in shapes)
    if has_fault:
        withdraw(capture.verdicts.standing().filter(decision=Decision.CLEAN), by)
    record(by, gettext_noop("Labelled a picture"), capture, shapes=len(shapes))
    labels = {"shapes": inside, "has_fault": has_fault, "by": by}
    return Labelling.objects.update_or_create(capture=capture, defaults=labels)[0]


def coco_export(scenario: Scenario) -> dict[str, Any]:
    """Every judged still. Each image's `file_name` is its batch's number and its path in that upload."""
    judged = (example for example in examples(scenario) if example.time is None)
    return coco_document(
        (f"{c.batch_id}/{c.name}", (c.original.width or 0, c.original.height or 0), regions)
        for c, regions in ((example.capture, example.regions) for example in judged)
    )
