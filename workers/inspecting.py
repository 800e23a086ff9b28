"""Runs a model on one job's captures."""

from contextlib import ExitStack
from functools import lru_cache
from pathlib import Path

from django.core.files.storage import default_storage

from inspection.errors import InputError
from inspection.findings import Prediction
from inspection.frames import Source
from inspection.model import Model
from inspection.scoring import inspect
from webapp.captures.models import Capture
from webapp.inspections.models import Inspection
from webapp.inspections.references import references_for
from webapp.inspections.results import store_results
from webapp.jobs.leases import finishing
from webapp.jobs.models import Job
from webapp.scenarios.models import ModelVersion, Task
from webapp.storage import local_path
from workers.heartbeat import Heartbeat


@lru_cache(maxsize=8)
def loaded(file_name: str) -> Model:
    with local_path(file_name) as path:
        return Model.load(path)


def inspect_job(job: Job, heartbeat: Heartbeat) -> None:
    rows = Inspection.objects.filter(pk__in=job.inspections).order_by("pk")
    inspections = list(rows.select_related("capture__original", "capture__camera", "capture__car"))
    version = ModelVersion.objects.select_related("scenario").get(pk=inspections[0].model_id)
    model = loaded(version.file_name)
    compares = version.scenario.task == Task.EXTERIOR
    references = {one.pk: references_for(one.capture) if compares else [] for one in inspections}

    with ExitStack() as files:

        def fetch(capture: Capture) -> Path:
            heartbeat.beat()
            try:
                return files.enter_context(local_path(capture.original.file_name))
            except FileNotFoundError:
                # With the model gone too, the whole store is away, which is an outage and not this file's fault.
                if not default_storage.exists(version.file_name):
                    raise
                raise InputError(f"{capture.name} is missing from storage.") from None

        sources = [
            Source(
                fetch(one.capture),
                references=tuple(fetch(reference) for reference in references[one.pk]),
                ignored=one.capture.camera.ignored_outlines if one.capture.camera else (),
                span=(job.span[0], job.span[1]) if job.span else None,
            )
            for one in inspections
        ]
        # Two captures may share their bytes, so sources are told apart by identity.
        owner = {id(source): one.pk for source, one in zip(sources, inspections, strict=True)}
        seen: dict[int, list[Prediction]] = {one.pk: [] for one in inspections}
        for source, prediction in inspect(model, sources):
            seen[owner[id(source)]].append(prediction)
            heartbeat.beat()

    with finishing(job):
        store_results(job, seen, {pk: [capture.pk for capture in used] for pk, used in references.items()})
