"""Shows how files would be mapped, before anything is kept."""

from collections import Counter, defaultdict
from dataclasses import dataclass
from datetime import datetime

from django.utils import timezone
from django.utils.translation import gettext as _

from webapp.captures.models import Batch, BatchCar, Capture, Original
from webapp.fleet.numbers import number_key
from webapp.intake.deliveries import Delivery
from webapp.intake.mapping import Layout, map_files
from webapp.intake.models import Plan
from webapp.intake.placement import Placement, cameras_by_id, capture_fields
from webapp.lines.chainage import label
from webapp.scenarios.models import Camera

SAMPLE = 12
EXAMPLES = 5


@dataclass
class MappedFile:
    name: str
    camera: str
    car: str
    place: str
    time: str


@dataclass
class Trouble:
    problem: str
    count: int
    examples: list[str]


@dataclass
class CameraShare:
    name: str
    files: int
    waits_for_model: bool


@dataclass
class Preview:
    files: int
    placed: int  # without any problem
    cars: list[str]  # a * marks a reversed one
    cameras: list[CameraShare]
    sample: list[MappedFile]  # the first files and the last
    troubles: list[Trouble]
    skipped: list[str]


def preview(plan: Plan, delivery: Delivery, sheets: dict[str, bytes], held: list[str]) -> Preview:
    """`sheets` and `held` are the tables and file names that the batch has already."""
    layout = map_files(plan, {*held, *delivery.names}, sheets | delivery.sheets, whole=True)
    coming = set(delivery.names)
    files = {name: seen for name, seen in layout.files.items() if name in coming}
    cameras, names = cameras_by_id(), list(files)
    counts = Counter(seen.camera for seen in files.values() if seen.camera)
    inspects = plan.batch.kind != Batch.Kind.TEACHING
    turned = {number_key(car.car) for car in layout.cars if car.reversed}
    sample = names if len(names) <= SAMPLE else [*names[: SAMPLE - 2], *names[-2:]]
    return Preview(
        files=len(files),
        placed=sum(not seen.problems for seen in files.values()),
        cars=[car.car + "*" * bool(car.reversed) for car in layout.cars],
        cameras=[
            CameraShare(cameras[pk].name, count, inspects and not cameras[pk].scenario.active_model_id)
            for pk, count in counts.items()
        ],
        sample=[_shown(name, files[name], plan, layout, cameras.get(files[name].camera), turned) for name in sample],
        troubles=_troubles(files, layout),
        skipped=delivery.skipped[:100],
    )


def _shown(
    name: str, seen: Placement, plan: Plan, layout: Layout, camera: Camera | None, turned: set[str]
) -> MappedFile:
    seat = BatchCar(reversed=number_key(seen.car) in turned) if seen.car else None
    capture = Capture(**capture_fields(seen, plan.batch, camera, seat, Original()))
    words = [capture.get_end_display(), capture.get_side_display()]
    if seat and seen.shots > 1:
        words.append(_("shot %d") % (capture.shot + 1))
    if layout.track and seen.start_m is not None:
        words.append(label(layout.track.line, seen.start_m))
    time = f"{timezone.localtime(datetime.fromisoformat(seen.taken_at)):%Y-%m-%d %H:%M:%S}" if seen.taken_at else ""
    return MappedFile(name, camera.name if camera else "", seen.car, " · ".join(map(str, filter(None, words))), time)


def _troubles(files: dict[str, Placement], layout: Layout) -> list[Trouble]:
    troubled = defaultdict(list)
    for name, problem in layout.sheets.items():
        if problem:
            troubled[problem].append(name)
    for row in layout.rows:
        troubled[_("The manifest lists it, but it is not among the files.")].append(
            _("%(path)s (row %(row)d)") % {"path": row.path, "row": row.number}
        )
    for name, seen in files.items():
        for problem in seen.problems:
            troubled[problem].append(name)
    return [Trouble(problem, len(names), names[:EXAMPLES]) for problem, names in troubled.items()][:50]
