"""Progress from the teaching queue: shown to whoever waits, and paused while inspection needs the CPU."""

import time

from django.db.models.functions import Now

from inspection.lesson import Progress
from webapp.jobs.models import Job, Queue
from webapp.teaching.models import Comparison, Run
from workers.heartbeat import Heartbeat

EVERY_SECONDS = 0.5
CURVE_POINTS = 200


class Reporter:
    def __init__(self, errand: Run | Comparison, heartbeat: Heartbeat, device: str) -> None:
        self._errand, self._heartbeat, self._yields = errand, heartbeat, device == "cpu"
        self._saved = 0.0

    def __call__(self, progress: Progress) -> None:
        self._heartbeat.beat()
        errand = self._errand
        fields = ["stage", "done", "total"]
        if isinstance(errand, Run) and progress.loss is not None:
            if (curve := dict(errand.losses).get(progress.stage)) is None:
                errand.losses.append([progress.stage, curve := []])
            if not curve or progress.done - curve[-1][0] >= progress.total / CURVE_POINTS:
                curve.append([progress.done, round(progress.loss, 5)])
            fields.append("losses")
        if time.monotonic() - self._saved < EVERY_SECONDS and progress.done < progress.total:
            return
        errand.stage, errand.done, errand.total = progress.stage, progress.done, progress.total
        errand.save(update_fields=fields)
        while self._yields and self._inspecting_here():
            time.sleep(EVERY_SECONDS)
            self._heartbeat.beat()
        self._saved = time.monotonic()

    def _inspecting_here(self) -> bool:
        host = self._errand.job.worker.rpartition("@")[2]
        running = Job.objects.filter(queue=Queue.INSPECT, state=Job.State.RUNNING, lease_until__gt=Now())
        return running.filter(worker__endswith=f"@{host}").exists()
