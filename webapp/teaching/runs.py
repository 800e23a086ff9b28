"""Starting and stopping teaching, and what becomes of the model."""

import zipfile
from collections.abc import Collection
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from django.core.files.uploadedfile import UploadedFile
from django.db import transaction
from django.db.models.functions import Now
from django.utils.translation import gettext as _
from django.utils.translation import gettext_noop

from webapp.accounts.models import User
from webapp.jobs.models import Job, Queue
from webapp.jobs.wakeups import wake_on_commit
from webapp.refusals import Refused
from webapp.scenarios.models import Camera, ModelVersion, Scenario
from webapp.scenarios.versions import activate, add_version
from webapp.storage import store
from webapp.teaching.material import kinds
from webapp.teaching.models import Comparison, LabelledSet, Method, Run
from webapp.teaching.normal import choose_normal_batches
from webapp.trail.models import record

SETTINGS = ("method", "target_false_alarm_rate", "steps", "harmless", "options")
MOST_SET_BYTES = 4 * 2**30
MOST_MODEL_BYTES = 2 * 2**30


def _queued() -> Job:
    wake_on_commit(Queue.TEACH)
    return Job.objects.create(queue=Queue.TEACH)


def last_settings(scenario: Scenario) -> dict[str, Any]:
    return dict(scenario.runs.order_by("-pk").values(*SETTINGS).first() or {})


@transaction.atomic
def start_teaching(scenario: Scenario, by: User, batches: Collection[int] | None = None, **settings: Any) -> Run:
    """Teaches from all that the scenario has. What is not given stays as it was last time."""
    Scenario.objects.select_for_update(no_key=True).get(pk=scenario.pk)
    if scenario.runs.filter(job__state__in=Job.UNFINISHED).exists():
        raise Refused(_("This scenario is being taught already. Wait for that to end, or cancel it."))
    if batches is not None:
        choose_normal_batches(scenario, batches, by)
    if not scenario.labelled_sets.filter(in_use=True).exists() and not any(
        k.exists() for k in kinds(scenario).values()
    ):
        raise Refused(_("There is nothing to teach from. Choose a batch of normal pictures, or add labelled ones."))
    run = Run(scenario=scenario, job=_queued(), started_by=by, **last_settings(scenario) | settings)
    if run.method == Method.PUBLISHED and scenario.cameras.filter(view=Camera.View.BOGIE_SIDE).exists():
        run.options = {"attention": "cbam"} | run.options  # the paper's choice for this view
    run.save()
    record(by, gettext_noop("Started teaching"), run, method=run.method)
    return run


def cancel(run: Run, by: User) -> None:
    if not Job.objects.filter(pk=run.job_id, state__in=Job.UNFINISHED).update(
        state=Job.State.CANCELLED, finished_at=Now()
    ):
        raise Refused(_("This teaching has ended already."))
    record(by, gettext_noop("Cancelled teaching"), run)


def add_labelled_set(scenario: Scenario, upload: UploadedFile, by: User) -> LabelledSet:
    if (upload.size or 0) > MOST_SET_BYTES:
        raise Refused(_("A labelled set may be at most 4 GB. Send it in parts."))
    if upload.file is None or not zipfile.is_zipfile(upload.file):
        raise Refused(_("%(name)s is not a zip. Zip the folder of pictures and label files.") % {"name": upload.name})
    labelled, _new = scenario.labelled_sets.update_or_create(
        sha256=store("labelled", upload.file), defaults={"name": str(upload.name), "in_use": True, "added_by": by}
    )
    record(by, gettext_noop("Added a labelled set"), scenario, name=upload.name)
    return labelled


@transaction.atomic
def add_candidate(scenario: Scenario, path: Path, by: User) -> ModelVersion:
    """A scenario's first model starts work at once. A later one is compared with the active one, and waits."""
    version = add_version(scenario, path, by)
    compare(version)
    return version


def compare(candidate: ModelVersion) -> None:
    active = Scenario.objects.get(pk=candidate.scenario_id).active_model
    if active and active != candidate and not candidate.comparisons.filter(job__state__in=Job.UNFINISHED).exists():
        Comparison.objects.create(candidate=candidate, active=active, job=_queued())


def latest_comparison(version: ModelVersion) -> Comparison | None:
    """Against the model that is active now."""
    against = version.comparisons.filter(active=version.scenario.active_model_id or 0)
    return against.select_related("job", "active").order_by("-pk").first()


def promote(version: ModelVersion, by: User, reason: str = "") -> None:
    """Makes it the active model. Going back to one that has been active before is always allowed."""
    if version.scenario.active_model_id == version.pk:
        return
    if version.activated_at is None:
        comparison = latest_comparison(version)
        if comparison is None or comparison.job.state != Job.State.DONE:
            raise Refused(_("This model has not been compared with the active one yet."))
        if comparison.lost.exists() and not reason.strip():
            raise Refused(_("This model would lose confirmed defects. Give a reason for promoting it all the same."))
    activate(version, by, reason)


def use_labelled_set(labelled: LabelledSet, in_use: bool, by: User) -> None:
    labelled.in_use = in_use
    labelled.save(update_fields=["in_use"])
    record(by, gettext_noop("Changed the use of a labelled set"), labelled.scenario, name=labelled.name, in_use=in_use)


def upload_model(scenario: Scenario, upload: UploadedFile, by: User) -> ModelVersion:
    if (upload.size or 0) > MOST_MODEL_BYTES:
        raise Refused(_("A model file may be at most 2 GB."))
    with TemporaryDirectory() as folder:
        path = Path(folder) / Path(upload.name or "model").name[-60:]
        with path.open("wb") as copy:
            copy.writelines(upload.chunks())
        return add_candidate(scenario, path, by)
