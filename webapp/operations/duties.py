"""What the sweep does for operations."""

from datetime import timedelta

from django.core.management import call_command
from django.db.models.functions import Now

from webapp.jobs.models import Worker
from webapp.operations import retention
from webapp.operations.models import Pulse


def show_life() -> None:
    Pulse.objects.update_or_create(pk=1, defaults={"at": Now()})


def remove_expired_files() -> None:
    while retention.remove_some():
        pass


def forget_the_departed() -> None:
    Worker.objects.filter(seen_at__lt=Now() - timedelta(days=7)).delete()
    call_command("clearsessions")


DUTIES = {show_life: 10, remove_expired_files: 3600, forget_the_departed: 3600}
