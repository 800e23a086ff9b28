"""Adding and changing scenarios and cameras."""

from django.db import transaction
from django.utils.text import slugify
from django.utils.translation import gettext as _
from django.utils.translation import gettext_noop

from webapp.accounts.models import User
from webapp.refusals import Refused
from webapp.scenarios.models import Camera, Scenario, Task
from webapp.trail.models import record

View = Camera.View
VIEWS: dict[str, list[View]] = {
    Task.BOGIE: [View.BOGIE_SIDE, View.BOGIE_BOTTOM],
    Task.EXTERIOR: [View.SIDE, View.ROOF, View.UNDERFRAME, View.BOGIE_SIDE, View.BOGIE_BOTTOM],
    Task.PANTOGRAPH: [View.PANTOGRAPH],
    Task.FASTENER: [View.TRACK],
    Task.TROUGH: [View.TRACK],
}


@transaction.atomic
def add_scenario(name: str, task: str, by: User) -> Scenario:
    """It starts with one camera, so that pictures can be uploaded straight away."""
    scenario = Scenario.objects.create(name=name, task=task)
    camera = slugify(name, allow_unicode=True)[:40] or "camera"
    if Camera.objects.filter(name__iexact=camera).exists():
        camera = f"{camera}-{scenario.pk}"
    scenario.cameras.create(name=camera, view=VIEWS[task][0])
    record(by, gettext_noop("Added a scenario"), scenario, task=task)
    return scenario


def save_camera(camera: Camera, by: User) -> None:
    if camera.view not in VIEWS[camera.scenario.task]:
        raise Refused(_("That view does not suit this scenario's task."))
    if Camera.objects.filter(name__iexact=camera.name).exclude(pk=camera.pk).exists():
        raise Refused(_("Another camera has this name."))
    camera.save()
    settings = {name: getattr(camera, name) for name in ("view", "side", "pictures_per_car", "metres_per_pixel")}
    record(by, gettext_noop("Saved a camera"), camera, ignored_zones=len(camera.ignored), **settings)
