"""A scenario's labelled sets and judged captures, as the vision library takes them."""

from dataclasses import replace
from pathlib import Path
from typing import cast

from PIL import Image

from inspection import video
from inspection.errors import InputError
from inspection.labels.classes import is_fault, spellings
from inspection.labels.reading import read_dataset
from inspection.samples import Dataset, Sample
from inspection.tasks import Task
from webapp.intake.archives import unpack
from webapp.teaching.material import Example, examples
from webapp.teaching.models import LabelledSet, Run
from workers.sources import Fetcher


def dataset_for(run: Run, files: Fetcher, scratch: Path) -> Dataset:
    samples = [
        sample
        for labelled in run.scenario.labelled_sets.filter(in_use=True).order_by("pk")
        for sample in _set_samples(run, labelled, files, scratch / f"set-{labelled.pk}")
    ]
    samples += [_sample(example, files, scratch) for example in examples(run.scenario) if not example.held_out]
    names = spellings(name for sample in samples for name in sample.names)
    respelled = (sample.renamed(names) for sample in samples)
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
    whole_label = "" if example.regions else "normal"
    return Sample(path, example.group, example.regions, whole_label=whole_label, ignored=example.capture.ignored)
