"""What the maps', queues' and rates' own tests of this leave out."""

from django.db import connection
from django.test.utils import CaptureQueriesContext

from tests import depot, reviewed
from webapp.rates.counting import catch_up
from webapp.rates.models import Audit
from webapp.signoff.tallies import refresh_changed


def test_a_verdict_the_desk_audits_and_the_preview_take_no_more_queries_for_more_rows(supervisor):
    camera = depot.camera()
    version = depot.taught(camera)
    reviewed.audit_everything(camera)

    def counts(batches):
        for _ in range(batches):
            real, false, waiting, *_unalarmed = reviewed.inspected(camera, 0.6, 0.7, 0.8, 0.2, 0.3)
            reviewed.confirm(real)
            reviewed.dismiss(false)
        alarm = waiting.alarms.get().pk
        catch_up()
        refresh_changed()
        Audit.objects.update(turn=0)  # the order is random, and going round its end takes one more query
        requests = [
            ("/audit/", None), ("/api/v1/audits/", None), ("/api/v1/inspections/", None), ("/api/v1/cars/", None),
            ("/api/v1/rates/", None), (f"/api/v1/scenarios/{camera.scenario_id}/rates/", None),
            (f"/models/{version.pk}/threshold/preview/?value=0.75", None), ("/search/?q=batch", None),
            ("/api/v1/alarms/next/", {}), (f"/alarms/{alarm}/card", None),
            (f"/api/v1/alarms/{alarm}/verdict/", {"decision": "confirmed"}),
        ]  # fmt: skip
        found = []
        for address, data in requests:
            with CaptureQueriesContext(connection) as queries:
                response = supervisor.get(address) if data is None else supervisor.post(address, data)
            assert response.status_code < 400, address
            found.append(len(queries))
        return found

    assert counts(2) == counts(4)
