"""The demo's fleet, lines and camera settings."""

from inspection.scenes import fastener, trough
from webapp.demo import story
from webapp.fleet.models import Car
from webapp.fleet.numbers import train_for
from webapp.lines.models import Line
from webapp.scenarios.models import Camera, Task


def set_up() -> None:
    cameras = Camera.objects
    cameras.filter(scenario__task=Task.BOGIE).update(pictures_per_car=2)
    cameras.filter(scenario__task=Task.FASTENER).update(metres_per_pixel=fastener.METRES_PER_PIXEL)
    cameras.filter(scenario__task=Task.TROUGH).update(metres_per_pixel=trough.METRES_PER_PIXEL)
    for train in story.TRAINS:
        for position, number in enumerate(story.car_numbers(train), 1):
            seat = {"train": train_for(train), "position": position, "pantograph": position == story.PANTOGRAPH_CAR}
            Car.objects.get_or_create(number=number, defaults={"type": "Metro B", **seat})
    for planned in story.LINES:
        line, _ = Line.objects.get_or_create(name=planned.name, start_m=planned.stretch[0], end_m=planned.stretch[1])
        for name in ("Up", "Down"):
            line.tracks.get_or_create(name=name)
        for name, kind, start, end in planned.sections:
            line.sections.get_or_create(name=name, defaults={"kind": kind, "start_m": start, "end_m": end})
