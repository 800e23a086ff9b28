"""Claims jobs one after another, and decides what each way of failing means."""

import logging
import time
from collections.abc import Callable

import psycopg2
from django.db import Error, InterfaceError, OperationalError, connection

from inspection.errors import InputError
from webapp import storage
from webapp.jobs import leases
from webapp.jobs.models import Job, Queue
from workers.heartbeat import Heartbeat
from workers.inspecting import inspect_job
from workers.teaching import teach_job
from workers.warming import load_one_ahead

log = logging.getLogger(__name__)

HANDLERS: dict[str, Callable[[Job, Heartbeat], None]] = {Queue.INSPECT: inspect_job, Queue.TEACH: teach_job}


def work_through(queue: str, worker: str) -> None:
    while True:
        if job := _patiently(lambda: leases.claim(queue, worker)):
            _attempt(job)
        elif queue != Queue.INSPECT or not load_one_ahead():
            return


def _attempt(job: Job) -> None:
    try:
        with Heartbeat(job) as heartbeat:
            HANDLERS[job.queue](job, heartbeat)
    except leases.LeaseLost:
        log.warning("Job %s is no longer this worker's", job.pk)
    except Exception as error:
        message = str(error) if isinstance(error, InputError) else f"{type(error).__name__}: {error}"
        if isinstance(error, storage.OUTAGES) or _database_is_away(error):
            log.warning("Job %s waits out an outage: %s", job.pk, message)
            _patiently(lambda: leases.put_back(job, message))
        else:
            log.exception("Job %s failed", job.pk)
            hopeless = isinstance(error, InputError)
            _patiently(lambda: leases.fail(job, message, final=hopeless))


def _database_is_away(error: Exception) -> bool:
    # When the server vanishes in mid-query, psycopg2 raises its base class and nothing more specific.
    return isinstance(error, OperationalError | InterfaceError) or type(error.__cause__) is psycopg2.DatabaseError


def _patiently(write: Callable[[], Job | None]) -> Job | None:
    while True:
        try:
            return write()
        except Error as error:
            if not _database_is_away(error):
                raise
            log.warning("Waiting for the database: %s", error)
            connection.close()
            time.sleep(1)
