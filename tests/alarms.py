"""Alarms for tests: on a car, along a track and in a video, with each job's results stored when the test says."""

from django.db import transaction

from inspection.findings import Prediction
from tests import depot
from webapp.captures.models import Capture, Original
from webapp.inspections.results import store_results
from webapp.inspections.scheduling import inspect_again, schedule
from webapp.jobs.models import Job
from webapp.triage.models import Alarm
from webapp.triage.verdicts import judge

PICTURE_METRES = 2.4  # 5 mm a pixel


def on_car(*findings, car="0101", camera="bogie-bottom", reversed=False, batch=None, **fields):
    """The first alarm of a new pass of the car."""
    batch = batch or depot.batch(cars=[car], reversed=[car] if reversed else [])
    findings = findings or [depot.finding()]
    capture = depot.inspected(batch, depot.camera(camera), *findings, car=depot.car(car), reversed=reversed, **fields)
    return capture.alarms.earliest("pk")


def confirmed(alarm, **options):
    return judge(alarm, depot.user("inspector"), "confirmed", **options).defect


def dismissed(alarm, reason="dirt"):
    return judge(alarm, depot.user("inspector"), "dismissed", reason=reason)


def fresh(row):
    return type(row).objects.get(pk=row.pk)


def on_track(batch, camera, start, *faults, down=False):
    """A picture of 2.4 m from `start`. A fault is (label, from, to) in metres, then optionally score and left edge."""
    camera = depot.camera(camera, metres_per_pixel=0.005)
    findings = []
    for label, low, high, score, x in ((*fault, *(0.9, 100)[len(fault) - 3 :]) for fault in faults):
        box = x, (low - start) / 0.005, x + 60, (high - start) / 0.005
        findings.append(
            depot.finding(score, label, (640 - box[2], 480 - box[3], 640 - box[0], 480 - box[1]) if down else box)
        )
    ends = sorted((start, start + PICTURE_METRES), reverse=down)
    return depot.inspected(batch, camera, *findings, start_m=ends[0], end_m=ends[1])


def waiting_video(batch, seconds=60, original=None, **fields):
    """A pantograph video at 25 frames a second, and its jobs of 20 seconds each."""
    camera = depot.camera("pantograph")
    if camera.scenario.active_model is None:
        depot.taught(camera, labels={"normal": False, "arcing": True})
    if original is None:
        original = depot.original()
        Original.objects.filter(pk=original.pk).update(duration=seconds, frame_rate=25)
    capture = depot.capture(batch, camera, original=original, **fields)
    schedule(Capture.objects.filter(pk=capture.pk))
    return capture, list(Job.objects.filter(inspections=[fresh(capture).inspection_id]).order_by("pk"))


@transaction.atomic
def store_frames(job, frames, box=depot.BOX):
    """`frames` maps a frame's number to its label and score."""
    seen = [
        Prediction([depot.finding(score, label, box)], size=depot.SIZE, time=number / 25, seconds=0.04)
        for number, (label, score) in sorted(frames.items())
        if job.span[0] <= number / 25 < job.span[1]
    ]
    store_results(job, {job.inspections[0]: seen or [Prediction(size=depot.SIZE, time=job.span[0])]}, {})


@transaction.atomic
def inspected_again(capture, *findings):
    inspect_again(Capture.objects.filter(pk=capture.pk))
    job = Job.objects.latest("pk")
    store_results(job, {job.inspections[0]: [Prediction(list(findings), size=depot.SIZE)]}, {})


def states(batch):
    return list(Alarm.objects.filter(batch=batch).distinct_events().order_by("pk").values_list("state", flat=True))
