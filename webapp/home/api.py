from django.urls import path
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from webapp.accounts.access import user_of
from webapp.home.overview import Overview
from webapp.signoff.api import SignOffSerializer


class NamedSerializer(serializers.Serializer):
    id = serializers.IntegerField()
    name = serializers.CharField(source="__str__")


class WaitingBatchSerializer(serializers.Serializer):
    id = serializers.IntegerField(source="batch.pk")
    name = serializers.CharField(source="batch.name")
    urgent = serializers.BooleanField(source="batch.urgent")
    due_at = serializers.DateTimeField(source="batch.due_at")
    overdue = serializers.BooleanField()
    owner = serializers.IntegerField(source="batch.owner_id", allow_null=True)
    captures = serializers.IntegerField(source="coverage.arrived")
    waiting = serializers.IntegerField()
    not_inspected = serializers.IntegerField()
    incomplete = serializers.BooleanField(source="coverage.incomplete", help_text="Something expected never arrived.")
    alarms = serializers.IntegerField()
    critical = serializers.IntegerField()


class LeftOpenSerializer(serializers.Serializer):
    batch = serializers.IntegerField(source="batch.pk")
    alarms = serializers.IntegerField()


class ReasonCountSerializer(serializers.Serializer):
    reason = serializers.CharField(allow_blank=True, help_text="Empty for captures that are only waiting their turn.")
    captures = serializers.IntegerField()


class OverviewSerializer(serializers.Serializer):
    counts = serializers.DictField(child=serializers.IntegerField())
    reopened = SignOffSerializer(many=True, help_text="Batches that you released and that have been reopened.")
    batches = WaitingBatchSerializer(many=True, help_text="The most urgent of those in review.")
    held = NamedSerializer(many=True)
    pressing_alarms = NamedSerializer(many=True)
    shift_start = serializers.DateTimeField()
    left_open = LeftOpenSerializer(many=True)
    not_inspected = ReasonCountSerializer(many=True)
    quiet_cameras = NamedSerializer(many=True)
    drifting_cameras = NamedSerializer(many=True)
    quiet_workers = NamedSerializer(many=True)
    inspecting_workers = serializers.IntegerField()


class Home(APIView):
    @extend_schema(responses=OverviewSerializer)
    def get(self, request: Request) -> Response:
        """What the home page shows."""
        return Response(OverviewSerializer(Overview(user_of(request))).data)


urlpatterns = [path("home/", Home.as_view(), name="home")]
