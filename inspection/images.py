"""The one picture reader, for models and screens alike. It needs no torch."""

import io
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import BinaryIO

import cv2
import numpy as np
from PIL import ExifTags, Image, ImageFile, ImageOps, TiffImagePlugin, UnidentifiedImageError

from inspection.errors import InputError
from inspection.findings import Reason
from inspection.frames import Frame

type Size = tuple[int, int]

FORMATS = ("JPEG", "PNG", "TIFF", "BMP", "WEBP")
SUFFIXES = frozenset({".jpg", ".jpeg", ".jpe", ".jfif", ".png", ".tif", ".tiff", ".bmp", ".webp"})
MAX_PIXELS = 200_000_000  # a line-scan picture of 4,096 x 48,000 fits
MAX_SIDE = 200_000

Image.MAX_IMAGE_PIXELS = MAX_PIXELS

_TOO_LARGE = f"the picture is larger than {MAX_PIXELS:,} pixels, or {MAX_SIDE:,} on one side"
_CUT_SHORT = "the picture is cut short"
_QUARTER_TURNS = (5, 6, 7, 8)  # the EXIF orientations that swap width and height


class Unreadable(InputError):
    def __init__(self, reason: Reason, message: str = "") -> None:
        super().__init__(message or reason.value)
        self.reason = reason


def picture_size(source: Path | BinaryIO) -> Size:
    """The upright width and height, from the header alone."""
    with _opened(source) as (image, _):
        return _upright(image.size, _orientation(image))


def read_image(source: Path | BinaryIO, least_size: Callable[[Size], Size] | None = None, bits: int = 8) -> Frame:
    """Decode a picture, upright and in RGB, reduced as far as `least_size` of its upright size allows.

    A 16-bit file does not say whether a 12-bit camera filled it. It is read as 12-bit when every value fits,
    unless `bits`, the depth that its camera is known to have, is 16.
    """
    with _opened(source) as (opened, stream):
        orientation = _orientation(opened)
        size = _upright(opened.size, orientation)
        least = _upright(least_size(size), orientation) if least_size else opened.size
        least = max(1, least[0]), max(1, least[1])
        _refuse_further_pages(opened)
        if _is_deep(opened):
            image, bits = _decode_deep(opened, stream, bits)
        else:
            opened.draft(None, least)
            image, bits = _decode(opened), 8
        factor = min(image.width // least[0], image.height // least[1])
        if factor >= 2:
            image = image.reduce(min(8, 1 << factor.bit_length() - 1))  # the steps in which a JPEG is reduced
        if orientation != 1:
            image.getexif()[ExifTags.Base.Orientation] = orientation
            image = ImageOps.exif_transpose(image)
        pixels = cv2.cvtColor(np.asarray(image), cv2.COLOR_GRAY2RGB) if image.mode == "L" else np.array(image)
        if opened.format == "JPEG" and _ends_in_filler(pixels, orientation):
            raise Unreadable(Reason.TRUNCATED, _CUT_SHORT)
        return Frame(pixels, size, bits=bits)


@contextmanager
def _opened(source: Path | BinaryIO) -> Iterator[tuple[ImageFile.ImageFile, BinaryIO]]:
    """The picture with its header read. Whatever goes wrong with it inside the block becomes `Unreadable`."""
    try:
        with ExitStack() as stack:
            stream = stack.enter_context(source.open("rb")) if isinstance(source, Path) else source
            length = stream.seek(0, io.SEEK_END)
            if length == 0:
                raise Unreadable(Reason.EMPTY, "the file is empty")
            if _cut_short(stream, length):
                raise Unreadable(Reason.TRUNCATED, _CUT_SHORT)
            image = Image.open(stream, formats=FORMATS)
            if image.width * image.height > MAX_PIXELS or max(image.size) > MAX_SIDE:
                raise Unreadable(Reason.TOO_LARGE, _TOO_LARGE)
            yield image, stream
    except Image.DecompressionBombError as error:
        raise Unreadable(Reason.TOO_LARGE, _TOO_LARGE) from error
    except UnidentifiedImageError as error:
        raise Unreadable(Reason.UNREADABLE, "not a whole JPEG, PNG, TIFF, BMP or WebP picture") from error
    except (OSError, ValueError, SyntaxError, EOFError, TypeError, KeyError, OverflowError, cv2.error) as error:
        if "truncated" in str(error).lower():
            raise Unreadable(Reason.TRUNCATED, _CUT_SHORT) from error
        raise Unreadable(Reason.UNREADABLE, f"the picture cannot be read: {error}") from error


def _cut_short(stream: BinaryIO, length: int) -> bool:
    """The two cases that Pillow does not name: a short WebP, and a JPEG that ends in space reserved for it."""
    stream.seek(0)
    head = stream.read(12)
    if head[:4] == b"RIFF" and head[8:] == b"WEBP":
        return length < int.from_bytes(head[4:8], "little") + 8
    stream.seek(max(0, length - 16))
    if head[:2] != b"\xff\xd8" or any(stream.read()):
        return False
    stream.seek(0)
    data = stream.read()
    return data.rfind(b"\xff\xd9") < data.rfind(b"\xff\xda")  # the last scan has no end marker


def _orientation(image: ImageFile.ImageFile) -> int:
    """The EXIF orientation that is still to be applied."""
    if image.format == "TIFF":
        return 1  # Pillow and OpenCV both turn a TIFF while they read it
    # PNG's own `getexif` decodes the whole picture, to look for a chunk that browsers ignore.
    orientation = Image.Image.getexif(image).get(ExifTags.Base.Orientation)
    return orientation if isinstance(orientation, int) and 1 <= orientation <= 8 else 1


def _upright(size: Size, orientation: int) -> Size:
    return (size[1], size[0]) if orientation in _QUARTER_TURNS else size


def _refuse_further_pages(image: ImageFile.ImageFile) -> None:
    """Reading only the first page would leave the rest looking clear. A smaller second page is a preview."""
    if image.format == "MPO" or not getattr(image, "is_animated", False):
        return
    size = image.size
    image.seek(1)
    if image.size == size:
        raise Unreadable(Reason.UNREADABLE, "the file holds several pictures; save each as its own file")
    image.seek(0)


def _is_deep(image: ImageFile.ImageFile) -> bool:
    if isinstance(image, TiffImagePlugin.TiffImageFile):
        return max(image.tag_v2.get(TiffImagePlugin.BITSPERSAMPLE, (1,))) > 8
    return image.format == "PNG" and ";16" in str(image.tile[0].args)


def _decode(image: Image.Image) -> Image.Image:
    """In mode L or RGB. Alpha is dropped: the colours under it are what the camera saw."""
    image.load()
    if image.mode == "P":
        image = image.convert("RGBA")
    return image if image.mode in ("L", "RGB") else image.convert("RGB")


def _decode_deep(image: Image.Image, stream: BinaryIO, bits: int) -> tuple[Image.Image, int]:
    if image.mode == "F":
        raise Unreadable(Reason.UNREADABLE, "floating-point pictures have no white level; save it as 16-bit")
    values: np.ndarray | None
    if image.mode.startswith("I"):
        values = np.asarray(image).clip(0, 65535).astype(np.uint16, copy=False)
    else:  # Pillow keeps only the high byte of colour, which leaves a 12-bit picture black
        stream.seek(0)
        flags = cv2.IMREAD_COLOR_RGB | cv2.IMREAD_ANYDEPTH | cv2.IMREAD_IGNORE_ORIENTATION
        values = cv2.imdecode(np.frombuffer(stream.read(), np.uint8), flags)
    if values is None:
        raise Unreadable(Reason.TRUNCATED, _CUT_SHORT)
    bits = 16 if bits == 16 or values.max() > 4095 else 12
    levels = values.astype(np.uint16, casting="safe", copy=False) >> bits - 8
    return Image.fromarray(levels.astype(np.uint8)), bits


def _ends_in_filler(pixels: np.ndarray, orientation: int) -> bool:
    """libjpeg paints mid-grey, without an error, what is missing from a file that was closed early."""
    rows = pixels.swapaxes(0, 1) if orientation in _QUARTER_TURNS else pixels
    return bool((rows[-1] == 128).all() != (rows[0] == 128).all())
