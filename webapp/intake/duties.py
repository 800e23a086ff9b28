"""What the sweep does for uploads."""

import shutil
import time
from contextlib import suppress

from webapp.intake.deliveries import incoming

ABANDONED_AFTER = 2 * 24 * 3600  # seconds


def clear_abandoned() -> None:
    """Nothing here was ever acknowledged as a capture."""
    for path in incoming().iterdir():
        with suppress(FileNotFoundError):
            if time.time() - path.stat().st_mtime > ABANDONED_AFTER:
                shutil.rmtree(path) if path.is_dir() else path.unlink()


DUTIES = {clear_abandoned: 3600}
