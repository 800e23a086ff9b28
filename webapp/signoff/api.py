from django.shortcuts import get_object_or_404
from django.urls import path
from drf_spectacular.utils import extend_schema, extend_schema_field
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from webapp.accounts.access import user_of
from webapp.accounts.models import Role
from webapp.captures.models import Batch
from webapp.layout.validation import validated
from webapp.signoff.coverage import coverage_of
from webapp.signoff.models import SignOff
from webapp.signoff.panel import panel
from webapp.signoff.signing import LONGEST_REASON, SIGNED, acknowledge, sign_off
from webapp.signoff.states import State


@extend_schema_field({"type": "string", "description": ", ".join(State.values)})
class StateField(serializers.CharField):
    """One of `State`."""


class ViewSerializer(serializers.Serializer):
    camera = serializers.CharField()
    side = serializers.CharField(allow_blank=True, help_text="The car's own.")
    seen = StateField()
    fates = serializers.DictField(child=serializers.IntegerField(), help_text="Pictures, by what became of them.")


class CarCoverageSerializer(serializers.Serializer):
    car = serializers.IntegerField(source="seat.car_id")
    number = serializers.CharField(source="seat.car.number")
    batch = serializers.IntegerField(source="seat.batch_id")
    position = serializers.IntegerField(source="seat.position")
    reversed = serializers.BooleanField(source="seat.reversed")
    state = StateField()
    alarms = serializers.IntegerField()
    defects = serializers.IntegerField()
    views = ViewSerializer(many=True)
    doubts = serializers.ListField(child=serializers.CharField())


class StretchSerializer(serializers.Serializer):
    camera = serializers.CharField()
    start_m = serializers.FloatField()
    end_m = serializers.FloatField()
    seen = StateField()
    fate = serializers.CharField()


class CoverageSerializer(serializers.Serializer):
    state = StateField()
    fates = serializers.DictField(child=serializers.IntegerField(), help_text="Captures, by what became of them.")
    unplaced = serializers.IntegerField(help_text="Captures with no car or place.")
    silent_cameras = serializers.ListField(child=serializers.CharField())
    missing_pictures = serializers.IntegerField()
    missing_metres = serializers.FloatField()
    awaited = serializers.IntegerField(help_text="Files that were listed and never arrived.")
    cars = CarCoverageSerializer(many=True)
    stretches = StretchSerializer(many=True)


class SignOffSerializer(serializers.ModelSerializer):
    decision = serializers.CharField(help_text="released, held or reopened.")

    class Meta:
        model = SignOff
        fields = ["id", "batch", "decision", "by", "at", "reason", "outstanding"]


class ObstacleSerializer(serializers.Serializer):
    kind = serializers.CharField()
    count = serializers.IntegerField()


class StandingSerializer(serializers.Serializer):
    state = serializers.CharField(source="coverage.batch.state")
    completed_at = serializers.DateTimeField(source="coverage.batch.completed_at", allow_null=True)
    obstacles = ObstacleSerializer(many=True, help_text="Only a supervisor may release over these, with a reason.")
    stamp = serializers.CharField(help_text="Send it with a release, to be refused if the open faults have changed.")
    history = SignOffSerializer(many=True, source="coverage.batch.signoffs")


class SignatureSerializer(serializers.Serializer):
    outcome = serializers.ChoiceField(list(SIGNED), source="decision")
    reason = serializers.CharField(required=False, allow_blank=True, max_length=LONGEST_REASON)
    stamp = serializers.CharField(required=False, allow_blank=True)


class BatchCoverage(APIView):
    @extend_schema(responses=CoverageSerializer)
    def get(self, request: Request, pk: int) -> Response:
        """The state of each car or stretch of a batch, with what was expected and never arrived."""
        return Response(CoverageSerializer(coverage_of(get_object_or_404(Batch, pk=pk))).data)


class BatchSignOff(APIView):
    write_role = Role.INSPECTOR

    @extend_schema(responses=StandingSerializer)
    def get(self, request: Request, pk: int) -> Response:
        """What stands in the way of a release, and who signed what before."""
        return Response(StandingSerializer(panel(get_object_or_404(Batch, pk=pk))).data)

    @extend_schema(request=SignatureSerializer, responses={201: SignOffSerializer})
    def post(self, request: Request, pk: int) -> Response:
        """Releases or holds the batch."""
        asked = validated(SignatureSerializer, request.data)
        signed = sign_off(get_object_or_404(Batch, pk=pk), user_of(request), **asked)
        return Response(SignOffSerializer(signed).data, status=201)


class Acknowledgement(APIView):
    write_role = Role.VIEWER

    @extend_schema(request=None, responses={204: None})
    def post(self, request: Request, pk: int) -> Response:
        """You have seen that a batch that you released was reopened."""
        acknowledge(user_of(request), get_object_or_404(Batch, pk=pk))
        return Response(status=204)


urlpatterns = [
    path("batches/<int:pk>/coverage/", BatchCoverage.as_view(), name="batch-coverage"),
    path("batches/<int:pk>/sign-off/", BatchSignOff.as_view(), name="batch-signoff"),
    path("batches/<int:pk>/sign-off/acknowledge/", Acknowledgement.as_view(), name="batch-acknowledge"),
]
