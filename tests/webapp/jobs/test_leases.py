from datetime import timedelta

import pytest
from django.utils import timezone

from tests import depot
from webapp.captures.models import Capture
from webapp.inspections.scheduling import schedule
from webapp.jobs import leases
from webapp.jobs.models import Job


def queued(count=1, **batch):
    camera = depot.camera()
    depot.taught(camera)
    batch = depot.batch(**batch)
    for _ in range(count):
        depot.capture(batch, camera)
    schedule(batch.captures.all())
    return batch


def expire():
    Job.objects.update(lease_until=timezone.now() - timedelta(hours=1))
    leases.free_expired()


def test_captures_wait_visibly_for_a_model_and_are_queued_once():
    camera = depot.camera()
    capture = depot.capture(depot.batch(), camera)
    assert schedule(Capture.objects.all()) == 0
    capture.refresh_from_db()
    assert (capture.status, capture.reason) == ("waiting", "no_model")

    depot.taught(camera)
    assert [schedule(Capture.objects.all()) for _ in range(2)] == [1, 0]
    capture.refresh_from_db()
    assert (capture.reason, Job.objects.get().inspections) == ("", [capture.inspection_id])


def test_an_urgent_batch_goes_first_and_then_the_earliest_deadline():
    now = timezone.now()
    late, soon = queued(due_at=now + timedelta(hours=2)), queued(due_at=now)
    urgent = queued(due_at=now + timedelta(hours=3), urgent=True)
    assert [leases.claim("inspect", "w").batch for _ in range(3)] == [urgent, soon, late]
    assert leases.claim("inspect", "w") is None


def test_a_worker_that_lost_its_lease_cannot_write():
    queued()
    frozen = leases.claim("inspect", "frozen")
    expire()
    second = leases.claim("inspect", "second")
    assert not leases.renew(frozen)
    with pytest.raises(leases.LeaseLost), leases.finishing(frozen):
        pass
    with leases.finishing(second):
        pass
    assert Job.objects.get().state == "done"


def test_a_chunk_that_kills_its_worker_is_split():
    queued(3)
    leases.claim("inspect", "w")
    expire()
    assert [len(job.inspections) for job in leases.claimable("inspect")] == [1, 1, 1]


def test_a_capture_that_keeps_failing_ends_not_inspected():
    batch = queued()
    for _ in range(leases.MOST_ATTEMPTS):
        leases.claim("inspect", "w")
        expire()
    assert list(batch.captures.values_list("status", "reason")) == [("not_inspected", "failed")]


def test_an_outage_uses_up_no_attempt():
    queued()
    leases.put_back(leases.claim("inspect", "w"), "The disk is full")
    assert Job.objects.values_list("state", "attempts").get() == ("waiting", 0)
