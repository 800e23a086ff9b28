"""Adding a model to a scenario and putting it to work."""

from dataclasses import asdict
from pathlib import Path

from django.db import transaction
from django.db.models.functions import Now
from django.utils.translation import gettext as _
from django.utils.translation import gettext_noop

from inspection.card import read_card
from webapp.accounts.models import User
from webapp.captures.models import Capture
from webapp.inspections.scheduling import schedule
from webapp.jobs.models import Queue
from webapp.jobs.wakeups import MOST_WAITING, wake_on_commit
from webapp.refusals import Refused
from webapp.scenarios.models import ModelVersion, Scenario, Threshold
from webapp.storage import store
from webapp.trail.models import record

CALIBRATED = gettext_noop("Calibrated on held-out pictures")


def add_version(scenario: Scenario, path: Path, by: User) -> ModelVersion:
    """Keeps a model file with its calibrated threshold. A scenario's first model starts work at once."""
    card = read_card(path)
    if card.task != scenario.task:
        raise Refused(
            _("This model is for the %(found)s task, but the scenario needs %(needed)s.")
            % {"found": card.task, "needed": scenario.task}
        )
    with path.open("rb") as content:
        sha256 = store("models", content)
    with transaction.atomic():
        scenario = Scenario.objects.select_for_update(no_key=True).get(pk=scenario.pk)
        version = scenario.versions.create(
            number=scenario.versions.count() + 1, sha256=sha256, card_data=asdict(card), created_by=by
        )
        version.threshold = Threshold.objects.create(model=version, value=card.calibration.threshold, reason=CALIBRATED)
        version.save(update_fields=["threshold"])
        record(by, gettext_noop("Added a model"), version)
        if scenario.active_model_id is None:
            activate(version, by)
    return version


@transaction.atomic
def activate(version: ModelVersion, by: User, reason: str = "") -> None:
    """New captures go to this version, at its own threshold. Captures that waited for a model are queued."""
    Scenario.objects.filter(pk=version.scenario_id).update(active_model=version)
    ModelVersion.objects.filter(pk=version.pk).update(activated_at=Now())
    record(by, gettext_noop("Made a model active"), version, reason=reason)
    schedule(Capture.objects.filter(camera__scenario=version.scenario_id))
    wake_on_commit(Queue.INSPECT, MOST_WAITING)  # idle workers load it before the next batch comes
