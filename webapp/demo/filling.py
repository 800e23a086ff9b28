"""How far the demo depot has filled."""

from django.conf import settings
from django.utils.translation import gettext_noop

from webapp.scenarios.models import Scenario
from webapp.trail.models import Entry

FILLED = gettext_noop("Filled the demo depot")


def filling() -> dict[str, int] | None:
    """None in a real depot, and once the demo is ready."""
    if not settings.DEMO or Entry.objects.filter(action=FILLED).exists():
        return None
    return {"taught": Scenario.objects.exclude(active_model=None).count(), "scenarios": Scenario.objects.count()}
