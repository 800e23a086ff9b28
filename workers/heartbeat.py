"""Keeps a job's lease alive for as long as the job makes progress."""

import logging
import os
import threading
import time
from typing import Self

from django.conf import settings
from django.db import Error, connection

from webapp.jobs.leases import LeaseLost, renew
from webapp.jobs.models import Job

log = logging.getLogger(__name__)

STALL_SECONDS = 300


class Heartbeat:
    def __init__(self, job: Job) -> None:
        self._job = job
        self._progressed = time.monotonic()
        self._lost = False
        self._stop = threading.Event()

    def __enter__(self) -> Self:
        threading.Thread(target=self._renew, daemon=True).start()
        return self

    def __exit__(self, *_: object) -> None:
        self._stop.set()

    def beat(self) -> None:
        """Call after each piece of work. Raises LeaseLost once the job is no longer this worker's."""
        self._progressed = time.monotonic()
        if self._lost:
            raise LeaseLost

    def _renew(self) -> None:
        while not self._stop.wait(settings.LEASE.total_seconds() / 4):
            if time.monotonic() - self._progressed > STALL_SECONDS:
                # Hung native code cannot be interrupted. Celery replaces the process; the sweep frees the job.
                log.error("Job %s made no progress for %s s; ending its process", self._job.pk, STALL_SECONDS)
                os._exit(1)
            try:
                self._lost = not renew(self._job)
            except Error:
                connection.close()
        connection.close()
