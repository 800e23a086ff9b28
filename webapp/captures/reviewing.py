"""Who reviews a batch and by when, and running its captures through a model again."""

from typing import Any

from django.db import transaction
from django.utils.translation import gettext as _
from django.utils.translation import gettext_noop

from webapp.accounts.models import User
from webapp.captures.models import Batch, Status
from webapp.captures.moving import locked
from webapp.inspections.scheduling import inspect_again
from webapp.refusals import Refused
from webapp.trail.models import record


@transaction.atomic
def amend(batch: Batch, by: User, **values: Any) -> None:
    """Takes any of `name`, `urgent`, `owner` and `due_at`."""
    locked(batch)
    if changed := {key: value for key, value in values.items() if getattr(batch, key) != value}:
        for key, value in changed.items():
            setattr(batch, key, value)
        batch.save(update_fields=changed)
        record(by, gettext_noop("Changed a batch"), batch, **{key: str(value) for key, value in changed.items()})


@transaction.atomic
def reinspect(batch: Batch, by: User, *, everything: bool) -> int:
    """Queues the captures that are not inspected, or all that are not waiting already, and returns how many."""
    if locked(batch).state == Batch.State.RELEASED:
        raise Refused(_("The batch is released. Hold it before inspecting it again."))
    statuses = [Status.NOT_INSPECTED, Status.INSPECTED] if everything else [Status.NOT_INSPECTED]
    queued = inspect_again(batch.captures.filter(status__in=statuses))
    record(by, gettext_noop("Inspected a batch again"), batch, captures=queued)
    return queued
