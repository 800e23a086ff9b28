"""Renders the demo's batches and sends them in as a camera host would."""

import zlib
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from datetime import datetime, timedelta
from itertools import batched
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from PIL import Image

from inspection.labels.classes import is_fault
from inspection.samples import Region
from inspection.scenes import Scene, bogie, exterior, fastener, pantograph, trough
from webapp.accounts.models import User
from webapp.captures.geometry import OPPOSITE
from webapp.captures.models import Batch
from webapp.demo import story
from webapp.intake.opening import Terms, open_batch
from webapp.intake.placement import Placement
from webapp.intake.receiving import add_captures, complete
from webapp.lines.models import Track
from webapp.scenarios.models import Camera

CAR_CAMERAS = ("bogie-bottom", "bogie-side-left", "bogie-side-right", "car-side-left", "car-side-right", "car-roof")
VIDEO_SECONDS = 4


@dataclass(frozen=True)
class Shot:
    name: str
    placement: Placement
    scene: Scene | None = None
    video: tuple[int, int, list[tuple[float, float]]] | None = None  # place, shot and arcs
    cut_short: bool = False


@dataclass
class Sender:
    by: User
    now: datetime
    # The ground truth, by batch and capture name.
    faults: dict[tuple[int, str], list[Region]] = field(default_factory=dict)
    arcs: dict[tuple[int, str], list[tuple[float, float]]] = field(default_factory=dict)

    def send(self, terms: Terms, shots: Iterable[Shot]) -> Batch:
        batch = Batch.objects.filter(name=terms.name).first() or open_batch(self.by, terms)
        for chunk in batched(shots, 16, strict=False):
            with TemporaryDirectory() as folder:
                files = [(shot.name, self._written(batch, shot, Path(folder) / str(n))) for n, shot in enumerate(chunk)]
                add_captures(batch, files, {shot.name: shot.placement for shot in chunk})
        complete(batch)
        return batch

    def _written(self, batch: Batch, shot: Shot, path: Path) -> Path:
        if shot.video:
            place, seed, self.arcs[batch.pk, shot.name] = shot.video
            pantograph.render_video(path := path.with_suffix(".mp4"), place, seed, VIDEO_SECONDS, arcs=shot.video[2])
        if shot.scene:
            Image.fromarray(shot.scene.pixels).save(path, "JPEG", quality=88)
            self.faults[batch.pk, shot.name] = [region for region in shot.scene.regions if is_fault(region.label)]
        if shot.cut_short:
            path.write_bytes(path.read_bytes()[:9000])
        return path

    def _dated(self, name: str, days: int, minutes: int, **terms: Any) -> Terms:
        at = self.now - timedelta(days=days, minutes=minutes)
        review = timedelta(days=2) if "track" in terms else timedelta(minutes=45)
        return Terms(name=name, taken_at=at, due_at=at + review, **terms)

    def baseline(self) -> Batch:
        cars = [(car, False) for train in story.TRAINS for car in story.car_numbers(train)]
        terms = self._dated("Washed cars, rendered", story.BASELINE_DAY, 0, kind=Batch.Kind.TEACHING, cars=cars)
        return self.send(terms, (s for car, _ in cars for name in CAR_CAMERAS[3:] for s in _car_shots(car, name, -1)))

    def train_pass(self, train: str, number: int) -> Batch:
        cars = [(car, _is_reversed(car, number)) for car in story.car_numbers(train)]
        cameras = list(Camera.objects.filter(name__in=[*CAR_CAMERAS, "pantograph"]))
        minutes = 30 - 12 * story.TRAINS.index(train)
        name = f"{train} pass {number + 1}, rendered"
        terms = self._dated(name, story.PASS_DAYS[number], minutes, train=train, cars=cars, cameras=cameras)
        views = [(car, camera) for car, _ in cars for camera in CAR_CAMERAS]
        views.append((cars[story.PANTOGRAPH_CAR - 1][0], "pantograph"))
        return self.send(terms, (shot for car, camera in views for shot in _car_shots(car, camera, number)))

    def track_run(self, line: story.DemoLine, number: int) -> Batch:
        terms = self._dated(
            f"{line.name} run {number + 1}, rendered",
            story.RUN_DAYS[number],
            300,
            track=Track.objects.get(line__name=line.name, name="Up"),
            start_m=line.run_from,
            end_m=line.run_from + story.RUN_METRES,
            cameras=list(Camera.objects.filter(name__in=[f"fasteners-{line.ground}", "trough", "pantograph"])),
        )
        return self.send(terms, _track_shots(line, number))


def _seed(*parts: object) -> int:
    """Never one of the small seeds that the models are taught on."""
    return 10_000 + zlib.crc32(repr(parts).encode()) % 1_000_000


def _is_reversed(car: str, number: int) -> bool:
    return car in story.REVERSED_FROM and number >= story.REVERSED_FROM[car]


def _car_shots(car: str, camera_name: str, number: int) -> Iterator[Shot]:
    camera, turned = Camera.objects.get(name=camera_name), _is_reversed(car, number)
    view = camera_name.removesuffix(f"-{camera.side}")
    side = str(OPPOSITE[camera.side]) if turned else camera.side  # plain text, since it goes into the seed
    scenes = {"bogie": bogie, "car": exterior}.get(view.partition("-")[0], pantograph)
    for seen in range(camera.pictures_per_car):
        shot = camera.pictures_per_car - 1 - seen if turned else seen
        planted = (f for f in story.CAR_FAULTS if (f.car, f.view, f.side, f.shot) == (car, view, side, shot))
        fault = next((f.label for f in planted if number in f.passes), None)
        scene = scenes.render(view.partition("-")[2] or "roof", _seed(car, view, side, shot), number + 1, fault)
        if turned and view == "car-roof":
            scene = _turned(scene)
        spoilt = story.SPOILT.get((car, camera_name, number)) if seen == 0 else None
        if spoilt == "dark":
            scene = replace(scene, pixels=scene.pixels // 9)
        placement = Placement(camera.pk, car, reversed=turned, shot=seen, shots=camera.pictures_per_car)
        yield Shot(f"{car}/{camera_name}/{seen + 1}.jpg", placement, scene, cut_short=spoilt == "cut")


def _turned(scene: Scene) -> Scene:
    """From above, a reversed car is upside down."""
    height, width = scene.pixels.shape[:2]
    boxes = ((region.label, region.box) for region in scene.regions)
    regions = (Region(label, (width - x1, height - y1, width - x0, height - y0)) for label, (x0, y0, x1, y1) in boxes)
    return Scene(scene.pixels[::-1, ::-1], tuple(regions))


def _track_shots(line: story.DemoLine, number: int) -> Iterator[Shot]:
    for scenes, name, view, planted in (
        (fastener, f"fasteners-{line.ground}", line.ground, line.fasteners),
        (trough, "trough", "trough", line.covers),
    ):
        camera, length = Camera.objects.get(name=name), scenes.HEIGHT * scenes.METRES_PER_PIXEL
        for index in range(round(story.RUN_METRES / length)):
            label, runs = planted.get(index, (None, range(0)))
            scene = scenes.render(view, _seed(line.name, name, index), number + 1, label if number in runs else None)
            start = line.run_from + index * length
            yield Shot(f"{name}/{index + 1:03}.jpg", Placement(camera.pk, start_m=start, end_m=start + length), scene)
    roof = Camera.objects.get(name="pantograph")
    stretch = Placement(roof.pk, start_m=line.run_from, end_m=line.run_from + story.RUN_METRES)
    yield Shot("pantograph/roof.mp4", stretch, video=(_seed(line.name), number, line.arcs[number]))
