"""Brings stored captures and models to this host, in the form that the vision library takes."""

from collections.abc import Sequence
from contextlib import ExitStack, suppress
from functools import lru_cache
from pathlib import Path
from tempfile import NamedTemporaryFile

from django.core.files.storage import default_storage
from PIL import Image

from inspection.errors import InputError
from inspection.frames import Source
from inspection.images import Unreadable, read_image
from inspection.model import Model
from webapp.captures.models import Capture
from webapp.defects.places import turned
from webapp.scenarios.models import ModelVersion
from webapp.storage import local_path
from workers.heartbeat import Heartbeat

KEPT_MODELS = 8


@lru_cache(maxsize=KEPT_MODELS)
def loaded(file_name: str) -> Model:
    with local_path(file_name) as path:
        return Model.load(path)


class Fetcher(ExitStack):
    """Its paths last until the `with` block ends."""

    def __init__(self, heartbeat: Heartbeat) -> None:
        super().__init__()
        self._heartbeat = heartbeat
        self._paths: dict[str, Path] = {}

    def path(self, file_name: str, shown_as: str) -> Path:
        self._heartbeat.beat()
        if file_name not in self._paths:
            try:
                self._paths[file_name] = self.enter_context(local_path(file_name))
            except FileNotFoundError:
                # With the newest model gone too, the whole store is away: an outage, and not this file's fault.
                witness = ModelVersion.objects.order_by("pk").last()
                if witness and not default_storage.exists(witness.file_name):
                    raise
                raise InputError(f"{shown_as} is missing from storage.") from None
        return self._paths[file_name]

    def original(self, capture: Capture) -> Path:
        return self.path(capture.original.file_name, capture.name)

    def _reference(self, reference: Capture, capture: Capture) -> Path:
        """From above or below, a car that passed the other way round is upside down."""
        path = self.original(reference)
        if turned(reference) == turned(capture):
            return path
        copy = Path(self.enter_context(NamedTemporaryFile()).name)  # noqa: SIM115
        with suppress(Unreadable):  # the empty copy is then an unreadable reference, as the original is
            Image.fromarray(read_image(path).pixels[::-1, ::-1]).save(copy, "BMP")
        return copy

    def source(self, capture: Capture, references: Sequence[Capture], span: Sequence[float] | None) -> Source:
        return Source(
            self.original(capture),
            references=tuple(self._reference(reference, capture) for reference in references),
            ignored=capture.ignored,
            span=(span[0], span[1]) if span else None,
        )
