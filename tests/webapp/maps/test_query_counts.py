from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.urls import reverse

from inspection.findings import Reason
from tests import alarms, depot
from webapp.fleet.consists import follow_pass
from webapp.signoff.tallies import refresh_changed


def grow(step):
    """One more pass and one more run, each with a defect, an alarm and a capture that was not inspected."""
    batch = depot.batch(cars=["0101", *(f"02{n}" for n in range(step + 1))], train="G1", urgent=True)
    follow_pass(batch)
    alarms.confirmed(alarms.on_car(batch=batch, shot=3 * step))
    alarms.on_car(batch=batch, shot=3 * step + 1)
    depot.inspected(batch, depot.camera(), car=depot.car(), reason=Reason.BLURRED)
    at = 5 * step
    run = depot.batch(track=depot.track(), start_m=at, end_m=at + 5)
    alarms.on_track(run, "trough", at, ("missing", at + 0.1, at + 0.3), ("damaged", at + 2, at + 2.2))
    alarms.confirmed(run.alarms.earliest("start_m"))
    refresh_changed()
    return batch


def test_query_counts_do_not_grow_with_rows(viewer):
    def counts(batch):
        line = depot.track().line_id
        routes = [
            ("home:home",), ("api:home",), ("fleet:trains",), ("fleet:cars",), ("lines:lines",), ("api:train-list",),
            ("maps:car", depot.car().pk), ("api:car-map", depot.car().pk), ("maps:train", batch.train_id),
            ("maps:pass", batch.pk), ("signoff:signoff", batch.pk), ("api:batch-coverage", batch.pk),
            ("maps:line", line), ("api:line-map", line), ("api:search",),
        ]  # fmt: skip
        found = {}
        for name, *args in routes:
            with CaptureQueriesContext(connection) as queries:
                assert viewer.get(reverse(name, args=args), {"q": "0", "end": 25}).status_code == 200
            found[name] = len(queries)
        return found

    few = counts(grow(0))
    grow(1)
    assert counts(grow(2)) == few
