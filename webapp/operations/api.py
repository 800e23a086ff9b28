from django.http import HttpResponse
from django.urls import path
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema
from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4
from rest_framework import serializers, viewsets
from rest_framework.decorators import action
from rest_framework.renderers import BaseRenderer
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.routers import SimpleRouter
from rest_framework.views import APIView

from webapp.accounts.access import user_of
from webapp.accounts.models import Role
from webapp.jobs.models import Job
from webapp.layout.validation import validated
from webapp.operations import backlog, metrics, retention
from webapp.operations.models import Retention


class JobSerializer(serializers.ModelSerializer):
    class Meta:
        model = Job
        fields = ["id", "queue", "state", "batch", "attempts", "worker", "error", "created_at", "finished_at"]


class Jobs(viewsets.ReadOnlyModelViewSet):
    queryset = Job.objects.all()
    serializer_class = JobSerializer
    filterset_fields = ["queue", "state"]
    read_role = Role.SUPERVISOR

    @extend_schema(request=None, responses={204: None})
    @action(detail=True, methods=["post"])
    def retry(self, request: Request, pk: str) -> Response:
        """Queues a failed job's work again."""
        backlog.retry(Job.objects.filter(pk=self.get_object().pk), user_of(request))
        return Response(status=204)


class RetentionSerializer(serializers.ModelSerializer):
    class Meta:
        model = Retention
        fields = ["days"]
        extra_kwargs = {"days": {"required": True}}


class RetentionView(APIView):
    """How long uneventful originals are kept. Null keeps everything."""

    serializer_class = RetentionSerializer
    read_role = Role.SUPERVISOR

    def get(self, request: Request) -> Response:
        return Response({"days": retention.days_kept()})

    def put(self, request: Request) -> Response:
        retention.set_days(validated(RetentionSerializer, request.data)["days"], user_of(request))
        return self.get(request)


class Metrics(APIView):
    """The depot's figures in Prometheus's text format."""

    def perform_content_negotiation(self, request: Request, force: bool = False) -> tuple[BaseRenderer, str]:
        return super().perform_content_negotiation(request, force=True)  # the renderer only ever writes errors

    @extend_schema(responses={(200, "text/plain"): OpenApiTypes.STR})
    def get(self, request: Request) -> HttpResponse:
        return HttpResponse(metrics.exposition(), content_type=CONTENT_TYPE_PLAIN_0_0_4)


router = SimpleRouter()
router.register("jobs", Jobs)
urlpatterns = [
    path("metrics/", Metrics.as_view(), name="metrics"),
    path("retention/", RetentionView.as_view(), name="retention"),
    *router.urls,
]
