from typing import Any

from django.core.exceptions import PermissionDenied
from drf_spectacular.utils import extend_schema
from rest_framework import mixins, routers, viewsets
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response

from webapp.accounts.access import user_of
from webapp.accounts.models import Role
from webapp.captures import corrections, reviewing, serializers
from webapp.captures.filters import BatchFilter, CaptureFilter
from webapp.captures.models import Batch, Capture
from webapp.captures.progress import progress_of
from webapp.intake.uploading import Uploading
from webapp.layout.validation import validated

ID = "[0-9]{1,18}"


class Batches(mixins.RetrieveModelMixin, Uploading):
    queryset = Batch.objects.select_related("train", "owner")
    serializer_class = serializers.BatchDetailSerializer
    filterset_class = BatchFilter
    lookup_value_regex = ID
    write_role = Role.INSPECTOR

    def _shown(self, batch: Batch) -> Response:
        return Response(self.get_serializer(batch).data)

    @extend_schema(responses=serializers.BatchSerializer(many=True))
    def list(self, request: Request) -> Response:
        batches: Any = self.paginate_queryset(self.filter_queryset(self.get_queryset()))
        rows = serializers.BatchSerializer(batches, many=True, context={"progress": progress_of(batches)})
        return self.get_paginated_response(rows.data)

    def partial_update(self, request: Request, pk: str) -> Response:
        """Changes its name, urgency, owner or deadline."""
        batch = self.get_object()
        said = self.get_serializer(batch, data=request.data, partial=True)
        said.is_valid(raise_exception=True)
        reviewing.amend(batch, user_of(request), **said.validated_data)
        return self._shown(batch)

    @extend_schema(request=serializers.AgainSerializer, responses=serializers.AgainSerializer)
    @action(["post"], detail=True, url_path="inspect-again")
    def inspect_again(self, request: Request, pk: str) -> Response:
        said = validated(serializers.AgainSerializer, request.data)
        return Response(said | {"queued": reviewing.reinspect(self.get_object(), user_of(request), **said)})

    @extend_schema(request=serializers.CarCorrectionSerializer)
    @action(["post"], detail=True, url_path="consist")
    def add_car(self, request: Request, pk: str) -> Response:
        """Adds a car at the rear."""
        batch, said = self.get_object(), validated(serializers.CarCorrectionSerializer, request.data)
        corrections.add_car(batch, user_of(request), said["number"], said["reversed"])
        return self._shown(batch)

    @extend_schema(request=serializers.CarCorrectionSerializer)
    @action(["put"], detail=True, url_path="consist/(?P<position>[0-9]{1,4})")
    def correct_car(self, request: Request, pk: str, position: str) -> Response:
        """Corrects a car's number or facing. Its findings, alarms and defects follow."""
        batch, said = self.get_object(), validated(serializers.CarCorrectionSerializer, request.data)
        corrections.correct_car(batch, int(position), user_of(request), said["number"], said["reversed"])
        return self._shown(batch)

    @extend_schema(responses={204: None})
    @correct_car.mapping.delete
    def remove_car(self, request: Request, pk: str, position: str) -> Response:
        """For supervisors: removes a car that was expected and did not run."""
        if not user_of(request).supervises:
            raise PermissionDenied
        corrections.remove_car(self.get_object(), int(position), user_of(request))
        return Response(status=204)

    @extend_schema(request=serializers.ExpectedCamerasSerializer)
    @action(["put"], detail=True, write_role=Role.SUPERVISOR)
    def cameras(self, request: Request, pk: str) -> Response:
        """For supervisors: sets which cameras the batch expects."""
        batch = self.get_object()
        corrections.expect_cameras(
            batch, user_of(request), **validated(serializers.ExpectedCamerasSerializer, request.data)
        )
        return self._shown(batch)


class Captures(viewsets.ReadOnlyModelViewSet):
    queryset = Capture.objects.select_related("original", "camera", "car").defer("odometer")
    serializer_class = serializers.CaptureSerializer
    filterset_class = CaptureFilter
    lookup_value_regex = ID
    write_role = Role.INSPECTOR

    @extend_schema(request=serializers.CaptureCorrectionSerializer)
    def partial_update(self, request: Request, pk: str) -> Response:
        """Corrects its camera, car or place. Its findings, alarms and defects follow."""
        said = validated(serializers.CaptureCorrectionSerializer, request.data)
        corrections.correct_capture(self.get_object(), user_of(request), **said)
        return Response(self.get_serializer(self.get_object()).data)


router = routers.SimpleRouter()
router.register("batches", Batches)
router.register("captures", Captures)
urlpatterns = router.urls
