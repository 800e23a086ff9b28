"""Follows a folder that cameras write to. Files go as they settle, so inspection starts while the train passes."""

import json
import math
import os
import socket
import sys
from collections.abc import Mapping
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

from inspection.errors import InputError
from webapp.intake.names import Sort, sort_of
from wheeltapper.sending import Changed, Depot, File, Refusal, files_in, fingerprint, groups
from wheeltapper.wholeness import looks_whole, open_for_writing

BROKEN_AFTER = 600  # seconds after which a file that never became whole is sent, to show as not inspected
RECHECK = 30  # seconds between looks at a complete batch's folder, or tries of one that failed
LOOSE = "."  # the pictures and videos that lie in the watched folder itself


@dataclass
class Note:
    """What was sent from one folder or zip. It is written after the depot has acknowledged, never before."""

    batch: int | None = None
    complete: bool = False
    sent: dict[str, list[int]] = field(default_factory=dict)  # each file's size and time
    broken: list[str] = field(default_factory=list)  # sent although they were not whole


@dataclass
class Source:
    note: Note
    seen: dict[str, tuple[list[int], float]] = field(default_factory=dict)  # each unsent file's stamp, and since when
    changed_at: float = math.inf
    rests_until: float = -math.inf


class Watcher:
    def __init__(
        self, depot: Depot, folder: Path, state: Path, terms: Mapping[str, Any], settle: float, quiet: float
    ) -> None:
        self.depot, self.folder, self.terms, self.settle, self.quiet = depot, folder.resolve(), terms, settle, quiet
        self.state = state / f"watch-{fingerprint([depot.url, str(self.folder)])[:16]}"
        self.state.mkdir(parents=True, exist_ok=True)
        self.sources: dict[str, Source] = {}

    def check_terms(self) -> None:
        """A wrong token or option stops it now, not at the first train. A depot that is down does not."""
        try:
            self.depot.post("preview/", [], [], self.terms)
        except Refusal:
            raise
        except InputError as error:
            print(error, file=sys.stderr)

    def look(self, now: float) -> None:
        try:
            entries = sorted(entry for entry in self.folder.iterdir() if sort_of(entry.name) != Sort.LITTER)
        except OSError as error:
            print(error, file=sys.stderr)
            return
        own = {entry.name: [entry] for entry in entries if entry.is_dir() or sort_of(entry.name) == Sort.ARCHIVE}
        own[LOOSE] = [entry for entry in entries if entry.name not in own]
        for name in [*own, *(self.sources.keys() - own.keys())]:
            source = self.sources.get(name) or self.sources.setdefault(name, Source(self._recall(name)))
            if now < source.rests_until:
                continue
            try:
                self._follow(name, source, [file for path in own.get(name, ()) for file in files_in(path)], now)
            except Changed, FileNotFoundError:
                continue  # the next look sees it as it then is
            except (InputError, OSError) as error:
                print(f"{name}: {error} It will be tried again.", file=sys.stderr)
                source.rests_until = now + RECHECK
            if name not in own and (source.note.complete or not source.note.batch):
                del self.sources[name]

    def _follow(self, name: str, source: Source, files: list[File], now: float) -> None:
        note = source.note
        unsent = [file for file in files if note.sent.get(file.name) != file.stamp]
        before, source.seen = source.seen, {}
        for file in unsent:
            stamp, since = before.get(file.name, (None, now))
            source.seen[file.name] = file.stamp, since if stamp == file.stamp else now
        source.changed_at = now if unsent else min(source.changed_at, now)

        ready, broken = [], set()
        for file in unsent:
            still = now - source.seen[file.name][1]
            if still < self.settle or open_for_writing(file.path):
                continue
            if not looks_whole(file.path):
                if still < BROKEN_AFTER:
                    continue
                broken.add(file.name)
            ready.append(file)
        if ready:
            self._send(name, note, files, ready, broken)
        elif not unsent and note.batch and not note.complete and now - source.changed_at >= self.quiet:
            problems = self.depot.complete(note.batch)["problems"]
            note.complete = True
            self._remember(name, note)
            print(f"{name}: complete. {self.depot.url}/batches/{note.batch}/", *problems, sep="\n  ", flush=True)
        elif not unsent and note.complete and name != LOOSE:
            source.rests_until = now + RECHECK

    def _send(self, name: str, note: Note, files: list[File], ready: list[File], broken: set[str]) -> None:
        if note.batch is None or (note.complete and self._starts_afresh(name, note, files)):
            if all(sort_of(file.name) == Sort.SHEET for file in ready):
                return  # a table alone makes no batch
            unsent = [file for file in files if note.sent.get(file.name) != file.stamp]
            first = min(unsent, key=lambda file: (file.modified, file.name))
            key = fingerprint([socket.gethostname(), str(first.path), first.stamp, self.terms])
            note.batch = self.depot.open(
                {**({} if name == LOOSE else {"name": first.name.split("/")[0][:200]}), **self.terms}, key
            )
            note.sent = {file.name: file.stamp for file in set(files) - set(unsent)}
            note.broken = []
        note.complete = False
        self._remember(name, note)
        # Manifests first, so that pictures are placed as they arrive.
        order = [Sort.SHEET, Sort.MEDIA, Sort.ARCHIVE]
        refusal = None
        try:
            for group in groups(sorted(ready, key=lambda file: order.index(sort_of(file.name)))):
                try:
                    self.depot.post(f"{note.batch}/files/", group)
                except Refusal as error:
                    refusal = error  # a bad zip must not hold up the files behind it
                    continue
                note.sent |= {file.name: file.stamp for file in group}
                note.broken += [file.name for file in group if file.name in broken]
        finally:
            self._remember(name, note)
        if refusal:
            raise refusal

    def _starts_afresh(self, name: str, note: Note, files: list[File]) -> bool:
        """Late files join their folder's batch. Pictures that were replaced or cleared away mean the next train."""
        stamps = {file.name: file.stamp for file in files}
        whole = (sent for sent in note.sent if sort_of(sent) != Sort.SHEET and sent not in note.broken)
        return name == LOOSE or any(stamps.get(sent) != note.sent[sent] for sent in whole)

    def _note_path(self, name: str) -> Path:
        return self.state / f"{fingerprint(name)[:32]}.json"

    def _recall(self, name: str) -> Note:
        path = self._note_path(name)
        return Note(**json.loads(path.read_text())) if path.exists() else Note()

    def _remember(self, name: str, note: Note) -> None:
        draft = self._note_path(name).with_suffix(".new")
        with draft.open("w") as out:
            json.dump(asdict(note), out)
            out.flush()
            os.fsync(out.fileno())
        draft.replace(self._note_path(name))
