import socket
from typing import Any

from django.core.management import BaseCommand, CommandError

from webapp.operations.health import live_workers


class Command(BaseCommand):
    help = "Fails unless a worker on this host has lately shown a sign of life. For a container's health check."
    requires_system_checks = ()

    def handle(self, *args: Any, **options: Any) -> None:
        if not live_workers().filter(name__endswith=f"@{socket.gethostname()}").exists():
            raise CommandError("No worker on this host has reported lately.")
