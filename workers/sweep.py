"""The periodic sweep: `python -m workers.sweep`. It needs no broker, and a second one does no harm.

An app lists its chores in `duties.DUTIES`, as function -> seconds between calls. Each has its own thread, so a slow
mail server never holds up inspection.
"""

import logging
import os
import signal
import threading
import time
from collections.abc import Callable
from importlib import import_module
from importlib.util import find_spec

import django
from django.conf import settings
from django.db import close_old_connections

log = logging.getLogger(__name__)


def _repeat(duty: Callable[[], object], seconds: float) -> None:
    while True:
        try:
            close_old_connections()
            duty()
        except Exception:
            log.exception("%s failed, and will be tried again", duty.__name__)
        time.sleep(seconds)


def main() -> None:
    os.environ.setdefault("DJANGO_SETTINGS_MODULE", "webapp.settings")
    django.setup()
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    modules = [import_module(name) for app in settings.DEPOT_APPS if find_spec(name := f"{app}.duties")]
    for module in modules:
        for duty, seconds in module.DUTIES.items():
            threading.Thread(target=_repeat, args=(duty, seconds), daemon=True).start()
    signal.pause()


if __name__ == "__main__":
    main()
