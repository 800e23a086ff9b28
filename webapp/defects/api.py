from django.shortcuts import get_object_or_404
from django.urls import path
from drf_spectacular.utils import extend_schema, inline_serializer
from rest_framework import serializers, viewsets
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.routers import SimpleRouter
from rest_framework.views import APIView

from webapp.accounts.access import user_of
from webapp.accounts.models import Role
from webapp.captures.models import Capture
from webapp.defects import repairs
from webapp.defects.filters import DefectFilter
from webapp.defects.models import Defect, Severity, SeverityRule, Step
from webapp.defects.ranking import SETTINGS, set_rule
from webapp.defects.severity import Rules, fault_classes
from webapp.layout.validation import validated
from webapp.maps.places import place
from webapp.scenarios.models import Scenario
from webapp.triage.serializers import ids, note

MOST_PICTURES = 100


class StepSerializer(serializers.ModelSerializer):
    class Meta:
        model = Step
        fields = ["action", "state", "severity", "due_at", "note", "capture", "by", "at", "simulated"]


class DefectSerializer(serializers.ModelSerializer):
    car = serializers.IntegerField(source="capture.car_id", allow_null=True)
    place = serializers.SerializerMethodField()
    overdue = serializers.BooleanField()
    steps = StepSerializer(many=True)

    class Meta:
        model = Defect
        fields = [
            *("id", "state", "severity", "scenario", "label", "part", "car", "place", "capture", "box", "time"),
            *("start_m", "end_m", "area", "seconds", "run_count", "run_length", "earlier"),
            *("opened_at", "due_at", "overdue", "closed_at", "steps"),
        ]

    def get_place(self, defect: Defect) -> str:
        return place(defect)


class AdvanceSerializer(serializers.Serializer):
    state = serializers.ChoiceField(Defect.State.choices)
    note = note()
    capture = serializers.PrimaryKeyRelatedField(
        queryset=Capture.objects.all(),
        required=False,
        pk_field=serializers.IntegerField(),
        help_text="To verify it: one of its later pictures.",
    )


class PrioritySerializer(serializers.Serializer):
    severity = serializers.ChoiceField(Severity.choices)
    due_at = serializers.DateTimeField(default=None, allow_null=True)
    reason = serializers.CharField(max_length=2000)


class Defects(viewsets.ReadOnlyModelViewSet):
    queryset = Defect.objects.with_places().prefetch_related("steps")
    serializer_class = DefectSerializer
    filterset_class = DefectFilter
    write_role = Role.SUPERVISOR

    @extend_schema(request=AdvanceSerializer)
    @action(detail=True, methods=["post"], write_role=Role.INSPECTOR)
    def advance(self, request: Request, pk: str) -> Response:
        """Orders the repair, reports it done, or verifies it."""
        repairs.advance(self.get_object(), user_of(request), **validated(AdvanceSerializer, request.data))
        return self.retrieve(request)

    @extend_schema(request=PrioritySerializer)
    @action(detail=True, methods=["post"])
    def priority(self, request: Request, pk: str) -> Response:
        repairs.reprioritise(self.get_object(), user_of(request), **validated(PrioritySerializer, request.data))
        return self.retrieve(request)

    @extend_schema(responses=inline_serializer("LaterPictures", {"captures": ids(MOST_PICTURES)}))
    @action(detail=True, url_path="later-pictures")
    def later_pictures(self, request: Request, pk: str) -> Response:
        """The captures on which it can be verified, newest first."""
        later = repairs.later_pictures(self.get_object()).values_list("pk", flat=True)
        return Response({"captures": later[:MOST_PICTURES]})


class SeverityRuleSerializer(serializers.ModelSerializer):
    class Meta:
        model = SeverityRule
        fields = ["label", *SETTINGS]


class Severities(APIView):
    @extend_schema(responses=SeverityRuleSerializer(many=True))
    def get(self, request: Request, pk: int) -> Response:
        """The rule in force for each of the scenario's classes."""
        scenario = get_object_or_404(Scenario, pk=pk)
        return Response(
            SeverityRuleSerializer(list(map(Rules(scenario).rule, fault_classes(scenario))), many=True).data
        )

    @extend_schema(request=SeverityRuleSerializer, responses=SeverityRuleSerializer)
    def post(self, request: Request, pk: int) -> Response:
        """Sets one class's rule. Unless `floods` is given, a stop class is critical at once."""
        settings = validated(SeverityRuleSerializer, request.data)
        settings.setdefault("floods", False)
        rule = set_rule(get_object_or_404(Scenario, pk=pk), user_of(request), **settings)
        return Response(SeverityRuleSerializer(rule).data)


router = SimpleRouter()
router.register("defects", Defects)
urlpatterns = [*router.urls, path("scenarios/<int:pk>/severities/", Severities.as_view(), name="scenario-severities")]
