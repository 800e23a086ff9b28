"""What the sweep does for the queue."""

import threading

from django.db import Error

from webapp.captures.models import Capture
from webapp.inspections.scheduling import schedule
from webapp.jobs.leases import claimable, free_expired, renew_all
from webapp.jobs.models import Queue
from webapp.jobs.wakeups import MOST_WAITING, wake

_database_was_away = threading.Event()


def _free_abandoned_jobs() -> None:
    """No worker can renew its lease while the database is away, so afterwards each is given time to."""
    try:
        if _database_was_away.is_set():
            renew_all()
            _database_was_away.clear()
        free_expired()
    except Error:
        _database_was_away.set()
        raise


def keep_jobs_moving() -> None:
    _free_abandoned_jobs()
    schedule(Capture.objects.all())
    for queue in Queue:
        if jobs := claimable(queue)[:MOST_WAITING].count():
            wake(queue, jobs)


DUTIES = {keep_jobs_moving: 2}
