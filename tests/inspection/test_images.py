import io
import struct
import zlib

import cv2
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image

from inspection.findings import Reason
from inspection.images import Unreadable, picture_size, read_image

COLOUR = cv2.resize(np.random.default_rng(0).integers(20, 256, (6, 8, 3), np.uint8), (128, 96))
GREY = COLOUR[..., 0]
# How a picture is stored so that each EXIF orientation shows it upright.
STORED = {
    1: lambda a: a,
    2: np.fliplr,
    3: lambda a: np.rot90(a, 2),
    4: np.flipud,
    5: lambda a: a.swapaxes(0, 1),
    6: np.rot90,
    7: lambda a: np.rot90(a, 2).swapaxes(0, 1),
    8: lambda a: np.rot90(a, -1),
}


def saved(picture, kind, **options):
    file = io.BytesIO()
    (Image.fromarray(picture) if isinstance(picture, np.ndarray) else picture).save(file, kind, **options)
    return file


def deep(values, ending):
    return io.BytesIO(cv2.imencode(ending, values[..., ::-1] if values.ndim == 3 else values)[1].tobytes())


def difference(frame, expected):
    return np.abs(frame.pixels.astype(int) - np.atleast_3d(expected)).mean()


def reason_for(data):
    with pytest.raises(Unreadable) as caught:
        read_image(io.BytesIO(data))
    return caught.value.reason


def png_chunk(kind, data):
    return struct.pack(">I", len(data)) + kind + data + struct.pack(">I", zlib.crc32(kind + data))


@pytest.mark.parametrize(
    ("kind", "mode"),
    [(kind, mode) for kind in ("JPEG", "PNG", "TIFF", "BMP", "WEBP") for mode in ("RGB", "L")]
    + [("PNG", "RGBA"), ("PNG", "LA"), ("PNG", "P"), ("WEBP", "RGBA"), ("JPEG", "CMYK"), ("TIFF", "CMYK")],
)
def test_every_format_gives_the_same_pixels(kind, mode):
    expected = GREY if mode in ("L", "LA", "P") else COLOUR
    frame = read_image(saved(Image.fromarray(expected).convert(mode), kind))
    assert (frame.size, frame.pixels.shape, frame.pixels.dtype) == ((128, 96), (96, 128, 3), np.uint8)
    assert difference(frame, expected) < 4


def test_alpha_does_not_darken_the_picture():
    assert difference(read_image(saved(np.dstack([COLOUR, np.full_like(GREY, 100)]), "PNG")), COLOUR) == 0


@pytest.mark.parametrize("ending", [".png", ".tif"])
@pytest.mark.parametrize("picture", [GREY, COLOUR], ids=["grey", "colour"])
@pytest.mark.parametrize(("factor", "bits"), [(257, 16), (256, 16), (16, 12)])
def test_deep_pictures_match_their_8_bit_original(ending, picture, factor, bits):
    frame = read_image(deep(picture.astype(np.uint16) * factor, ending))
    assert (difference(frame, picture), frame.bits) == (0, bits)


def test_big_endian_tiff_is_read():
    picture = Image.frombytes("I;16B", (128, 96), (GREY.astype(np.uint16) * 257).astype(">u2").tobytes())
    assert difference(read_image(saved(picture, "TIFF")), GREY) == 0


@pytest.mark.parametrize(("factor", "dimmed", "bits"), [(256, 2, 8), (16, 8, 8), (256, 32, 16)])
def test_a_dim_deep_picture_stays_dim(factor, dimmed, bits):
    frame = read_image(deep((GREY // dimmed).astype(np.uint16) * factor, ".png"), bits=bits)
    assert difference(frame, GREY // dimmed) == 0


@pytest.mark.parametrize("orientation", STORED)
@pytest.mark.parametrize(
    ("kind", "picture"),
    [("JPEG", COLOUR), ("PNG", COLOUR), ("WEBP", COLOUR), ("TIFF", COLOUR), ("PNG", None), ("TIFF", None)],
    ids=["jpeg", "png", "webp", "tiff", "png16", "tiff16"],
)
def test_exif_rotation_is_applied_once(orientation, kind, picture):
    exif = Image.Exif()
    exif[0x0112] = orientation
    stored = STORED[orientation](GREY.astype(np.uint16) * 257 if picture is None else picture)
    file = saved(np.ascontiguousarray(stored), kind, exif=exif)
    assert picture_size(file) == (128, 96)
    assert difference(read_image(file), GREY if picture is None else picture) < 4
    reduced = read_image(file, lambda size: (size[0] // 2, size[1] // 4))
    assert (reduced.size, reduced.pixels.shape) == ((128, 96), (48, 64, 3))


@pytest.mark.parametrize("kind", ["JPEG", "PNG", "BMP", "TIFF", "WEBP"])
def test_a_file_that_is_cut_short_is_never_read(kind):
    data = saved(COLOUR, kind).getvalue()
    assert reason_for(data[: len(data) * 3 // 4]) == Reason.TRUNCATED


@pytest.mark.parametrize("tail", [b"\xff\xd9", bytes(5000)], ids=["closed", "preallocated"])
def test_a_jpeg_whose_writing_was_broken_off_is_truncated(tail):
    data = saved(COLOUR, "JPEG", quality=95).getvalue()
    assert reason_for(data[: len(data) // 2] + tail) == Reason.TRUNCATED


def test_files_that_are_no_picture_say_why(tmp_path):
    assert reason_for(b"") == Reason.EMPTY
    assert reason_for(b"<html>not found</html>") == Reason.UNREADABLE
    assert reason_for(saved(GREY, "GIF").getvalue()) == Reason.UNREADABLE
    with pytest.raises(Unreadable):
        read_image(tmp_path / "gone.jpg")


def test_further_pages_are_refused_but_a_preview_is_not():
    page = Image.fromarray(GREY)
    assert reason_for(saved(page, "TIFF", save_all=True, append_images=[page]).getvalue()) == Reason.UNREADABLE
    assert difference(read_image(saved(page, "TIFF", save_all=True, append_images=[page.reduce(4)])), GREY) == 0


@pytest.mark.filterwarnings("ignore::PIL.Image.DecompressionBombWarning")
@pytest.mark.parametrize("size", [(15_000, 15_000), (100_000, 100_000), (200_001, 10)])
def test_a_picture_past_the_limit_is_refused_from_its_header(size):
    header = png_chunk(b"IHDR", struct.pack(">IIBBBBB", *size, 8, 0, 0, 0, 0))
    assert reason_for(b"\x89PNG\r\n\x1a\n" + header + png_chunk(b"IDAT", b"")) == Reason.TOO_LARGE


def test_a_long_line_scan_picture_is_read():
    assert read_image(saved(np.tile(GREY, (1, 600)), "PNG", compress_level=1)).size == (76_800, 96)


FILES = [saved(COLOUR[:24, :24], kind).getvalue() for kind in ("JPEG", "PNG", "TIFF", "BMP", "WEBP")]


@pytest.mark.filterwarnings("ignore")
@settings(max_examples=300)
@given(st.sampled_from(FILES), st.integers(0, 200), st.binary(min_size=1, max_size=2))
def test_a_damaged_header_gives_a_picture_or_a_reason(data, position, damage):
    try:
        frame = read_image(io.BytesIO(data[:position] + damage + data[position + len(damage) :]))
    except Unreadable as error:
        assert error.reason in Reason
    else:
        assert frame.pixels.shape == (*frame.size[::-1], 3)
