"""Teaches a scenario from its labelled sets and judged captures."""

import shutil
from dataclasses import replace
from pathlib import Path
from typing import cast

from django.conf import settings
from PIL import Image

from inspection import video
from inspection.devices import best_device
from inspection.errors import InputError
from inspection.labels.classes import class_counts, is_fault, spellings
from inspection.labels.reading import read_dataset
from inspection.lesson import Lesson
from inspection.samples import Dataset, Sample
from inspection.tasks import MethodName, Task
from inspection.teaching import teach
from webapp.intake.archives import unpack
from webapp.jobs.leases import finishing
from webapp.jobs.models import Job
from webapp.teaching.material import Example, examples
from webapp.teaching.models import LabelledSet, Run
from webapp.teaching.runs import add_candidate
from workers.comparing import compare_job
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
        dataset = _dataset(run, files, scratch)
        run.classes = class_counts(dataset)
        model = teach(cast(Task, run.scenario.task), dataset, lesson, cast(MethodName, run.method))
        model.save(path := scratch / "model.safetensors")
        with finishing(job):
            run.version = add_candidate(run.scenario, path, run.started_by)
            run.save(update_fields=["version", "classes"])
    checkpoint.unlink(missing_ok=True)


def _dataset(run: Run, files: Fetcher, scratch: Path) -> Dataset:
    samples = [
        sample
        for labelled in run.scenario.labelled_sets.filter(in_use=True).order_by("pk")
        for sample in _set_samples(run, labelled, files, scratch / f"set-{labelled.pk}")
    ]
    samples += [_sample(example, files, scratch) for example in examples(run.scenario) if not example.held_out]
    names = spellings(name for s in samples for name in (s.whole_label, *(r.label for r in s.regions)) if name)
    respelled = (
        replace(
            sample,
            regions=tuple(replace(region, label=names[region.label]) for region in sample.regions),
            whole_label=names.get(sample.whole_label, ""),
        )
        for sample in samples
    )
    return Dataset(tuple(respelled), {name: is_fault(name, run.harmless) for name in sorted(set(names.values()))})


def _set_samples(run: Run, labelled: LabelledSet, files: Fetcher, folder: Path) -> list[Sample]:
    try:
        unpack(files.path(labelled.file_name, labelled.name), folder)
        dataset = read_dataset(cast(Task, run.scenario.task), [folder], "train", run.harmless)
    except InputError as error:
        raise InputError(str(error).replace(str(folder), labelled.name)) from error
    return [replace(sample, group=f"set {labelled.pk} {sample.group}") for sample in dataset.samples]


def _sample(example: Example, files: Fetcher, scratch: Path) -> Sample:
    # A link gives the picture a name of its own, which is how a message about it can be understood.
    path = scratch / f"{example.capture.pk}-{example.time}" / Path(example.capture.name).name[-60:]
    path.parent.mkdir()
    if example.time is None:
        path.symlink_to(files.original(example.capture))
    else:
        Image.fromarray(video.frame_at(files.original(example.capture), example.time).pixels).save(
            path, "JPEG", quality=95
        )
    return Sample(path, example.group, example.regions, whole_label="" if example.regions else "normal")
