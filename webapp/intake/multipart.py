"""Reads a request's files straight to disk, and keeps the folders in their names, which Django drops."""

import tempfile
from collections.abc import Mapping
from pathlib import Path
from typing import IO, Any

from django.conf import settings
from django.core.exceptions import RequestDataTooBig, TooManyFieldsSent, TooManyFilesSent
from django.core.files.uploadedfile import UploadedFile
from django.core.files.uploadhandler import FileUploadHandler
from django.http import multipartparser
from django.utils.http import parse_header_parameters
from django.utils.translation import gettext as _
from rest_framework import parsers
from rest_framework.exceptions import ParseError

from webapp.intake import limits
from webapp.intake.deliveries import File, incoming


class Sent(UploadedFile):
    def __init__(self, path: str) -> None:
        self.spool = tempfile.NamedTemporaryFile(dir=incoming())  # noqa: SIM115  Django closes it with the request
        super().__init__(self.spool, "upload", size=0)
        self.on_disk: File = path, Path(self.spool.name)


class _Spooler(FileUploadHandler):
    chunk_size = 2**18

    def handle_raw_input(self, input_data: Any, META: Any, content_length: int, *args: Any, **kwargs: Any) -> None:
        limits.check_file(_("The request"), content_length)
        limits.check_room(content_length, incoming())

    def new_file(self, field_name: str, file_name: str, *args: Any, **kwargs: Any) -> None:
        self.sent = Sent(file_name)

    def receive_data_chunk(self, raw_data: bytes, start: int) -> None:
        self.sent.spool.write(raw_data)

    def file_complete(self, file_size: int) -> Sent:
        self.sent.size = file_size
        self.sent.spool.flush()
        self.sent.seek(0)
        return self.sent


class _WithFolders(multipartparser.MultiPartParser):
    def sanitize_file_name(self, file_name: str) -> str:
        """Undoes a browser's one escape. `names.clean_name` does the rest, and it never names a file on disk."""
        return file_name.replace("%22", '"')


class _Counted:
    """Django says nothing when a body breaks off, or when it drops a part whose name is not UTF-8."""

    def __init__(self, stream: IO[bytes], length: int, boundary: str) -> None:
        self.stream, self.left, self.edge = stream, length, f"--{boundary}".encode()
        self.parts, self._tail = -1, b""

    def read(self, size: int = -1) -> bytes:
        piece = self.stream.read(size)
        self.left -= len(piece)
        if not piece and self.left > 0:
            raise ParseError(_("The connection broke off. Send the request again."))
        joined = self._tail + piece
        self.parts += joined.count(self.edge)
        self._tail = joined[1 - len(self.edge) :]
        return piece


class FolderParser(parsers.MultiPartParser):
    def parse(
        self, stream: IO[Any], media_type: str | None = None, parser_context: Mapping[str, Any] | None = None
    ) -> Any:
        meta = (parser_context or {})["request"].META | {"CONTENT_TYPE": media_type}
        boundary = parse_header_parameters(media_type or "")[1].get("boundary", "")
        body: Any = _Counted(stream, int(meta["CONTENT_LENGTH"]), boundary)
        try:
            fields, files = _WithFolders(meta, body, [_Spooler()], "utf-8").parse()
        except TooManyFilesSent:
            most = settings.DATA_UPLOAD_MAX_NUMBER_FILES
            raise ParseError(_("A request may carry %d files. Send a zip, or several requests.") % most) from None
        except (multipartparser.MultiPartParserError, RequestDataTooBig, TooManyFieldsSent) as error:
            raise ParseError(str(error)) from None
        if body.parts > sum(len(values) for read in (fields, files) for _key, values in read.lists()):
            raise ParseError(_("A file's name is not UTF-8. Rename it, or send it in a zip."))
        return parsers.DataAndFiles(fields, files)
