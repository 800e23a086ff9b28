from dataclasses import asdict
from typing import Any

from django.db.models import QuerySet
from django.shortcuts import get_object_or_404
from django.urls import path
from drf_spectacular.utils import extend_schema
from rest_framework import generics
from rest_framework import serializers as s
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from inspection import findings
from webapp.accounts.access import user_of
from webapp.accounts.models import Role
from webapp.layout.validation import validated
from webapp.rates.serializers import EstimateSerializer
from webapp.scenarios.models import ModelVersion, Threshold
from webapp.tuning import advice, changes
from webapp.tuning.previews import Preview


class ThresholdRuleSerializer(s.Serializer):
    value = s.FloatField()
    per_label = s.DictField(child=s.FloatField(), default=dict, help_text="Classes that are set apart.")


class ThresholdRevertSerializer(s.Serializer):
    reason = s.CharField(max_length=1000)
    replaces = s.IntegerField(default=None, help_text="Refuse unless this setting is the one in force.")


class ThresholdChangeSerializer(ThresholdRuleSerializer, ThresholdRevertSerializer):
    pass


class ThresholdSettingSerializer(s.ModelSerializer):
    class Meta:
        model = Threshold
        fields = ["id", "model", "value", "per_label", "reason", "set_by", "set_at"]


class AlarmLoadSerializer(s.Serializer):
    alarms = s.IntegerField()
    batches = s.IntegerField()
    kilometres = s.FloatField()
    each = s.FloatField(allow_null=True, help_text="A kilometre on the track, and otherwise a train.")


class ChangedFaultSerializer(s.Serializer):
    capture = s.IntegerField()
    defect = s.IntegerField(allow_null=True)
    fault_class = s.CharField(source="label")
    box = s.ListField(child=s.FloatField())
    time = s.FloatField(allow_null=True)


class ScoreHistogramSerializer(s.Serializer):
    """Each list of counts starts with the captures under the floor. The last bin has no upper edge."""

    edges = s.ListField(child=s.FloatField())
    normal = s.ListField(child=s.IntegerField())
    faulty = s.ListField(child=s.IntegerField())
    unverified = s.ListField(child=s.IntegerField())
    held_out = s.BooleanField()


class ThresholdPreviewSerializer(s.Serializer):
    captures = s.IntegerField(source="history.captures")
    alarmed_captures = s.IntegerField()
    estimate = EstimateSerializer()
    load = AlarmLoadSerializer()
    load_now = AlarmLoadSerializer()
    lost = ChangedFaultSerializer(many=True, help_text="Confirmed faults that would have had no alarm.")
    gained = ChangedFaultSerializer(many=True, help_text="Known misses that would have had one.")
    histogram = ScoreHistogramSerializer()
    curve = EstimateSerializer(many=True, help_text="At each of the histogram's edges.")


class ThresholdTargetSerializer(s.Serializer):
    miss_rate = s.FloatField(required=False, min_value=1e-4, max_value=0.9999, help_text="A share: 0.02 for 2%.")
    alarms = s.FloatField(required=False, min_value=0.01, max_value=1e6, help_text="A train, or a kilometre.")

    def validate(self, attrs: dict[str, Any]) -> dict[str, Any]:
        if len(attrs) != 1:
            raise s.ValidationError("Give either miss_rate or alarms.")
        return attrs


class ThresholdAdviceSerializer(s.Serializer):
    text = s.CharField()
    value = s.FloatField(allow_null=True)
    more_audits = s.IntegerField(allow_null=True)
    more_faults = s.IntegerField(allow_null=True)


class BacklogDaysSerializer(s.Serializer):
    days = s.IntegerField(min_value=1, max_value=changes.MOST_DAYS_BACK)


class BacklogSerializer(BacklogDaysSerializer):
    findings = s.IntegerField()
    batches = s.IntegerField()
    released = s.IntegerField()


class RaisedAlarmsSerializer(s.Serializer):
    alarms = s.IntegerField()


def _version(pk: int) -> ModelVersion:
    return get_object_or_404(ModelVersion, pk=pk)


class Thresholds(generics.ListAPIView):
    """A model version's settings. The newest is in force."""

    queryset = Threshold.objects.none()
    serializer_class = ThresholdSettingSerializer

    def get_queryset(self) -> QuerySet[Threshold]:
        return _version(self.kwargs["pk"]).thresholds.all()

    @extend_schema(request=ThresholdChangeSerializer, responses={201: ThresholdSettingSerializer})
    def post(self, request: Request, pk: int) -> Response:
        asked = validated(ThresholdChangeSerializer, request.data)
        rule, by = findings.Threshold(asked["value"], asked["per_label"]), user_of(request)
        setting = changes.change_threshold(_version(pk), rule, asked["reason"], by, replaces=asked["replaces"])
        return Response(ThresholdSettingSerializer(setting).data, status=201)


class Revert(APIView):
    @extend_schema(request=ThresholdRevertSerializer, responses={201: ThresholdSettingSerializer})
    def post(self, request: Request, pk: int) -> Response:
        asked, earlier = validated(ThresholdRevertSerializer, request.data), get_object_or_404(Threshold, pk=pk)
        setting = changes.revert(earlier, asked["reason"], user_of(request), replaces=asked["replaces"])
        return Response(ThresholdSettingSerializer(setting).data, status=201)


class ThresholdPreview(APIView):
    """What a threshold would have done on recent history. It changes nothing."""

    write_role = Role.VIEWER

    @extend_schema(request=ThresholdRuleSerializer, responses=ThresholdPreviewSerializer)
    def post(self, request: Request, pk: int) -> Response:
        rule = findings.Threshold(**validated(ThresholdRuleSerializer, request.data))
        return Response(ThresholdPreviewSerializer(Preview(_version(pk), rule)).data)


class ThresholdAdvice(APIView):
    @extend_schema(parameters=[ThresholdTargetSerializer], responses=ThresholdAdviceSerializer)
    def get(self, request: Request, pk: int) -> Response:
        asked, version = validated(ThresholdTargetSerializer, request.query_params), _version(pk)
        preview = Preview(version, version.rule)
        if "alarms" in asked:
            return Response(asdict(advice.for_alarm_load(preview, asked["alarms"])))
        return Response(asdict(advice.for_miss_rate(preview, asked["miss_rate"])))


class Backlog(APIView):
    """Recent findings that cross the threshold in force and have no alarm. POST raises alarms for them."""

    @extend_schema(parameters=[BacklogDaysSerializer], responses=BacklogSerializer)
    def get(self, request: Request, pk: int) -> Response:
        days = validated(BacklogDaysSerializer, request.query_params)["days"]
        return Response(asdict(changes.backlog(_version(pk), days)))

    @extend_schema(request=BacklogDaysSerializer, responses=RaisedAlarmsSerializer)
    def post(self, request: Request, pk: int) -> Response:
        days = validated(BacklogDaysSerializer, request.data)["days"]
        return Response({"alarms": changes.raise_backlog(_version(pk), days, user_of(request))})


urlpatterns = [
    path("models/<int:pk>/thresholds/", Thresholds.as_view(), name="thresholds"),
    path("models/<int:pk>/threshold-preview/", ThresholdPreview.as_view(), name="threshold-preview"),
    path("models/<int:pk>/threshold-advice/", ThresholdAdvice.as_view(), name="threshold-advice"),
    path("models/<int:pk>/backlog/", Backlog.as_view(), name="threshold-backlog"),
    path("thresholds/<int:pk>/revert/", Revert.as_view(), name="threshold-revert"),
]
