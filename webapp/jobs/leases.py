"""A job's life: claimed under a lease, then finished, put back or given up. The token fences every write."""

from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta

from django.conf import settings
from django.db import connection, transaction
from django.db.models import F, QuerySet
from django.db.models.functions import Now

from webapp.inspections.results import store_failure
from webapp.jobs.models import Job, Queue

MOST_ATTEMPTS = 3
OUTAGE_PAUSE = timedelta(seconds=3)


class LeaseLost(Exception):
    """The job was cancelled, or freed for another worker. Whatever was computed must be dropped."""


def _held(job: Job) -> QuerySet[Job]:
    return Job.objects.filter(pk=job.pk, token=job.token, state=Job.State.RUNNING)


def _unlock_if_frozen() -> None:
    """A worker that freezes or loses power inside this transaction would otherwise lock its batch for hours."""
    with connection.cursor() as cursor:
        limit = f"{2 * settings.LEASE.total_seconds()}s"
        cursor.execute("SELECT set_config('idle_in_transaction_session_timeout', %s, true)", [limit])


def claimable(queue: str) -> QuerySet[Job]:
    return Job.objects.filter(queue=queue, state=Job.State.WAITING, not_before__lte=Now())


@transaction.atomic
def claim(queue: str, worker: str) -> Job | None:
    """The most urgent waiting job, now leased to this worker."""
    _unlock_if_frozen()
    waiting = claimable(queue).order_by(*Job.URGENT_FIRST)
    job = waiting.select_for_update(skip_locked=True, of=["self"]).first()
    if job:
        job.state, job.worker, job.token, job.attempts = Job.State.RUNNING, worker, job.token + 1, job.attempts + 1
        job.lease_until = Now() + settings.LEASE
        job.save(update_fields=["state", "worker", "token", "attempts", "lease_until"])
    return job


def renew(job: Job) -> bool:
    return bool(_held(job).update(lease_until=Now() + settings.LEASE))


def renew_all() -> None:
    Job.objects.filter(state=Job.State.RUNNING).update(lease_until=Now() + settings.LEASE)


@contextmanager
def finishing(job: Job) -> Iterator[None]:
    """Whatever is written inside is committed together with "done", or not at all."""
    with transaction.atomic():
        if job.queue == Queue.INSPECT:  # teaching stores its model file in here, which may rightly take long
            _unlock_if_frozen()
        if not _held(job).update(state=Job.State.DONE, finished_at=Now(), error=""):
            raise LeaseLost
        yield


@transaction.atomic
def put_back(job: Job, error: str) -> None:
    """An outage stopped the job. That costs it no attempt, even if the sweep has freed it meanwhile."""
    Job.objects.filter(pk=job.pk, attempts__gt=0).update(attempts=F("attempts") - 1)
    _held(job).update(state=Job.State.WAITING, not_before=Now() + OUTAGE_PAUSE, error=error)


@transaction.atomic
def fail(job: Job, error: str, *, final: bool = False) -> None:
    """The attempt failed. A chunk is split, so that one bad capture cannot take its neighbours with it."""
    _unlock_if_frozen()
    if not _held(job).select_for_update().exists():
        return
    if len(job.inspections) > 1:
        Job.objects.bulk_create(Job(batch_id=job.batch_id, inspections=[one]) for one in job.inspections)
        _held(job).update(state=Job.State.CANCELLED, finished_at=Now(), error=error)
    elif job.attempts < MOST_ATTEMPTS and not final:
        _held(job).update(state=Job.State.WAITING, error=error)
    else:
        _held(job).update(state=Job.State.FAILED, finished_at=Now(), error=error)
        if job.queue == Queue.INSPECT:
            store_failure(job)


def free_expired() -> None:
    expired = Job.objects.filter(state=Job.State.RUNNING, lease_until__lt=Now())
    for pk in list(expired.values_list("pk", flat=True)):
        with transaction.atomic():
            if job := expired.filter(pk=pk).select_for_update(skip_locked=True).first():
                fail(job, f"The worker {job.worker} stopped answering.")
