"""A backup is a folder: one database dump for each run, and the stored files, which all the dumps share."""

import os
import shutil
import subprocess
from datetime import UTC, datetime
from pathlib import Path

from django.core.files.storage import Storage, default_storage
from django.db import connection
from tqdm import tqdm

from inspection.errors import InputError
from webapp.operations import stocktake
from webapp.operations.stocktake import Fault
from webapp.storage import DurableStorage
from wheeltapper import home, servers

DUMPS = "database-*.dump"


def back_up(folder: Path) -> tuple[Path, list[Fault]]:
    """Safe while the depot runs. Returns the new dump, and the files that could not be saved."""
    if folder.resolve() == Path(os.environ["WHEELTAPPER_HOME"]):
        raise InputError(f"{folder} is the depot's own folder. Choose one on another disk.")
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    (folder / "files").mkdir(mode=0o700, exist_ok=True)
    saved = DurableStorage(folder / "files")
    dump = folder / f"database-{datetime.now(UTC):%Y%m%d-%H%M%S-%f}.dump"
    unfinished = dump.with_suffix(".part")
    try:
        # The dump comes first: a file is stored before its row, so every file that the dump names is there to copy.
        unfinished.touch(mode=0o600)
        with unfinished.open("wb") as out:
            _postgres("pg_dump", ["--format=custom"], stdout=out.fileno())
            os.fsync(out.fileno())
        needed = set(stocktake.needed_files())
        faults = _copy(default_storage, saved)
        unfinished.rename(dump)
    finally:
        unfinished.unlink(missing_ok=True)
    absent = needed.difference(stocktake.stored_files(saved), (fault.name for fault in faults))
    return dump, [*faults, *(Fault(name, "missing") for name in stocktake.needed_files() if name in absent)]


def restore(dump: Path) -> list[Fault]:
    """Into an empty depot only. The database arrives last and in one transaction, so a failed try can be repeated."""
    if connection.introspection.table_names():
        raise InputError(
            "This depot already has a database, and a restore never overwrites one. "
            "Set WHEELTAPPER_HOME to a new folder, or DATABASE_URL to an empty database."
        )
    _copy(DurableStorage(dump.parent / "files"), default_storage)
    with dump.open("rb") as source:
        _postgres("pg_restore", ["--single-transaction", "--no-owner", "--no-privileges"], stdin=source.fileno())
    home.migrate()
    return stocktake.missing(default_storage)


def find_dump(path: Path) -> Path:
    """The dump that `path` names, or the newest in that folder."""
    dumps = [path] if path.is_file() else list(path.glob(DUMPS))
    if not dumps or not (max(dumps).parent / "files").is_dir():
        raise InputError(f"{path} is not a backup, which has a {DUMPS} beside a folder named files.")
    return max(dumps)


def _copy(source: Storage, target: Storage) -> list[Fault]:
    """Copies what the target lacks. A damaged file is reported and left behind."""
    faults = []
    new = sorted(set(stocktake.stored_files(source)).difference(stocktake.stored_files(target)))
    for name in tqdm(new, desc="Copying", unit="file", disable=None):
        if fault := next(stocktake.damaged(source, [name]), None):
            faults.append(fault)
        elif source.exists(name):
            with source.open(name) as content:
                target.save(name, content)
    return faults


def _postgres(program: str, options: list[str], stdin: int = subprocess.DEVNULL, stdout: int | None = None) -> None:
    major = str(connection.get_database_version()[0])
    try:
        path = shutil.which(program, path=servers.postgres_programs(major))
    except InputError:
        path = shutil.which(program)
    if path is None:
        raise InputError(f"{program} is missing. Install PostgreSQL {major}'s client programs.")
    # Django builds psql's arguments so that the password stays out of the process list.
    (_psql, *server, name), secrets = connection.client.settings_to_cmd_args_env(connection.settings_dict, [])
    command = [path, *options, *server, "--no-password", "--dbname", name]
    environment = {**os.environ, **(secrets or {})}
    done = subprocess.run(command, stdin=stdin, stdout=stdout, stderr=subprocess.PIPE, text=True, env=environment)
    if done.returncode:
        raise InputError(f"{program} failed: {done.stderr.strip()}")
