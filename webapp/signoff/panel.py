from typing import Any

from webapp.captures.models import Batch
from webapp.signoff.coverage import Coverage, coverage_of
from webapp.signoff.obstacles import faults_stamp, obstacles


def panel(batch: Batch, known: object = None) -> dict[str, Any]:
    """What "signoff/standing.html" shows. `known` is the page's own coverage of the batch, if it has one."""
    coverage = known if isinstance(known, Coverage) and known.batch == batch else coverage_of(batch)
    return {
        "coverage": coverage,
        "obstacles": obstacles(coverage),
        "stamp": faults_stamp(coverage),
        "last": batch.signoffs.select_related("by").first(),
    }
