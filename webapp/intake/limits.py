"""How much may be sent. docs/batches.md states these, with the limits on pixels, videos and tables."""

import errno
import shutil
from pathlib import Path

from django.utils.translation import gettext as _

from inspection.errors import InputError
from webapp.intake import names

GB = 2**30
FILE_BYTES = 64 * GB  # of a picture, a video or a zip
FILES = 100_000  # in a batch, and in a zip
CARS = 500  # in a consist
ARCHIVE_UNPACKED_BYTES = 256 * GB
ARCHIVE_RATIO = 200  # unpacked to packed, above the first GB
ARCHIVE_INDEX_BYTES = 24 * 2**20
LISTING_BYTES = 24 * 2**20
SPARE_BYTES = GB // 4  # uploads leave the database this much room


def check_file(name: str, size: int) -> None:
    if len(name) > names.LONGEST:
        raise InputError(
            _("The path %(name)s… is over %(most)d characters.") % {"name": name[:60], "most": names.LONGEST}
        )
    if size > FILE_BYTES:
        raise InputError(_("%(name)s is larger than %(most)d GB.") % {"name": name, "most": FILE_BYTES // GB})


def check_count(files: int) -> None:
    if files > FILES:
        raise InputError(_("A batch may hold at most %d files. Split it.") % FILES)


def check_room(size: int, folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    if size + SPARE_BYTES > shutil.disk_usage(folder).free:
        raise OSError(errno.ENOSPC, "No space left for the upload")
