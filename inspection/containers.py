"""Tells video containers by their first bytes, and whether a file is as long as its own headers say."""

import os
from typing import BinaryIO, Literal

Container = Literal["mov", "avi", "matroska"]  # FFmpeg's names; "mov" also reads MP4

FIRST_BOXES = (b"ftyp", b"moov", b"mdat", b"wide", b"free", b"skip", b"pnot")
PICTURE_BRANDS = (b"avif", b"heic", b"heix", b"mif1")  # stills kept in MP4's boxes


def recognise(file: BinaryIO) -> Container | None:
    file.seek(0)
    head = file.read(12)
    if head[:4] == b"RIFF" and head[8:] == b"AVI ":
        return "avi"
    if head[:4] == b"\x1a\x45\xdf\xa3":
        return "matroska"
    if head[4:8] in FIRST_BOXES and head[8:] not in PICTURE_BRANDS:
        return "mov"
    return None


def cut_short(file: BinaryIO, container: Container) -> bool:
    """FFmpeg takes a file that stops early for a shorter video, so the top-level lengths are checked here."""
    length = {"mov": _box_length, "avi": _chunk_length, "matroska": _element_length}[container]
    size, position = file.seek(0, os.SEEK_END), 0
    while position < size:
        file.seek(position)
        step = length(file.read(16))
        if step is None:
            return False
        position += step
    return position > size


# Each gives the whole length of the piece that starts with these bytes. None: it runs to the end of the file, or is a
# recorder's own trailer.
def _box_length(head: bytes) -> int | None:
    length = int.from_bytes(head[:4])
    if length == 1:
        length = int.from_bytes(head[8:])
    known = head[4:8] in (*FIRST_BOXES, b"moof", b"sidx", b"uuid", b"meta", b"udta")
    return length if known and length >= 8 else None


def _chunk_length(head: bytes) -> int | None:
    length = int.from_bytes(head[4:8], "little")
    return 8 + length if head[:4] == b"RIFF" and 0 < length < 0xFFFFFFFF else None


def _element_length(head: bytes) -> int | None:
    if head[:4] not in (b"\x1a\x45\xdf\xa3", b"\x18\x53\x80\x67") or len(head) < 5:
        return None
    width = 9 - head[4].bit_length()
    unknown = (1 << 7 * width) - 1
    length = int.from_bytes(head[4 : 4 + width]) & unknown
    return None if length == unknown else 4 + width + length
