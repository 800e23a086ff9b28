"""A release stands only for what was known when it was signed."""

from django.db import transaction
from django.utils.translation import gettext_noop

from webapp.captures.models import Batch
from webapp.signoff.models import SignOff
from webapp.trail.models import record

NEW_ALARM = gettext_noop("An alarm was raised after release.")


@transaction.atomic
def reopen(batch: Batch, why: str = NEW_ALARM) -> SignOff | None:
    """Puts a released batch back in review, as urgent, and tells whoever released it. Does nothing to any other.

    Mark `why` with `gettext_noop`.
    """
    # Locked whatever its state, so that a release that is being signed either sees the news or is reopened by it.
    if Batch.objects.select_for_update(no_key=True).get(pk=batch.pk).state != Batch.State.RELEASED:
        return None
    batch.state, batch.urgent = Batch.State.OPEN, True
    batch.save(update_fields=["state", "urgent"])
    release = batch.signoffs.filter(decision=SignOff.Decision.RELEASED).first()
    record(None, gettext_noop("Reopened a batch"), batch, reason=why)
    return batch.signoffs.create(decision=SignOff.Decision.REOPENED, reason=why, tell=release.by if release else None)
