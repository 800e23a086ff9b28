from io import BytesIO
from typing import Any

from django.urls import re_path
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema
from rest_framework import routers, views, viewsets
from rest_framework.request import Request
from rest_framework.response import Response

from webapp.accounts.access import user_of
from webapp.accounts.models import Role
from webapp.intake import saved_patterns, transfers
from webapp.intake.models import Pattern
from webapp.intake.serializers import PatternSerializer, PieceSerializer, TransferSerializer
from webapp.intake.uploading import as_no_room
from webapp.layout.validation import validated
from webapp.saving import SavedByRule


class Transfer(views.APIView):
    """A large file, sent in pieces under a key of the sender's choosing. Name it in a batch's `transfers` when done."""

    read_role = write_role = Role.INSPECTOR
    for_cameras = True

    def handle_exception(self, error: Exception) -> Response:
        return super().handle_exception(as_no_room(error))

    @extend_schema(responses=TransferSerializer)
    def get(self, request: Request, key: str) -> Response:
        return Response({"received": transfers.received(user_of(request), key)})

    @extend_schema(
        parameters=[PieceSerializer],
        request={"application/octet-stream": OpenApiTypes.BINARY},
        responses=TransferSerializer,
    )
    def put(self, request: Request, key: str) -> Response:
        where = validated(PieceSerializer, request.query_params)
        piece: Any = request.stream
        length = int(request.META["CONTENT_LENGTH"]) if piece else 0
        got = transfers.append(user_of(request), key, piece=piece or BytesIO(), length=length, **where)
        return Response({"received": got})


class Patterns(SavedByRule, viewsets.ModelViewSet):
    queryset = Pattern.objects.all()
    serializer_class = PatternSerializer
    lookup_value_regex = "[0-9]{1,18}"
    write_role = Role.INSPECTOR

    def save(self, row: Pattern, **rest: Any) -> None:
        saved_patterns.save_pattern(row, user_of(self.request))

    def perform_destroy(self, pattern: Pattern) -> None:
        saved_patterns.delete_pattern(pattern, user_of(self.request))


router = routers.SimpleRouter()
router.register("patterns", Patterns)
urlpatterns = [re_path(rf"^transfers/(?P<key>{transfers.KEY})/$", Transfer.as_view(), name="transfer"), *router.urls]
