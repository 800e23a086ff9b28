"""Reads MP4, MOV, AVI and MKV a frame at a time, and writes clips that a browser plays."""

import math
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from fractions import Fraction
from itertools import chain
from pathlib import Path
from typing import BinaryIO

import av
import numpy as np
from av.video.reformatter import VideoReformatter

from inspection import containers
from inspection.findings import Reason
from inspection.frames import Frame
from inspection.images import Size, Unreadable

MAX_SECONDS = 24 * 3600
MAX_PIXELS = 8192 * 4320
CLIP_WIDTH = 1280
CLIP_TICKS = 90_000  # a second
_HELD_BACK = 5  # frames by which reordering may leave an AVI's last picture short of its end

type Span = tuple[float, float]


@dataclass(frozen=True)
class VideoInfo:
    duration: float  # seconds from the start of the first frame to the end of the last
    size: Size  # upright
    frame_rate: float  # the average, where it varies


def probe(path: Path) -> VideoInfo | None:
    """None when the file is no video. A video that is broken or past a limit raises `Unreadable`."""
    with path.open("rb") as file:
        if containers.recognise(file) is None:
            return None
    with _open(path) as video:
        return video.info


def read_frames(
    path: Path, span: Span | None = None, least_size: Callable[[Size], Size] | None = None
) -> Iterator[Frame]:
    """The frames with start <= time < end, so spans that tile the duration give every frame once.

    When part of the span is cut off or damaged, `Unreadable` is raised after the frames that could be read.
    """
    start, end = span or (0.0, math.inf)
    with _open(path) as video:
        if start >= video.info.duration:
            return
        if end >= video.info.duration:
            end = math.inf  # a header may understate the length
        for time, until, picture in video.pictures(start, end):
            if time >= start:
                yield replace(video.frame(time, picture, least_size), seconds=until - time)


def frame_at(path: Path, time: float) -> Frame:
    """The frame that is showing at this time."""
    with _open(path) as video:
        time = min(max(time, 0.0), video.info.duration)
        showing = None
        with suppress(Unreadable):
            # The margin forgives a time that was rounded on its way through a database or an address.
            for showing in video.pictures(time, time + 0.001):  # noqa: B007
                pass
        if showing is None:
            raise video.failure()
        return video.frame(showing[0], showing[2])


def write_clip(path: Path, span: Span, out: Path) -> None:
    """Copies a span, or as much of it as can be read, into an MP4."""

    def clip_size(size: Size) -> Size:
        return CLIP_WIDTH, math.ceil(size[1] * CLIP_WIDTH / size[0])

    def frames() -> Iterator[Frame]:
        with suppress(Unreadable):
            yield from read_frames(path, span, clip_size)

    readable = frames()
    first = next(readable, None) or replace(frame_at(path, span[0]), time=0.0)
    write_video(chain([first], readable), out)


def write_video(frames: Iterable[Frame], out: Path) -> None:
    """An H.264 MP4 in which the frames keep their distances in time."""
    with av.open(str(out.absolute()), "w", format="mp4", options={"movflags": "faststart"}) as container:
        stream = container.add_stream("libx264", options={"preset": "veryfast", "crf": "20", "bf": "0"})
        codec = stream.cctx
        codec.pix_fmt, codec.time_base = "yuv420p", Fraction(1, CLIP_TICKS)
        origin, tick = None, -1
        for frame in frames:
            if origin is None:
                origin = frame.time or 0.0
                height, width = frame.pixels.shape[:2]
                codec.width, codec.height = width + width % 2, height + height % 2
            picture = av.VideoFrame.from_ndarray(frame.pixels, format="rgb24")
            picture.pts = tick = max(tick + 1, round(((frame.time or 0.0) - origin) * CLIP_TICKS))
            picture.time_base = codec.time_base
            container.mux(stream.encode(picture))
        container.mux(stream.encode())


@contextmanager
def _open(path: Path) -> Iterator["_Video"]:
    with path.open("rb") as file:
        kind = containers.recognise(file)
        if kind is None:
            raise Unreadable(Reason.UNREADABLE)
        cut_short = containers.cut_short(file, kind)
        try:
            with _demuxer(file, kind) as container:
                yield _Video(container, kind, cut_short)
        except av.FFmpegError as error:
            raise Unreadable(Reason.TRUNCATED if cut_short else Reason.UNREADABLE) from error


def _demuxer(file: BinaryIO, kind: containers.Container) -> av.container.InputContainer:
    # With the format fixed and no protocol allowed, nothing in a file can make FFmpeg open another file or an address.
    file.seek(0)
    options = {"protocol_whitelist": "none", "max_pixels": str(MAX_PIXELS)}
    return av.open(file, "r", format=kind, options=options)


class _Video:
    def __init__(self, container: av.container.InputContainer, kind: containers.Container, cut_short: bool) -> None:
        self.container, self.kind, self.cut_short = container, kind, cut_short
        self.reformatter = VideoReformatter()
        self.damaged = False
        stream = container.streams.best("video")
        if not isinstance(stream, av.VideoStream) or stream.cctx is None or not stream.time_base:
            raise self.failure()
        if stream.cctx.width * stream.cctx.height > MAX_PIXELS:
            raise Unreadable(Reason.TOO_LARGE)
        self.stream, self.tick = stream, stream.time_base
        stream.cctx.thread_type = "AUTO"
        rate = stream.average_rate or stream.guessed_rate or Fraction(25)
        self.step = max(1, round(1 / (rate * self.tick)))
        self.unread = self._stamped(at_beginning=True)
        first = next(self.unread, None)
        if first is None:
            raise self.failure()
        self.origin, picture = first
        self.unread = chain([first], self.unread)
        duration = self._duration()
        if duration > MAX_SECONDS:
            raise Unreadable(Reason.TOO_LARGE)
        self.info = VideoInfo(duration, _upright_size(picture), float(rate))

    def failure(self) -> Unreadable:
        return Unreadable(Reason.TRUNCATED if self.cut_short else Reason.UNREADABLE)

    def pictures(self, start: float, end: float) -> Iterator[tuple[float, float, av.VideoFrame]]:
        """Pictures from `start` or a little earlier, up to `end`, each with its time and that of the next."""
        showing: tuple[float, av.VideoFrame] | None = None
        lasted = float(self.step * self.tick)
        for stamp, picture in self._from(start):
            time = self._seconds(stamp)
            if showing:
                lasted = time - showing[0]
                yield showing[0], time, showing[1]
            if time >= end:
                break
            if time > MAX_SECONDS:
                raise Unreadable(Reason.TOO_LARGE)
            showing = time, picture
        else:
            self.damaged |= self.cut_short or not showing
            if showing:
                yield showing[0], showing[0] + lasted, showing[1]
                # FFmpeg steps over a hole in an AVI without a word, and the frames after it close up.
                self.damaged |= self.kind == "avi" and showing[0] + _HELD_BACK * lasted < self.info.duration
        if self.damaged:
            raise self.failure()

    def frame(self, time: float, picture: av.VideoFrame, least_size: Callable[[Size], Size] | None = None) -> Frame:
        size = _upright_size(picture)
        least = least_size(size) if least_size else size
        scale = min(1.0, max(least[0] / size[0], least[1] / size[1]))
        width, height = (max(1, math.ceil(side * scale - 1e-6)) for side in (picture.width, picture.height))
        small = self.reformatter.reformat(picture, width, height, "rgb24", interpolation="AREA", threads=1)
        pixels = np.rot90(small.to_ndarray(), round(picture.rotation / 90))
        return Frame(np.ascontiguousarray(pixels), size, time)

    def _seconds(self, stamp: int) -> float:
        return float((stamp - self.origin) * self.tick)

    def _duration(self) -> float:
        if self.kind == "avi" and self.stream.frames:
            # FFmpeg shortens a cut AVI's duration in proportion; the count of ticks in its header stays true.
            return float(self.stream.frames * self.tick)
        if self.kind == "mov" and self.stream.duration:
            return float(self.stream.duration * self.tick)
        if self.container.duration:
            declared = self.container.duration / av.time_base
            return max(declared - float(self.origin * self.tick), 0.0) or declared
        # A recorder that streams its file never goes back to write the length.
        last = max((packet.pts or 0 for packet in self.container.demux(self.stream)), default=0)
        self._rewind()
        return self._seconds(max(last, self.origin) + self.step)

    def _rewind(self) -> None:
        self.container.seek(self.stream.start_time or 0, stream=self.stream)
        self.unread = self._stamped(at_beginning=True)

    def _from(self, start: float) -> Iterator[tuple[int, av.VideoFrame]]:
        """Indexes go by decoding order, so a seek can land late: step back until the first picture is early enough."""
        back = 0.0
        while start - back > 0:
            with suppress(av.FFmpegError):
                self.container.seek(self.origin + math.floor((start - back) / self.tick), stream=self.stream)
                stamped = self._stamped(at_beginning=False)
                first = next(stamped, None)
                if first and self._seconds(first[0]) <= start:
                    self.damaged = first[1].is_corrupt  # pictures that lean on ones before the seek are no damage
                    return chain([first], stamped)
            back = 2 * back or 1.0
        if back:
            self.damaged = False
            self._rewind()
        return self.unread

    def _stamped(self, at_beginning: bool) -> Iterator[tuple[int, av.VideoFrame]]:
        stamp = -self.step if at_beginning else None
        for picture in self._decoded():
            # AVI stores no presentation times: there a picture takes the time of the packet that released it.
            own = picture.dts if self.kind == "avi" else picture.pts
            if own is not None:
                stamp = own
            elif stamp is not None:
                stamp += self.step
            else:
                continue
            yield stamp, picture

    def _decoded(self) -> Iterator[av.VideoFrame]:
        for packet in self.container.demux(self.stream):
            if packet.is_corrupt:
                self.damaged = True
                continue
            try:
                pictures = packet.decode()
            except av.InvalidDataError:
                self.damaged = True
                continue
            for picture in pictures:
                self.damaged |= picture.is_corrupt
                yield picture


def _upright_size(picture: av.VideoFrame) -> Size:
    return (picture.height, picture.width) if round(picture.rotation / 90) % 2 else (picture.width, picture.height)
