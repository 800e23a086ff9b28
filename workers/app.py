"""The Celery app. Start a worker with `celery -A workers.app worker -Q inspect` (or `-Q teach`)."""

import os
from contextlib import closing, suppress
from typing import Any

from celery import Celery, Task
from celery.signals import celeryd_init, worker_ready

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "webapp.settings")

from django.conf import settings
from django.db import Error, connection

from inspection.devices import thread_limits
from webapp.jobs.wakeups import TASK, wake

app = Celery("wheeltapper", broker=settings.REDIS_URL)
app.conf.update(
    task_ignore_result=True,
    # A worker takes a message only when it is free. Counting prefetched ones instead loses a place for good
    # whenever Redis dies before an acknowledgement, and the worker then never hears of another job.
    worker_disable_prefetch=True,
    worker_prefetch_multiplier=0,
    worker_pool_start_method="spawn",  # CUDA cannot cross a fork
    worker_proc_alive_timeout=60,
    worker_enable_remote_control=False,
    broker_connection_retry_on_startup=True,
    broker_connection_max_retries=None,
)


@app.task(name=TASK, bind=True)
def work(task: Task, queue: str) -> None:
    # Imported here so that only the pool's processes load torch.
    from workers.working import work_through

    work_through(queue, task.request.hostname)


@celeryd_init.connect
def _share_the_cores(options: dict[str, Any], **_: Any) -> None:
    os.environ.update(thread_limits(options["concurrency"] or os.cpu_count() or 1))


@worker_ready.connect
def _announce(sender: Any, **_: Any) -> None:
    from workers.presence import keep_announcing

    keep_announcing(sender.hostname, list(app.amqp.queues.consume_from))


@worker_ready.connect
def _warm_up(sender: Any, **_: Any) -> None:
    """With no job to do, a wake-up loads torch and the active models into the process that takes it."""
    from webapp.jobs.models import Queue
    from webapp.scenarios.models import Scenario

    with suppress(Error), closing(connection):
        if Queue.INSPECT in app.amqp.queues.consume_from and Scenario.objects.exclude(active_model=None).exists():
            wake(Queue.INSPECT, sender.controller.concurrency)
