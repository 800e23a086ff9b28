"""What the sweep does for the queue."""

from webapp.captures.models import Capture
from webapp.inspections.scheduling import schedule
from webapp.jobs.leases import claimable, free_expired
from webapp.jobs.models import Queue
from webapp.jobs.wakeups import MOST_WAITING, wake


def keep_jobs_moving() -> None:
    free_expired()
    schedule(Capture.objects.all())
    for queue in Queue:
        if jobs := claimable(queue)[:MOST_WAITING].count():
            wake(queue, jobs)


DUTIES = {keep_jobs_moving: 2}
