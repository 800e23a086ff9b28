"""Teaches the demo's scenarios through the queue, from rendered scenes and on short schedules."""

import shutil
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory
from types import ModuleType

from django.core.files.uploadedfile import SimpleUploadedFile
from django.db.models import QuerySet

from inspection.scenes import Scene, bogie, exterior, fastener, pantograph, trough
from inspection.scenes.export import write_scene
from webapp.captures.models import Batch
from webapp.demo.batches import Sender, Shot
from webapp.intake.opening import Terms
from webapp.intake.placement import Placement
from webapp.jobs.models import Job
from webapp.scenarios.models import Camera, Scenario
from webapp.teaching.models import Run
from webapp.teaching.runs import add_labelled_set, start_teaching

BOGIE_PICTURES = 50
BOGIE_STEPS = 100
LABELLED_PICTURES = 40
SET_NAME = "rendered-scenes.zip"
# camera -> its scenes, their view, and the training steps
LABELLED: dict[str, tuple[ModuleType, str, int]] = {
    "car-side-left": (exterior, "side", 200),
    "car-roof": (exterior, "roof", 200),
    "pantograph": (pantograph, "roof", 120),
    "fasteners-ballast": (fastener, "ballast", 80),
    "fasteners-slab": (fastener, "slab", 80),
    "trough": (trough, "trough", 70),
}


def untaught() -> QuerySet[Scenario]:
    """With no model and none on its way. A start that found no network for the backbones leaves these behind."""
    under_way = Run.objects.filter(job__state__in=Job.UNFINISHED).values("scenario")
    return Scenario.objects.filter(active_model=None).exclude(pk__in=under_way)


def teach_bogies(sender: Sender) -> None:
    for name, view in (("bogie-bottom", "bottom"), ("bogie-side-left", "side")):
        camera = Camera.objects.get(name=name)
        if untaught().contains(camera.scenario):
            places = range(BOGIE_PICTURES)
            shots = (Shot(f"{place + 1}.jpg", Placement(camera.pk), bogie.render(view, place, 0)) for place in places)
            batch = sender.send(Terms(name=f"Normal bogie {view}s, rendered", kind=Batch.Kind.TEACHING), shots)
            start_teaching(camera.scenario, sender.by, [batch.pk], steps=BOGIE_STEPS)


def teach_the_rest(sender: Sender) -> None:
    baseline = sender.baseline()
    for name, (scenes, view, steps) in LABELLED.items():
        scenario = Camera.objects.get(name=name).scenario
        if not untaught().contains(scenario):
            continue
        if not scenario.labelled_sets.filter(name=SET_NAME).exists():
            add_labelled_set(scenario, _zipped(scenes, view), sender.by)
        start_teaching(scenario, sender.by, [baseline.pk] if scenes is exterior else None, steps=steps)


def _zipped(scenes: ModuleType, view: str) -> SimpleUploadedFile:
    with TemporaryDirectory() as folder:
        for path, scene in _labelled(scenes, view):
            write_scene(scene, Path(folder, "set", path))
        archive = Path(shutil.make_archive(f"{folder}/set", "zip", f"{folder}/set"))
        return SimpleUploadedFile(SET_NAME, archive.read_bytes())


def _labelled(scenes: ModuleType, view: str) -> Iterator[tuple[str, Scene]]:
    faults = scenes.FAULTS
    if scenes is exterior:  # a folder is a car, and its first pass the baseline
        for place in range(LABELLED_PICTURES // 4):
            for shot, fault in enumerate((None, None, faults[place % 4], faults[(place + 1) % 4])):
                yield f"car-{place}/{shot}.jpg", scenes.render(view, place, shot, fault)
    else:
        for place in range(LABELLED_PICTURES):
            fault = faults[place // 3 % len(faults)] if place % 3 else None
            yield f"place-{place}.jpg", scenes.render(view, place, place, fault)
