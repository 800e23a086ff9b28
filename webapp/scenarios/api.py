from typing import Any

from rest_framework import mixins, serializers, viewsets
from rest_framework.routers import SimpleRouter

from webapp.accounts.access import user_of
from webapp.layout.fields import points_field
from webapp.saving import SavedByRule
from webapp.scenarios.models import Camera, Scenario
from webapp.scenarios.setup import add_scenario, save_camera


class ScenarioSerializer(serializers.ModelSerializer):
    threshold = serializers.FloatField(source="active_model.threshold.value", read_only=True, allow_null=True)

    class Meta:
        model = Scenario
        fields = ["id", "name", "task", "active_model", "threshold", "cameras"]
        read_only_fields = ["active_model", "cameras"]


class Scenarios(mixins.CreateModelMixin, viewsets.ReadOnlyModelViewSet):
    queryset = Scenario.objects.select_related("active_model__threshold").prefetch_related("cameras")
    serializer_class = ScenarioSerializer
    filterset_fields = ["task", "name"]

    def perform_create(self, serializer: serializers.BaseSerializer) -> None:
        serializer.instance = add_scenario(**serializer.validated_data, by=user_of(self.request))


class CameraSerializer(serializers.ModelSerializer):
    metres_per_pixel = serializers.FloatField(required=False, allow_null=True, min_value=1e-6, max_value=1)
    ignored = serializers.ListField(
        child=points_field(3), required=False, max_length=100, help_text="Outlines of the zones that are not inspected."
    )

    class Meta:
        model = Camera
        fields = [
            *("id", "scenario", "name", "view", "side", "pictures_per_car"),
            *("metres_per_pixel", "along", "ignored", "last_seen", "drift"),
        ]

    def validate_scenario(self, scenario: Scenario) -> Scenario:
        if isinstance(self.instance, Camera) and self.instance.scenario != scenario:
            raise serializers.ValidationError("A camera's history belongs to its scenario. Add a new camera instead.")
        return scenario


class Cameras(SavedByRule, mixins.CreateModelMixin, mixins.UpdateModelMixin, viewsets.ReadOnlyModelViewSet):
    queryset = Camera.objects.all()
    serializer_class = CameraSerializer
    filterset_fields = ["scenario", "name"]

    def save(self, row: Camera, **rest: Any) -> None:
        save_camera(row, user_of(self.request))


router = SimpleRouter()
router.register("scenarios", Scenarios)
router.register("cameras", Cameras)
urlpatterns = router.urls
