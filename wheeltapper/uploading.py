"""One whole batch, from the command line."""

import hashlib
import sys
from collections import Counter
from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

from tqdm import tqdm

from inspection.errors import InputError
from webapp.intake.names import Sort, sort_of
from wheeltapper.sending import Depot, File, files_in, fingerprint, groups

NEEDS_A_PERSON = 3  # the exit status when everything is sent, but some of it is unplaced or missing
_FIRST = 8  # files that go ahead in a request of their own, so that the first alarms need not wait for a whole job


def gather(paths: Sequence[Path]) -> list[File]:
    files = list({file.path: file for path in paths for file in files_in(path)}.values())
    if not _of(files, Sort.MEDIA, Sort.ARCHIVE):
        raise InputError(f"There are no pictures, videos or zips in {', '.join(map(str, paths))}.")
    name, count = Counter(file.name for file in files).most_common(1)[0]
    if count > 1:
        raise InputError(f"Several files would be called {name}. Name the folder that holds them all.")
    return files


def _of(files: Sequence[File], *sorts: Sort) -> list[File]:
    return [file for file in files if sort_of(file.name) in sorts]


def _named_hash(file: File) -> tuple[str, str]:
    with file.path.open("rb") as content:
        return file.name, hashlib.file_digest(content, "sha256").hexdigest()


def upload(depot: Depot, files: Sequence[File], terms: Mapping[str, Any]) -> int:
    """The key is made from the files' content, so the same batch is found again even from a copy."""
    with ThreadPoolExecutor(4) as readers:  # nothing is inspected until every file has been read
        contents = sorted(readers.map(_named_hash, files))
    batch = depot.open(terms, fingerprint([terms, contents]))
    media, path = _of(files, Sort.MEDIA), f"{batch}/files/"
    with tqdm(total=sum(file.size for file in files), unit="B", unit_scale=True, disable=None) as bar:
        depot.on_sent = bar.update
        *early, last = [*groups([*_of(files, Sort.SHEET), *_of(files, Sort.ARCHIVE)])] or [[]]
        added = sum(depot.post(path, group)["added"] for group in early)
        # With the last zip, the depot knows every name, and can place files by their order.
        receipt = depot.post(path, last, [file.name for file in media])
        wanted = set(receipt["wanted"])
        bar.update(sum(file.size for file in media if file.name not in wanted))
        added += receipt["added"]
        unsent = [file for file in media if file.name in wanted]
        added += sum(depot.post(path, g)["added"] for part in (unsent[:_FIRST], unsent[_FIRST:]) for g in groups(part))
    receipt = depot.complete(batch)
    print(f"Sent {added} new captures: {depot.url}/batches/{batch}/")
    for problem in receipt["problems"]:
        print(problem, file=sys.stderr)
    return NEEDS_A_PERSON if receipt["problems"] else 0


def preview(depot: Depot, files: Sequence[File], terms: Mapping[str, Any]) -> int:
    names = [file.name for file in _of(files, Sort.MEDIA)]
    mapping = depot.post("preview/", _of(files, Sort.SHEET, Sort.ARCHIVE), names, terms)
    for file in mapping["sample"]:
        print("  ".join(filter(None, file.values())))
    print(f"{mapping['placed']} of {mapping['files']} files are placed.")
    for trouble in mapping["troubles"]:
        print(f"{trouble['problem']} ({trouble['count']}: {', '.join(trouble['examples'])})", file=sys.stderr)
    return NEEDS_A_PERSON if mapping["troubles"] else 0
