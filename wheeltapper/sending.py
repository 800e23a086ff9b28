"""Sends files to a depot's API. Every call may be repeated, so a dropped connection only costs a wait."""

import argparse
import hashlib
import json
import os
import sys
import time
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import requests

from inspection.errors import InputError
from inspection.labels.layout import name_order
from webapp.intake.names import Sort, clean_name, sort_of

PIECE = 16 * 2**20  # bytes in a request
GROUP = 32  # files in a request: one job for a worker
PATIENCE = 600  # seconds for which a depot that has answered before is tried again
TIMEOUT = (10, 900)  # seconds to connect, and for an answer; a large zip is unpacked meanwhile


class Refusal(InputError):
    """The depot answered, and will not take this."""


class Changed(InputError):
    """A file is not as it was when it was listed."""


@dataclass(frozen=True)
class File:
    name: str  # its path in the batch
    path: Path
    size: int
    modified: int

    @classmethod
    def at(cls, path: Path, root: Path) -> File:
        stat = path.stat()
        return cls(clean_name(path.relative_to(root).as_posix()), path, stat.st_size, stat.st_mtime_ns)

    @property
    def stamp(self) -> list[int]:
        return [self.size, self.modified]

    def read(self, offset: int = 0) -> bytes:
        """One piece."""
        with self.path.open("rb") as content:
            content.seek(offset)
            piece, stat = content.read(PIECE), os.fstat(content.fileno())
        if [stat.st_size, stat.st_mtime_ns] != self.stamp:
            raise Changed(f"{self.path} is still being written. Send it again when it is whole.")
        return piece


def files_in(path: Path) -> list[File]:
    """Named from `path` down, in natural order, without litter and documents."""

    def refuse(error: OSError) -> None:
        raise error

    path = Path(os.path.normpath(path.absolute()))
    paths = [path]
    if path.is_dir():
        paths = [Path(at, name) for at, _, names in os.walk(path, onerror=refuse, followlinks=True) for name in names]
    # The folder itself was asked for, whatever it is called.
    root = path if sort_of(path.name) == Sort.LITTER and path.is_dir() else path.parent
    useful = (each for each in paths if sort_of(each.relative_to(root).as_posix()) not in (Sort.LITTER, Sort.DOCUMENT))
    return [File.at(each, root) for each in sorted(useful, key=name_order) if each.is_file() or not each.exists()]


def fingerprint(value: Any) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()


class Depot:
    def __init__(self, url: str, token: str, on_sent: Callable[[int], object] = int) -> None:
        self.url, self.on_sent, self.answered = url.rstrip("/"), on_sent, False
        self.session = requests.Session()

        def sign(request: requests.PreparedRequest) -> requests.PreparedRequest:
            request.headers["Authorization"] = f"Bearer {token}"
            return request

        self.session.auth = sign  # a plain header would give way to a .netrc entry

    @classmethod
    def named_in(cls, args: argparse.Namespace) -> Depot:
        token = (
            args.token_file.read_text(encoding="utf-8-sig") if args.token_file else os.environ.get("WHEELTAPPER_TOKEN")
        )
        if not token or not (token := token.strip()).isascii() or not token.isprintable():
            raise InputError("Set WHEELTAPPER_TOKEN, or give --token-file. Tokens are issued on the Account page.")
        if not args.url.startswith(("http://", "https://")):
            raise InputError(f"{args.url} is not an address. Write it like https://depot.example.")
        return cls(args.url, token)

    def call(self, method: str, path: str, **options: Any) -> Any:
        pause, deadline = 0.5, time.monotonic() + PATIENCE
        while True:
            try:
                answer = self.session.request(
                    method, f"{self.url}/api/v1/{path}", timeout=TIMEOUT, allow_redirects=False, **options
                )
            except (requests.ConnectionError, requests.Timeout, requests.exceptions.ChunkedEncodingError) as error:
                why = f"{self.url} does not answer ({type(error).__name__})."
            else:
                self.answered = True
                if 200 <= answer.status_code < 300:
                    return answer.json()
                why = _explained(answer)
                if answer.status_code < 500 and answer.status_code not in (408, 429):
                    raise Refusal(why)
            if not self.answered or time.monotonic() > deadline:
                raise InputError(why)
            print(f"{why} Trying again.", file=sys.stderr)
            time.sleep(pause)
            pause = min(2 * pause, 15)

    def open(self, terms: Mapping[str, Any], key: str) -> int:
        return self.call("POST", "batches/", json={**terms, "key": key})["id"]

    def post(
        self, path: str, files: Iterable[File], listing: Sequence[str] | None = None, terms: Mapping[str, Any] = {}
    ) -> Any:
        """In one request, after the pieces of any file that is too large for it."""
        large, small = [], []
        for file in files:
            if file.size > PIECE:
                large.append(f"{self._transfer(file)}:{file.name}")
            else:
                small.append(("files", (file.name, file.read())))
        listed = [] if listing is None else [("listing", ("listing.txt", "\n".join(listing).encode()))]
        answer = self.call("POST", f"batches/{path}", data={**terms, "transfers": large}, files=small + listed)
        self.on_sent(sum(len(content) for _field, (_name, content) in small))
        return answer

    def complete(self, batch: int) -> Any:
        return self.call("POST", f"batches/{batch}/complete/")

    def _transfer(self, file: File) -> str:
        key = fingerprint([str(file.path), file.stamp])
        received = self.call("GET", f"transfers/{key}/")["received"]
        self.on_sent(received)
        while received < file.size:
            where = {"offset": received, "size": file.size}
            received = self.call("PUT", f"transfers/{key}/", params=where, data=file.read(received))["received"]
            self.on_sent(received - where["offset"])
        return key


def groups(files: Iterable[File]) -> Iterator[list[File]]:
    """As many as go in one request. A zip goes alone, so that a bad one holds up nothing else."""
    group: list[File] = []
    for file in files:
        alone = group and Sort.ARCHIVE in (sort_of(file.name), sort_of(group[-1].name))
        if alone or len(group) == GROUP or (group and sum(each.size for each in group) + file.size > PIECE):
            yield group
            group = []
        group.append(file)
    if group:
        yield group


def _explained(answer: requests.Response) -> str:
    if answer.is_redirect:
        return f"The depot is at {answer.headers['Location'].partition('/api/')[0]}. Give that as --url."
    try:
        said = answer.json()
        return said.get("detail") or " ".join(f"{key}: {' '.join(map(str, texts))}" for key, texts in said.items())
    except ValueError, AttributeError, TypeError:
        return f"The server answered {answer.status_code} {answer.reason}."
