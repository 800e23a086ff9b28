"""The API's calls that send files to a batch. `captures.api` serves them with the batch's other calls."""

import errno
import hashlib
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from django.shortcuts import get_object_or_404
from django.utils.translation import gettext as _
from drf_spectacular.utils import extend_schema
from rest_framework import viewsets
from rest_framework.decorators import action
from rest_framework.exceptions import APIException, PermissionDenied
from rest_framework.parsers import FormParser, JSONParser
from rest_framework.request import Request
from rest_framework.response import Response

from webapp.accounts.access import user_of
from webapp.accounts.models import Token, User
from webapp.captures.models import Batch
from webapp.intake import receiving, remapping, serializers, transfers
from webapp.intake.deliveries import Delivery, delivered
from webapp.intake.models import Plan
from webapp.intake.multipart import FolderParser
from webapp.intake.opening import Terms, draft, open_batch
from webapp.intake.previews import preview
from webapp.intake.troubles import problems_of
from webapp.layout.validation import validated
from webapp.storage import digest


class NoRoom(APIException):
    status_code = 507


def as_no_room(error: Exception) -> Exception:
    if isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT):
        return NoRoom(_("The server's disk is full. What was acknowledged is safe; send the rest when there is room."))
    return error


@contextmanager
def _delivery(user: User, sent: dict[str, Any], into: Batch | None = None) -> Iterator[Delivery]:
    with transfers.finished(user, sent.get("transfers", ()), into) as large:
        files = [*(file.on_disk for file in sent.get("files", ())), *large]
        with delivered(files, [file.on_disk for file in sent.get("manifest", ())], sent.get("listing")) as delivery:
            yield delivery


def _split(said: dict[str, Any]) -> tuple[Terms, dict[str, Any]]:
    sent = {key: said.pop(key) for key in (*serializers.FilesSerializer().fields, "key") if key in said}
    return Terms(**said), sent


def _content_key(terms: Terms, sent: dict[str, Any]) -> str:
    """Equal for the same files on the same terms, so a call that is repeated finds its batch."""
    files = sorted((file.on_disk[0], digest(file)) for file in (*sent.get("files", ()), *sent.get("manifest", ())))
    return hashlib.sha256(ascii([terms.digest(), files, sent.get("transfers")]).encode()).hexdigest()


class Uploading(viewsets.GenericViewSet):
    parser_classes = [FolderParser, JSONParser, FormParser]

    @property
    def for_cameras(self) -> bool:
        return self.action in ("create", "files", "complete", "preview")

    def handle_exception(self, error: Exception) -> Response:
        return super().handle_exception(as_no_room(error))

    def _own(self, batch: Batch) -> Batch:
        token = self.request.auth
        if isinstance(token, Token) and token.scope == Token.Scope.UPLOAD and batch.created_by_id != token.user_id:
            raise PermissionDenied(_("An upload-only token reaches only the batches of its own account."))
        return batch

    def _receive(self, batch: Batch, sent: dict[str, Any], status: int = 200) -> Response:
        with _delivery(user_of(self.request), sent, batch) as delivery:
            receipt = receiving.receive(batch, delivery, last=bool(sent["complete"]))
        answer = vars(receipt) | {"id": batch.pk, "complete": bool(batch.completed_at)}
        answer["problems"] = problems_of(batch) if sent["complete"] else []
        return Response(serializers.ReceiptSerializer(answer).data, status)

    @extend_schema(request=serializers.OpenSerializer, responses={201: serializers.ReceiptSerializer})
    def create(self, request: Request) -> Response:
        """Opens a batch. With files, it is the whole upload in one call."""
        terms, sent = _split(validated(serializers.OpenSerializer, request.data))
        has_files = bool(sent.get("files") or sent.get("transfers"))
        if sent["complete"] is None:
            sent["complete"] = has_files and "listing" not in sent
        key = sent.get("key") or (_content_key(terms, sent) if has_files else "")
        if not (key and Batch.objects.filter(key=key).exists()):
            with _delivery(user_of(request), sent):
                pass  # what is refused leaves no empty batch behind
        return self._receive(self._own(open_batch(user_of(request), terms, key)), sent, 201)

    @extend_schema(request=serializers.FilesSerializer, responses=serializers.ReceiptSerializer)
    @action(["post"], detail=True)
    def files(self, request: Request, pk: str) -> Response:
        """Adds files. They are stored, and queued for inspection, when this answers."""
        return self._receive(self._own(self.get_object()), validated(serializers.FilesSerializer, request.data))

    @extend_schema(request=None, responses=serializers.ReceiptSerializer)
    @action(["post"], detail=True)
    def complete(self, request: Request, pk: str) -> Response:
        """Says that everything has been sent. Sign-off waits for this."""
        return self._receive(self._own(self.get_object()), {"complete": True})

    @extend_schema(request=serializers.OpenSerializer, responses=serializers.PreviewSerializer)
    @action(["post"], detail=False)
    def preview(self, request: Request) -> Response:
        """How a new batch would be mapped. Send a `listing` in place of the pictures; nothing is kept."""
        terms, sent = _split(validated(serializers.OpenSerializer, request.data))
        with _delivery(user_of(request), sent) as delivery:
            return Response(serializers.PreviewSerializer(preview(draft(terms), delivery, {}, [])).data)

    @extend_schema(request=serializers.FilesSerializer, responses=serializers.PreviewSerializer)
    @action(["post"], detail=True, url_path="files/preview")
    def preview_files(self, request: Request, pk: str) -> Response:
        """How further files would be mapped."""
        batch = self.get_object()
        plan = Plan.objects.filter(batch=batch).first() or Plan(batch=batch)
        sheets = {sheet.name: bytes(sheet.content) for sheet in batch.sheets.all()}
        held = list(batch.captures.values_list("name", flat=True))
        with _delivery(user_of(request), validated(serializers.FilesSerializer, request.data)) as delivery:
            return Response(serializers.PreviewSerializer(preview(plan, delivery, sheets, held)).data)

    @extend_schema(request=serializers.RestateSerializer, responses=serializers.ReceiptSerializer)
    @action(["post"], detail=True)
    def remap(self, request: Request, pk: str) -> Response:
        """Changes what was said about the batch, or its manifest, and places its captures again."""
        batch = self.get_object()
        said = validated(serializers.RestateSerializer, request.data, track=batch.track)
        with _delivery(user_of(request), {"manifest": said.pop("manifest", ())}) as delivery:
            remapping.restate(batch, user_of(request), said, delivery.sheets)
        answer = vars(receiving.Receipt()) | {"id": batch.pk, "complete": bool(batch.completed_at)}
        return Response(serializers.ReceiptSerializer(answer | {"problems": problems_of(batch)}).data)

    @extend_schema(responses=serializers.AwaitedSerializer(many=True), filters=False)
    @action(detail=True)
    def awaited(self, request: Request, pk: str) -> Response:
        """Files that were announced or that a manifest lists, and that have not arrived."""
        rows = self.paginate_queryset(self.get_object().awaited.defer("placement"))
        return self.get_paginated_response(serializers.AwaitedSerializer(rows, many=True).data)

    @extend_schema(request=serializers.PairSerializer, responses={204: None})
    @action(["post"], detail=True)
    def pair(self, request: Request, pk: str) -> Response:
        """Matches a capture to a manifest row that names no file."""
        batch, said = self.get_object(), validated(serializers.PairSerializer, request.data)
        remapping.pair(batch, user_of(request), get_object_or_404(batch.captures, pk=said["capture"]), said["path"])
        return Response(status=204)

    @extend_schema(responses={204: None})
    @action(["delete"], detail=True, url_path=r"sheets/(?P<sheet>[0-9]{1,18})")
    def sheet(self, request: Request, pk: str, sheet: str) -> Response:
        """Removes a manifest or odometer file."""
        remapping.remove_sheet(self.get_object(), user_of(request), int(sheet))
        return Response(status=204)
