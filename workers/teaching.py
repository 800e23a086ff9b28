"""Teaches a scenario, and keeps the model as a candidate."""

import shutil
from typing import cast

from django.conf import settings

from inspection.devices import best_device
from inspection.labels.classes import class_counts
from inspection.lesson import Lesson
from inspection.tasks import MethodName, Task
from inspection.teaching import teach
from webapp.jobs.leases import finishing
from webapp.jobs.models import Job
from webapp.teaching.models import Run
from webapp.teaching.runs import add_candidate
from workers.comparing import compare_job
from workers.datasets import dataset_for
from workers.heartbeat import Heartbeat
from workers.reporting import Reporter
from workers.sources import Fetcher


def teach_job(job: Job, heartbeat: Heartbeat) -> None:
    run = Run.objects.filter(job=job).select_related("scenario", "job").first()
    if run is None:
        return compare_job(job, heartbeat)
    # One folder a scenario, so that whatever a killed or cancelled run left is cleared by the next.
    folder = settings.HOME / "teaching" / str(run.scenario_id)
    checkpoint, scratch = folder / f"{run.pk}.safetensors", folder / "scratch"
    shutil.rmtree(scratch if checkpoint.exists() else folder, ignore_errors=True)
    scratch.mkdir(parents=True)
    device = best_device()
    lesson = Lesson(
        steps=run.steps,
        device=device,
        target_false_alarm_rate=run.target_false_alarm_rate,
        options=run.options,
        checkpoint=checkpoint,
        report=Reporter(run, heartbeat, device),
    )
    with Fetcher(heartbeat) as files:
        files.callback(shutil.rmtree, scratch, ignore_errors=True)
        dataset = dataset_for(run, files, scratch)
        run.classes = class_counts(dataset)
        model = teach(cast(Task, run.scenario.task), dataset, lesson, cast(MethodName, run.method))
        model.save(path := scratch / "model.safetensors")
        with finishing(job):
            run.version = add_candidate(run.scenario, path, run.started_by)
            run.save(update_fields=["version", "classes"])
    checkpoint.unlink(missing_ok=True)
