"""Loads the active models while there is nothing to inspect, so that a train does not wait for them."""

import logging

from webapp.scenarios.models import ModelVersion, Scenario
from workers.sources import KEPT_MODELS, loaded

log = logging.getLogger(__name__)

_tried: set[str] = set()


def load_one_ahead() -> bool:
    """False when none is left. One at a time, so that a job that arrives meanwhile goes first."""
    try:
        active = ModelVersion.objects.filter(pk__in=Scenario.objects.values("active_model"))
        active = active.select_related("scenario").defer("card_data")
        version = next((v for v in active.order_by("-activated_at")[:KEPT_MODELS] if v.file_name not in _tried), None)
        if version is None:
            return False
        _tried.add(version.file_name)
        loaded(version.file_name)
    except Exception as error:  # the job that needs this model deals with the cause
        log.warning("Could not load a model ahead: %s", error)
        return False
    log.info("Loaded %s ahead", version)
    return True
