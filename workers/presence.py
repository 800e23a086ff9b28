"""Lets the home page tell a quiet worker from an idle one."""

import threading
import time

from django.db import Error, connection
from django.db.models.functions import Now

from webapp.jobs.models import Worker

EVERY_SECONDS = 15


def keep_announcing(name: str, queues: list[str]) -> None:
    def announce() -> None:
        while True:
            try:
                Worker.objects.update_or_create(name=name, defaults={"queues": queues, "seen_at": Now()})
            except Error:
                connection.close()
            time.sleep(EVERY_SECONDS)

    threading.Thread(target=announce, daemon=True).start()
