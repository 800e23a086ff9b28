from typing import Any

from django.apps import AppConfig
from django.db.models.signals import post_migrate


def _after_migrating(**_: Any) -> None:
    from webapp.signoff.tallies import watch_captures

    watch_captures()


class SignoffConfig(AppConfig):
    name = "webapp.signoff"

    def ready(self) -> None:
        post_migrate.connect(_after_migrating, sender=self)
