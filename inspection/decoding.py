"""Decodes pictures and video in background threads, a bounded way ahead of the model."""

import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import count
from pathlib import Path

import torch

from inspection import images, quality
from inspection.ahead import worked_ahead
from inspection.findings import Reason
from inspection.frames import Frame, Source
from inspection.images import Size, Unreadable
from inspection.methods.base import Method

PIXELS_AHEAD = 200_000_000  # of originals; keeps a run of line-scan pictures from filling the memory
_REFERENCES_KEPT = 8


@dataclass(frozen=True)
class Decoded:
    source: Source
    frame: Frame
    look: quality.Look


@dataclass(frozen=True)
class Failed:
    source: Source
    reason: Reason
    size: Size = (0, 0)
    time: float | None = None


_File = tuple[Source, Size | Reason]  # with the picture's size, or why it is no picture


def _header(source: Source) -> Size | Reason:
    try:
        return images.picture_size(source.path)
    except Unreadable as error:
        return error.reason


def _pixels(file: _File) -> float:
    """A video reads ahead by itself, so nothing is held beside it."""
    source, header = file
    return math.inf if isinstance(header, Reason) else header[0] * header[1] * (1 + len(source.references))


class Decoder:
    def __init__(self, method: Method, bits: int, ahead: int) -> None:
        self.method, self.bits, self.ahead = method, bits, ahead
        self._reference = lru_cache(_REFERENCES_KEPT)(self._read)

    def decode(self, sources: Iterable[Source]) -> Iterator[Decoded | Failed]:
        """At least one item a source, in order. `sources` is only ever advanced in the caller's thread."""
        started = worked_ahead(
            self._start,
            ((source, _header(source)) for source in sources),
            threads=min(self.ahead, torch.get_num_threads()),
            most_items=self.ahead,
            size=_pixels,
            most_size=PIXELS_AHEAD,
        )
        for items in started:
            yield from items

    def _start(self, file: _File) -> Iterable[Decoded | Failed]:
        """A picture is decoded at once, and a video as its frames are taken."""
        source, header = file
        return self._video(source, header) if isinstance(header, Reason) else [self._still(source, header)]

    def _least_size(self, size: Size) -> Size:
        for_method, for_quality = self.method.least_size(size), quality.least_size(size)
        return max(for_method[0], for_quality[0]), max(for_method[1], for_quality[1])

    def _read(self, path: Path) -> Frame:
        return images.read_image(path, self._least_size, self.bits)

    def _completed(self, source: Source, frame: Frame) -> Decoded:
        references: list[Frame] = []
        for path in source.references:
            try:
                references.append(self._reference(path))
            except Unreadable:
                if not references:  # a later pass in the baseline's place would hide whatever grew since
                    break
        frame = replace(frame, references=tuple(references), ignored=source.ignored)
        return Decoded(source, frame, quality.measure(frame))

    def _still(self, source: Source, size: Size) -> Decoded | Failed:
        try:
            return self._completed(source, self._read(source.path))
        except Unreadable as error:
            return Failed(source, error.reason, size)

    def _video(self, source: Source, as_picture: Reason) -> Iterator[Decoded | Failed]:
        if as_picture is not Reason.UNREADABLE:
            yield Failed(source, as_picture)
            return
        from inspection import video  # a host that inspects only stills needs no PyAV

        last = None
        try:
            if video.probe(source.path) is None:
                raise Unreadable(as_picture)
            frames = video.read_frames(source.path, source.span, self._least_size)
            items = (self._completed(source, frame) for frame in frames)
            for item in worked_ahead(lambda _: next(items, None), count(), threads=1, most_items=self.ahead + 1):
                if item is None:
                    break
                last = item.frame
                yield item
        except (Unreadable, OSError) as error:
            reason = error.reason if isinstance(error, Unreadable) else Reason.UNREADABLE
            yield Failed(source, reason, last.size if last else (0, 0), last.time if last else None)
        else:
            if last is None and source.span is None:
                yield Failed(source, Reason.EMPTY)
