from django.http import FileResponse
from django.shortcuts import get_object_or_404
from django.urls import path
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema
from rest_framework import mixins, viewsets
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.routers import SimpleRouter
from rest_framework.serializers import BaseSerializer
from rest_framework.views import APIView

from webapp.accounts.access import user_of
from webapp.accounts.models import Role
from webapp.captures.models import Capture
from webapp.layout.validation import validated
from webapp.scenarios.models import ModelVersion, Scenario
from webapp.scenarios.views import model_file
from webapp.teaching import labelling, runs, serializers
from webapp.teaching.models import LabelledSet, Run


class Runs(mixins.CreateModelMixin, viewsets.ReadOnlyModelViewSet):
    """To retrain with the verdicts since, post the scenario alone."""

    queryset = Run.objects.select_related("job")
    serializer_class = serializers.TeachingRunSerializer
    filterset_fields = ["scenario"]

    def perform_create(self, serializer: BaseSerializer) -> None:
        asked = dict(serializer.validated_data)
        # A form cannot tell an empty list from none, and an empty one would withdraw every batch chosen before.
        batches = asked.pop("batches", [])
        chosen = [batch.pk for batch in batches] if "batches" in self.request.data else None
        serializer.instance = runs.start_teaching(by=user_of(self.request), batches=chosen, **asked)

    @extend_schema(request=None)
    @action(detail=True, methods=["post"])
    def cancel(self, request: Request, pk: str) -> Response:
        runs.cancel(self.get_object(), user_of(request))
        return self.retrieve(request)


class Models(mixins.CreateModelMixin, viewsets.ReadOnlyModelViewSet):
    queryset = ModelVersion.objects.select_related("threshold", "scenario")
    filterset_fields = ["scenario"]
    read_role = Role.VIEWER

    def get_serializer_class(self) -> type[BaseSerializer]:
        return serializers.ComparedModelSerializer if self.detail else serializers.ModelVersionSerializer

    def perform_create(self, serializer: BaseSerializer) -> None:
        asked = serializer.validated_data
        serializer.instance = runs.upload_model(asked["scenario"], asked["file"], user_of(self.request))

    @extend_schema(request=serializers.PromotionSerializer)
    @action(detail=True, methods=["post"])
    def promote(self, request: Request, pk: str) -> Response:
        """Makes it the scenario's active model; this is also how to roll back."""
        runs.promote(self.get_object(), user_of(request), **validated(serializers.PromotionSerializer, request.data))
        return self.retrieve(request)

    @extend_schema(request=None)
    @action(detail=True, methods=["post"])
    def compare(self, request: Request, pk: str) -> Response:
        runs.compare(self.get_object())
        return self.retrieve(request)

    @extend_schema(responses={(200, "application/octet-stream"): OpenApiTypes.BINARY})
    @action(detail=True, read_role=Role.SUPERVISOR)
    def file(self, request: Request, pk: str) -> FileResponse:
        return model_file(self.get_object())


class LabelledSets(mixins.CreateModelMixin, viewsets.ReadOnlyModelViewSet):
    queryset = LabelledSet.objects.all()
    serializer_class = serializers.LabelledSetSerializer
    filterset_fields = ["scenario"]

    def perform_create(self, serializer: BaseSerializer) -> None:
        asked = serializer.validated_data
        serializer.instance = runs.add_labelled_set(asked["scenario"], asked["file"], user_of(self.request))

    @extend_schema(request=serializers.SetUseSerializer)
    @action(detail=True, methods=["post"])
    def use(self, request: Request, pk: str) -> Response:
        in_use = validated(serializers.SetUseSerializer, request.data)["in_use"]
        runs.use_labelled_set(self.get_object(), in_use, user_of(request))
        return self.retrieve(request)


class Labels(APIView):
    serializer_class = serializers.LabelsSerializer
    read_role = Role.SUPERVISOR

    def get(self, request: Request, pk: int) -> Response:
        shapes, proposed = labelling.shapes_to_edit(get_object_or_404(Capture, pk=pk))
        return Response({"shapes": shapes, "proposed": proposed})

    def put(self, request: Request, pk: int) -> Response:
        capture = get_object_or_404(Capture, pk=pk)
        labelling.save_labels(capture, validated(self.serializer_class, request.data)["shapes"], user_of(request))
        return self.get(request, pk)


class Coco(APIView):
    read_role = Role.SUPERVISOR

    @extend_schema(responses=OpenApiTypes.OBJECT)
    def get(self, request: Request, pk: int) -> Response:
        return Response(labelling.coco_export(get_object_or_404(Scenario, pk=pk)))


router = SimpleRouter()
router.register("teaching-runs", Runs, "teaching-run")
router.register("models", Models)
router.register("labelled-sets", LabelledSets)
urlpatterns = [
    *router.urls,
    path("captures/<int:pk>/labels/", Labels.as_view(), name="capture-labels"),
    path("scenarios/<int:pk>/coco/", Coco.as_view(), name="scenario-coco"),
]
