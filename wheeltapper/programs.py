"""Finds the programs that are not Python packages. `python -m wheeltapper.programs NAME...` installs missing ones."""

import os
import shutil
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

from inspection.errors import InputError

CONDA_PREFIX = Path(sys.prefix, "programs")


@dataclass(frozen=True)
class Program:
    title: str
    executables: tuple[str, ...]
    system_packages: dict[str, str]
    conda_package: str | None


PROGRAMS = {
    "postgres": Program(
        "PostgreSQL",
        ("initdb",),
        {"apt-get": "postgresql", "dnf": "postgresql-server", "brew": "postgresql@17"},
        "postgresql",
    ),
    "redis": Program(
        "Redis or Valkey",
        ("valkey-server", "redis-server"),
        {"apt-get": "redis-server", "dnf": "valkey", "brew": "valkey"},
        "valkey-server",
    ),
    "chromium": Program(
        "Chromium",
        ("chromium", "chromium-browser", "google-chrome"),
        {"apt-get": "chromium", "dnf": "chromium"},
        None,
    ),
    "poppler": Program("Poppler", ("pdftotext",), {"apt-get": "poppler-utils", "dnf": "poppler-utils"}, None),
}


def postgres_folders() -> list[Path]:
    """Where packagers put PostgreSQL's server programs, which are seldom on the PATH. Newest first."""
    patterns = ("usr/lib/postgresql/*/bin", "usr/pgsql-*/bin", "opt/homebrew/opt/postgresql@*/bin")
    return sorted((folder for pattern in patterns for folder in Path("/").glob(pattern)), reverse=True)


def candidates(name: str) -> list[Path]:
    folders = [CONDA_PREFIX / "bin", *postgres_folders(), *map(Path, os.get_exec_path())]
    found = (shutil.which(executable, path=folder) for folder in folders for executable in PROGRAMS[name].executables)
    return [Path(path) for path in found if path]


def find(name: str) -> Path:
    if found := candidates(name):
        return found[0]
    program = PROGRAMS[name]
    raise InputError(
        f"{program.title} is not installed. Install it (on Debian or Ubuntu: "
        f"sudo apt-get install {program.system_packages['apt-get']}) and try again."
    )


def installation(program: Program) -> list[list[str]]:
    """The commands that install a program here: none, if there is no way."""
    root = os.geteuid() == 0
    manager = next(filter(shutil.which, program.system_packages), None)
    conda = next(filter(shutil.which, ("micromamba", "mamba", "conda")), None)
    if conda and program.conda_package and not (root and manager):
        verb = "install" if CONDA_PREFIX.exists() else "create"
        channel = ["--override-channels", "--channel", "conda-forge"]
        return [[conda, verb, "--yes", "--quiet", "--prefix", str(CONDA_PREFIX), *channel, program.conda_package]]
    if manager == "brew":
        return [[manager, "install", program.system_packages[manager]]]
    if manager and (root or shutil.which("sudo")):
        run = [*([] if root else ["sudo"]), "env", "DEBIAN_FRONTEND=noninteractive", manager, "-q", "-y"]
        install = [*run, "install", program.system_packages[manager]]
        return [[*run, "update"], [*install, "--no-install-recommends"]] if manager == "apt-get" else [install]
    return []


def provide(name: str) -> None:
    if not candidates(name):
        for command in installation(PROGRAMS[name]):
            print(f"{PROGRAMS[name].title} is missing. Running: {' '.join(command)}", file=sys.stderr, flush=True)
            subprocess.run(command, stdout=sys.stderr, check=False)
    find(name)


if __name__ == "__main__":
    try:
        for wanted in sys.argv[1:]:
            provide(wanted)
    except InputError as error:
        sys.exit(str(error))
