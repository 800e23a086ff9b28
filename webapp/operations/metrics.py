"""Figures for Prometheus. They come from the database, so every web process gives the same answer."""

from collections.abc import Iterable, Iterator

from django.db.models import Count
from django.utils import timezone
from prometheus_client import generate_latest
from prometheus_client.metrics_core import GaugeMetricFamily, Metric

from webapp.captures.models import Capture
from webapp.jobs.models import Queue
from webapp.operations import backlog, health
from webapp.scenarios.models import Camera
from webapp.triage.models import Alarm


def exposition() -> bytes:
    return generate_latest(_Depot())


def _gauge(name: str, meaning: str, labels: list[str], rows: Iterable[tuple]) -> Metric:
    family = GaugeMetricFamily(f"wheeltapper_{name}", meaning, labels=labels)
    for *values, figure in rows:
        family.add_metric([str(value) for value in values], figure)
    return family


class _Depot:
    def collect(self) -> Iterator[Metric]:
        now = timezone.now()
        depths = {queue: backlog.depth(queue) for queue in Queue.values}
        failed = dict(backlog.failed().values_list("queue").annotate(Count("pk")))
        jobs = [
            (queue, state, count)
            for queue, depth in depths.items()
            for state, count in (
                ("waiting", depth["waiting"]),
                ("running", depth["running"]),
                ("failed", failed.get(queue, 0)),
            )
        ]
        waits = [(queue, (now - (depth["oldest"] or now)).total_seconds()) for queue, depth in depths.items()]
        captures = Capture.objects.values_list("status", "reason").annotate(Count("pk"))
        alarms = Alarm.objects.unsettled().values_list("state").annotate(Count("pk"))
        cameras = [(c.name, c.last_seen.timestamp()) for c in Camera.objects.all() if c.last_seen]

        parts = {part.name: part.working for part in health.parts()}
        yield _gauge("up", "1 if the part is working", ["part"], parts.items())
        yield _gauge("jobs", "Jobs that are waiting, running, or failed and not tried again", ["queue", "state"], jobs)
        yield _gauge("longest_wait_seconds", "The age of the oldest waiting job", ["queue"], waits)
        yield _gauge("captures", "Captures by their current outcome", ["status", "reason"], captures)
        yield _gauge("unsettled_alarms", "Alarms that need a person", ["state"], alarms)
        yield _gauge("camera_last_seen_timestamp_seconds", "When the camera last sent anything", ["camera"], cameras)
        if (free := health.free_bytes()) is not None:
            yield _gauge("storage_free_bytes", "Free space on the disk that holds the files", [], [(free,)])
