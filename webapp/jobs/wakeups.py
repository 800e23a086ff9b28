"""Messages that tell a worker to look at the job table. Losing or repeating one does no harm."""

import logging
from functools import cache, partial

from celery import Celery
from django.conf import settings
from django.db import transaction
from kombu.exceptions import KombuError
from redis import RedisError

log = logging.getLogger(__name__)

TASK = "wheeltapper.work"
MOST_WAITING = 32  # a woken worker goes on until the queue is empty, so more messages than workers achieve nothing


@cache
def _sender(broker: str) -> Celery:
    app = Celery(broker=broker, set_as_current=False)
    app.conf.broker_transport_options = {"socket_timeout": 1, "socket_connect_timeout": 1, "max_retries": 0}
    return app


def wake(queue: str, jobs: int) -> None:
    """A broker that is down is only logged: the sweep wakes the workers when it is back."""
    app = _sender(settings.REDIS_URL)
    try:
        with app.connection_for_write() as connection:
            waiting = connection.default_channel.queue_declare(queue).message_count
            for _ in range(min(jobs, MOST_WAITING) - waiting):
                app.send_task(TASK, [str(queue)], queue=str(queue), connection=connection, retry=False)
    except (KombuError, RedisError, OSError) as error:
        log.warning("Could not wake the %s workers: %s", queue, error)


def wake_on_commit(queue: str, jobs: int = 1) -> None:
    transaction.on_commit(partial(wake, queue, jobs))
