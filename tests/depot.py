"""Rows for tests, made the way the product makes them but without running a model."""

import io
import itertools
from dataclasses import asdict
from datetime import timedelta

import numpy as np
from django.conf import settings
from django.db import transaction
from django.test import Client
from django.utils import timezone
from PIL import Image

from inspection.card import Calibration, Card
from inspection.findings import Finding, Prediction
from webapp.accounts.models import Role, User
from webapp.captures.models import Batch, BatchCar, Capture, Original
from webapp.fleet.models import Car, Train
from webapp.inspections.results import store_results
from webapp.inspections.scheduling import schedule
from webapp.jobs.models import Job
from webapp.lines.models import Line, Track
from webapp.scenarios.models import Camera, Scenario, Threshold
from webapp.storage import store

SIZE = (640, 480)
BOX = (100, 100, 180, 160)
_serial = itertools.count(1)


def days_ago(days):
    return timezone.now() - timedelta(days=days)


def user(role=Role.SUPERVISOR, name=None):
    return User.objects.get_or_create(username=name or str(role), defaults={"role": role})[0]


def signed_in(user, **options):
    """A client with this user's session, without the form."""
    client = Client(**options)
    client.user = user
    client.force_login(user, backend=settings.AUTHENTICATION_BACKENDS[-1])
    return client


def session_cookie(user, url):
    """The same for a browser."""
    name = settings.SESSION_COOKIE_NAME
    return {"name": name, "value": signed_in(user).cookies[name].value, "url": url}


def camera(name="bogie-bottom", **changes):
    """One of the standard cameras."""
    if changes:
        Camera.objects.filter(name=name).update(**changes)
    return Camera.objects.select_related("scenario").get(name=name)


def taught(camera, threshold=0.5, floor=0.1, labels=None):
    """Gives the camera's scenario a new active model version, with no weights behind it."""
    scenario = camera.scenario
    calibration = Calibration(threshold, floor, 0.02, list(np.linspace(floor, threshold * 0.9, 60)), supported=True)
    card = Card(scenario.task, "default", labels or {"foreign object": True}, calibration)
    number = scenario.versions.count() + 1
    version = scenario.versions.create(number=number, sha256="0" * 64, card_data=asdict(card), created_by=user())
    version.threshold = Threshold.objects.create(model=version, value=threshold, reason="Calibrated")
    version.save()
    scenario.active_model = version
    scenario.save()
    return version


def car(number="0101", **fields):
    return Car.objects.get_or_create(number=number, defaults=fields)[0]


def track(line="North line", name="Up", length=20_000):
    line = Line.objects.get_or_create(name=line, defaults={"end_m": length})[0]
    return Track.objects.get_or_create(line=line, name=name)[0]


def batch(cars=(), cameras=(), train=None, reversed=(), **fields):
    """A complete upload. `cars` and `reversed` are car numbers; pass `track` for a track run."""
    now = timezone.now()
    defaults = {
        "name": f"Batch {next(_serial)}",
        "kind": Batch.Kind.RUN if "track" in fields else Batch.Kind.PASS,
        "train": train and Train.objects.get_or_create(number=train)[0],
        "due_at": now + timedelta(minutes=10),
        "completed_at": now,
        "created_by": user(),
    }
    made = Batch.objects.create(**defaults | fields)
    made.cameras.set(cameras)
    for position, number in enumerate(cars, 1):
        BatchCar.objects.create(batch=made, car=car(number), position=position, reversed=number in reversed)
    return made


def original(pixels=None):
    """A stored JPEG: the given pixels, or a blotchy picture unlike any other."""
    if pixels is None:
        picture = Image.fromarray(np.random.default_rng(next(_serial)).integers(0, 255, (12, 16), np.uint8)).resize(
            SIZE
        )
    else:
        picture = Image.fromarray(pixels)
    content = io.BytesIO()
    picture.save(content, "JPEG", quality=90)
    header = {"bytes": content.tell(), "width": picture.width, "height": picture.height}
    return Original.objects.get_or_create(sha256=store("originals", content), defaults=header)[0]


def capture(batch, camera, pixels=None, **fields):
    """A waiting capture."""
    defaults = {"name": f"{next(_serial)}.jpg", "taken_at": batch.taken_at, "side": camera.side if camera else ""}
    fields.setdefault("original", None)
    fields["original"] = fields["original"] or original(pixels)
    return Capture.objects.create(batch=batch, camera=camera, **defaults | fields)


def finding(score=0.9, label="foreign object", box=BOX, **fields):
    return Finding(label, score, box, **fields)


@transaction.atomic
def inspected(batch, camera, *findings, reason=None, **fields):
    """A capture in which the scenario's model saw these findings, with the alarms that follow."""
    if Scenario.objects.get(pk=camera.scenario_id).active_model is None:
        taught(camera)
    made = capture(batch, camera, **fields)
    schedule(Capture.objects.filter(pk=made.pk))
    job = Job.objects.filter(batch=batch).latest("pk")
    Job.objects.filter(pk=job.pk).update(state=Job.State.DONE)
    store_results(job, {job.inspections[0]: [Prediction(list(findings), reason, SIZE)]}, {})
    return Capture.objects.get(pk=made.pk)
