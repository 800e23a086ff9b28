from contextlib import suppress
from fractions import Fraction
from itertools import pairwise

import av
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image

from inspection import video
from inspection.findings import Reason
from inspection.images import Unreadable

COUNT = 50
STEADY = [40 * index for index in range(COUNT)]
UNEVEN = [20 * index + index**2 for index in range(COUNT)]
KINDS = {
    "h264.mp4": ("libx264", {"movflags": "faststart"}),
    "fragments.mp4": ("libx264", {"movflags": "frag_keyframe+empty_moov"}),
    "h264.mov": ("libx264", {"movflags": "faststart"}),
    "h264.mkv": ("libx264", {}),
    "streamed.mkv": ("libx264", {"live": "1"}),
    "h264.avi": ("libx264", {}),
    "mpeg4.avi": ("mpeg4", {}),
    "mpeg4.mp4": ("mpeg4", {"movflags": "faststart"}),
    "mjpeg.avi": ("mjpeg", {}),
}


def record(path, milliseconds=STEADY, codec="libx264", options=None, rotation=0, title=""):
    """Frame n has a white bar at column 4n, on noise so that the frames outweigh the headers."""
    rng = np.random.default_rng(0)
    with av.open(str(path), "w", options=options or {}) as container:
        stream = container.add_stream(codec, 25, options={"g": "12", "bf": "0" if codec == "mjpeg" else "2"})
        stream.cctx.width, stream.cctx.height = 208, 32
        stream.cctx.pix_fmt = "yuvj420p" if codec == "mjpeg" else "yuv420p"
        if path.suffix != ".avi":
            stream.cctx.time_base = Fraction(1, 1000)
        container.metadata["title"] = stream.metadata["title"] = title
        if rotation:
            stream.set_display_rotation(rotation)
        for index, time in enumerate(milliseconds):
            pixels = rng.integers(0, 60, (32, 208, 3), np.uint8)
            pixels[:, 4 * index : 4 * index + 4] = 255
            picture = av.VideoFrame.from_ndarray(pixels)
            picture.pts, picture.time_base = time, Fraction(1, 1000)
            container.mux(stream.encode(picture))
        container.mux(stream.encode())
    return path


def number(frame):
    return int(frame.pixels.mean(axis=(0, 2)).argmax()) // 4


@pytest.fixture(scope="module", params=KINDS)
def recording(request, tmp_path_factory):
    return record(tmp_path_factory.mktemp("video") / request.param, STEADY, *KINDS[request.param])


def test_every_frame_is_read_in_order_at_its_time(recording):
    frames = list(video.read_frames(recording))
    assert [number(frame) for frame in frames] == list(range(COUNT))
    assert [frame.time for frame in frames] == pytest.approx([time / 1000 for time in STEADY])
    info = video.probe(recording)
    assert (info.size, info.duration) == ((208, 32), pytest.approx(2.0, abs=0.09))
    assert info.frame_rate == pytest.approx(25, abs=0.6)


@settings(max_examples=8)
@given(st.lists(st.floats(0, 1.9) | st.sampled_from([0.04, 0.44, 0.48, 0.96, 1.92]), min_size=2, max_size=6))
def test_spans_that_tile_give_every_frame_once(recording, cuts):
    edges = [0.0, *sorted(cuts), video.probe(recording).duration]
    frames = [frame for span in pairwise(edges) for frame in video.read_frames(recording, span)]
    assert [(number(frame), round(frame.time * 1000)) for frame in frames] == list(enumerate(STEADY))


def test_the_frame_showing_at_a_time_is_found(recording):
    times = (-1, 0, 0.4799999, 0.5, 1.96, 99)
    assert [number(video.frame_at(recording, time)) for time in times] == [0, 0, 12, 12, 49, 49]


@pytest.mark.parametrize("name", ["uneven.mp4", "uneven.mkv"])
def test_a_variable_rate_keeps_its_times_from_the_first_frame(tmp_path, name):
    path = record(tmp_path / name, [7000 + time for time in UNEVEN])
    spans = [(0, 1), (1, video.probe(path).duration)]
    frames = [frame for span in spans for frame in video.read_frames(path, span)]
    assert [round(frame.time * 1000) for frame in frames] == UNEVEN
    assert [round(frame.seconds * 1000) for frame in frames[:-1]] == np.diff(UNEVEN).tolist()


@pytest.mark.parametrize("kept", [0.6, 0.97])
@pytest.mark.parametrize("name", [name for name in KINDS if name != "streamed.mkv"])
def test_a_cut_video_gives_its_first_frames_and_then_says_so(tmp_path, name, kept):
    path = record(tmp_path / name, STEADY, *KINDS[name])
    path.write_bytes(path.read_bytes()[: int(path.stat().st_size * kept)])
    numbers = []
    with pytest.raises(Unreadable) as whole:
        for frame in video.read_frames(path):
            numbers.append(number(frame))
    duration = video.probe(path).duration
    with pytest.raises(Unreadable) as last_span:
        list(video.read_frames(path, (duration - 0.05, duration)))
    assert whole.value.reason == last_span.value.reason == Reason.TRUNCATED
    assert numbers[:6] == list(range(6))


def test_an_mp4_cut_before_its_index_is_truncated(tmp_path):
    path = record(tmp_path / "cut.mp4")
    path.write_bytes(path.read_bytes()[:9000])
    with pytest.raises(Unreadable) as error:
        video.probe(path)
    assert error.value.reason == Reason.TRUNCATED


@pytest.mark.parametrize("name", ["h264.mp4", "h264.mkv", "h264.avi", "mjpeg.avi"])
def test_a_hole_in_the_middle_is_reported(tmp_path, name):
    path = record(tmp_path / name, STEADY, *KINDS[name])
    data = bytearray(path.read_bytes())
    fifth = len(data) // 5
    data[2 * fifth : 3 * fifth] = bytes(fifth)
    path.write_bytes(data)
    with pytest.raises(Unreadable):
        list(video.read_frames(path))


@settings(max_examples=6)
@given(st.integers(0, 2**32))
def test_garbled_bytes_raise_nothing_but_unreadable(recording, seed):
    rng = np.random.default_rng(seed)
    data = np.fromfile(recording, np.uint8)
    data[rng.integers(12, 1500, 6)] = rng.integers(0, 256, 6)
    garbled = recording.with_name("garbled")
    data.tofile(garbled)
    with suppress(Unreadable):
        assert all(frame.pixels.ndim == 3 for frame in video.read_frames(garbled))


@pytest.mark.parametrize(
    "playlist", ["ffconcat version 1.0\nfile own.mp4\n", "#EXTM3U\n#EXT-X-TARGETDURATION:2\n#EXTINF:2,\nown.mp4\n"]
)
def test_a_playlist_is_no_video_whatever_its_name(tmp_path, playlist):
    record(tmp_path / "own.mp4")
    path = tmp_path / "playlist.mp4"
    path.write_text(playlist)
    assert video.probe(path) is None
    with pytest.raises(Unreadable):
        next(video.read_frames(path))


@pytest.mark.parametrize("kind", ["JPEG", "WEBP", "AVIF"])
def test_a_picture_is_no_video(tmp_path, kind):
    Image.new("RGB", (32, 32)).save(tmp_path / "picture.mp4", kind)
    assert video.probe(tmp_path / "picture.mp4") is None


def test_a_video_past_the_length_limit_is_refused(tmp_path):
    with pytest.raises(Unreadable) as error:
        video.probe(record(tmp_path / "long.mkv", [0, 1000 * (video.MAX_SECONDS + 1)]))
    assert error.value.reason == Reason.TOO_LARGE


def test_a_turned_video_is_read_upright_and_reduced(tmp_path):
    path = record(tmp_path / "turned.mp4", rotation=-90)
    frame = next(video.read_frames(path, least_size=lambda size: (16, 50)))
    assert (frame.size, frame.pixels.shape) == ((32, 208), (104, 16, 3))
    assert frame.pixels[0].mean() > 200


def test_a_clip_holds_its_span_as_h264(recording, tmp_path):
    video.write_clip(recording, (0.4, 1.0), tmp_path / "clip.mp4")
    frames = list(video.read_frames(tmp_path / "clip.mp4"))
    assert [(number(frame), round(frame.time * 25)) for frame in frames] == [(10 + n, n) for n in range(15)]
    with av.open(str(tmp_path / "clip.mp4")) as clip:
        assert (clip.streams.video[0].cctx.name, clip.streams.video[0].cctx.pix_fmt) == ("h264", "yuv420p")


@pytest.mark.parametrize("name", ["titled.mp4", "titled.mkv", "titled.avi"])
def test_a_title_that_is_not_utf_8_does_no_harm(tmp_path, name):
    path = record(tmp_path / name, title="abcdef")
    assert b"abcdef" in path.read_bytes()
    path.write_bytes(path.read_bytes().replace(b"abcdef", "受电弓".encode("gbk")))
    assert len(list(video.read_frames(path))) == len(STEADY)
