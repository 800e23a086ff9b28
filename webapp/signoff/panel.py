from typing import Any

from webapp.captures.models import Batch
from webapp.signoff.coverage import coverage_of
from webapp.signoff.obstacles import faults_stamp, obstacles


def panel(batch: Batch) -> dict[str, Any]:
    """What "signoff/standing.html" shows."""
    coverage = coverage_of(batch)
    return {
        "coverage": coverage,
        "obstacles": obstacles(coverage),
        "stamp": faults_stamp(coverage),
        "last": batch.signoffs.select_related("by").first(),
    }
