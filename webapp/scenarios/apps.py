from typing import Any

from django.apps import AppConfig
from django.db.models.signals import post_migrate


def _after_migrating(**_: Any) -> None:
    from webapp.scenarios.standard import add_standard_scenarios

    add_standard_scenarios()


class ScenariosConfig(AppConfig):
    name = "webapp.scenarios"

    def ready(self) -> None:
        post_migrate.connect(_after_migrating, sender=self)
