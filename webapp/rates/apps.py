from typing import Any

from django.apps import AppConfig
from django.db.models.signals import post_migrate


def _after_migrating(**_: Any) -> None:
    from webapp.rates.changes import watch

    watch()


class RatesConfig(AppConfig):
    name = "webapp.rates"

    def ready(self) -> None:
        post_migrate.connect(_after_migrating, sender=self)
