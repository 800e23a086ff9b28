"""A new depot, and the people and camera hosts that talk to it."""

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from subprocess import DEVNULL, Popen
from typing import Any

import psutil
import requests

from benchmarks.depot.material import PER_CAR, Material
from tests.launched import COMMAND, Launched, wait_for

CAMERA = "bogie-side-left"


class Person:
    """Signed in through the form, with a session and CSRF token as a browser has."""

    def __init__(self, url: str, name: str, password: str) -> None:
        self.url, self.session = url, requests.Session()
        self.session.trust_env = False
        self.ask("GET", "/sign-in/")
        self.ask("POST", "/sign-in/", data={"username": name, "password": password})

    def ask(self, method: str, path: str, **options: Any) -> requests.Response:
        headers = {"X-CSRFToken": self.session.cookies.get("csrftoken", "")}
        answer = self.session.request(method, self.url + path, headers=headers, allow_redirects=False, **options)
        answer.raise_for_status()
        return answer

    def api(self, method: str, route: str, **options: Any) -> Any:
        return self.ask(method, f"/api/v1/{route}", **options).json()

    def post_batch(self, frames: Sequence[Path], **terms: Any) -> int:
        files = [("files", (frame.name, frame.read_bytes())) for frame in frames]
        return self.api("POST", "batches/", data={"camera": CAMERA, **terms}, files=files)["id"]

    def progress(self, batch: int) -> dict[str, Any]:
        return self.api("GET", f"batches/{batch}/")["progress"]

    def inspect(self, frames: Sequence[Path], **terms: Any) -> None:
        batch = self.post_batch(frames, **terms)
        wait_for(lambda: self.progress(batch)["finished"], 300)


def launched(scratch: Path, **settings: str) -> Launched:
    ours = ("DATABASE_URL", "REDIS_URL", "WHEELTAPPER_")
    environment = {name: value for name, value in os.environ.items() if not name.startswith(ours)}
    if backbones := os.environ.get("WHEELTAPPER_BACKBONES"):
        environment["WHEELTAPPER_BACKBONES"] = backbones
    return Launched({**environment, **settings, "WHEELTAPPER_HOME": str(scratch / "home")}, scratch / "up.log")


def supervisor_of(depot: Launched, material: Material) -> Person:
    """Once the depot's worker has the model loaded."""
    supervisor = Person(depot.url, "supervisor", depot.password)
    (camera,) = supervisor.api("GET", f"cameras/?name={CAMERA}")["results"]
    supervisor.api("PATCH", f"cameras/{camera['id']}/", json={"pictures_per_car": PER_CAR})
    model = {"file": (material.model.name, material.model.read_bytes())}
    supervisor.api("POST", "models/", data={"scenario": camera["scenario"]}, files=model)
    supervisor.inspect(material.spare[:4])
    return supervisor


@contextmanager
def uploading(supervisor: Person, material: Material) -> Iterator[Popen]:
    """`wheeltapper upload` of the pass, as a camera host runs it."""
    token = supervisor.api("POST", "tokens/", json={"name": "benchmark"})["secret"]
    options = ["--url", supervisor.url, "--camera", CAMERA, "--train", "T1", "--pattern", "{car}_{shot}"]
    environment = {**os.environ, "WHEELTAPPER_TOKEN": token}
    with Popen([*COMMAND, "upload", material.folder, *options], env=environment, stdout=DEVNULL) as sender:
        yield sender


def family(pid: int) -> list[psutil.Process]:
    return [psutil.Process(pid), *psutil.Process(pid).children(recursive=True)]


def cpu_seconds(pid: int) -> float:
    """Of the process and its children, living or ended."""
    return sum(sum(process.cpu_times()[:4]) for process in family(pid))
