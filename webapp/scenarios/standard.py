"""The scenarios and cameras that a new depot starts with."""

from django.utils.translation import pgettext

from webapp.fleet.models import Side
from webapp.scenarios.models import Camera, Scenario, Task

View = Camera.View


def add_standard_scenarios() -> None:
    """Does nothing once the depot has any scenario."""
    if Scenario.objects.exists():
        return
    for name, task, camera, view in [
        (pgettext("scenario", "Bogie bottom"), Task.BOGIE, "bogie-bottom", View.BOGIE_BOTTOM),
        (pgettext("scenario", "Bogie side"), Task.BOGIE, "bogie-side", View.BOGIE_SIDE),
        (pgettext("scenario", "Car side"), Task.EXTERIOR, "car-side", View.SIDE),
        (pgettext("scenario", "Car roof"), Task.EXTERIOR, "car-roof", View.ROOF),
        (pgettext("scenario", "Pantograph"), Task.PANTOGRAPH, "pantograph", View.PANTOGRAPH),
        (pgettext("scenario", "Ballasted-track fasteners"), Task.FASTENER, "fasteners-ballast", View.TRACK),
        (pgettext("scenario", "Slab-track fasteners"), Task.FASTENER, "fasteners-slab", View.TRACK),
        (pgettext("scenario", "Trough covers"), Task.TROUGH, "trough", View.TRACK),
    ]:
        scenario = Scenario.objects.create(name=name, task=task)
        if view in (View.BOGIE_SIDE, View.SIDE):
            for side in Side.values:
                scenario.cameras.create(name=f"{camera}-{side}", view=view, side=side)
        else:
            scenario.cameras.create(name=camera, view=view)
