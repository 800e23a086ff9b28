"""Runs a model on one job's captures."""

from collections.abc import Sequence

from inspection.findings import Prediction
from inspection.frames import Source
from inspection.scoring import inspect
from webapp.inspections.models import Inspection
from webapp.inspections.references import references_for
from webapp.inspections.results import store_results
from webapp.jobs.leases import finishing
from webapp.jobs.models import Job
from webapp.scenarios.models import ModelVersion
from workers.heartbeat import Heartbeat
from workers.sources import Fetcher, loaded


def predictions(version: ModelVersion, sources: Sequence[Source], heartbeat: Heartbeat) -> list[list[Prediction]]:
    """For each source: one prediction for a picture, and one a frame for a video."""
    # Two captures may share their bytes, so sources are told apart by identity.
    seen: dict[int, list[Prediction]] = {id(source): [] for source in sources}
    for source, prediction in inspect(loaded(version.file_name), sources):
        seen[id(source)].append(prediction)
        heartbeat.beat()
    return list(seen.values())


def inspect_job(job: Job, heartbeat: Heartbeat) -> None:
    rows = Inspection.objects.filter(pk__in=job.inspections).order_by("pk")
    inspections = list(rows.select_related("capture__original", "capture__camera__scenario", "capture__car"))
    references = {one.pk: references_for(one.capture) for one in inspections}
    with Fetcher(heartbeat) as files:
        sources = [files.source(one.capture, references[one.pk], job.span) for one in inspections]
        seen = dict(zip(references, predictions(inspections[0].model, sources, heartbeat), strict=True))
    with finishing(job):
        store_results(job, seen, {pk: [capture.pk for capture in used] for pk, used in references.items()})
