"""Whether each part of the depot is working."""

import shutil
from dataclasses import dataclass
from datetime import timedelta
from pathlib import Path

import redis
from django.conf import settings
from django.core.files.storage import FileSystemStorage, default_storage
from django.db import Error, connection
from django.db.models import QuerySet
from django.db.models.functions import Now
from django.utils.translation import gettext_lazy as _
from django_stubs_ext import StrOrPromise

from webapp.jobs.models import Queue, Worker
from webapp.operations.models import Pulse
from webapp.storage import OUTAGES

QUIET_AFTER = timedelta(seconds=45)
LEAST_FREE_BYTES = 2**30


@dataclass(frozen=True)
class Part:
    name: str
    title: StrOrPromise
    working: bool
    if_not: StrOrPromise


def database_answers() -> bool:
    try:
        with connection.cursor() as cursor:
            cursor.execute("SELECT 1")
    except Error:
        return False
    return True


def broker_answers() -> bool:
    url = settings.REDIS_URL.replace("redis+socket:", "unix:")
    try:
        with redis.Redis.from_url(url, socket_timeout=1, socket_connect_timeout=1) as client:
            return bool(client.ping())
    except redis.RedisError, ValueError:
        return False


def free_bytes() -> int | None:
    """None for object storage, which does not tell."""
    if not isinstance(default_storage, FileSystemStorage):
        return None
    folder = Path(default_storage.location)
    return shutil.disk_usage(next(path for path in (folder, *folder.parents) if path.exists())).free


def storage_has_room() -> bool:
    try:
        if (free := free_bytes()) is not None:
            return free >= LEAST_FREE_BYTES
        default_storage.listdir("models")
    except OUTAGES:
        return False
    return True


def live_workers() -> QuerySet[Worker]:
    return Worker.objects.filter(seen_at__gt=Now() - QUIET_AFTER)


def parts() -> list[Part]:
    database = database_answers()
    served = {queue for worker in live_workers() for queue in worker.queues} if database else set()
    sweeping = database and Pulse.objects.filter(at__gt=Now() - QUIET_AFTER).exists()
    return [
        Part("database", _("Database"), database, _("Nothing works until PostgreSQL is back.")),
        Part("broker", _("Broker"), broker_answers(), _("Uploads are kept, and wait until Redis is back.")),
        Part("storage", _("Storage"), storage_has_room(), _("It is unreachable, or has less than 1 GB free.")),
        Part("inspect", _("Inspection worker"), Queue.INSPECT in served, _("Captures wait until one is started.")),
        Part("teach", _("Teaching worker"), Queue.TEACH in served, _("Teaching waits until one is started.")),
        Part("sweep", _("Sweep"), sweeping, _("Interrupted jobs and notifications wait until it is started.")),
    ]
