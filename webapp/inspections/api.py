from rest_framework import serializers, viewsets
from rest_framework.routers import SimpleRouter

from webapp.inspections.models import Finding, Inspection


class InspectionFindingSerializer(serializers.ModelSerializer):
    class Meta:
        model = Finding
        fields = ["id", "label", "score", "fault", "box", "outline", "part", "time"]


class InspectionSerializer(serializers.ModelSerializer):
    findings = InspectionFindingSerializer(many=True, read_only=True)
    threshold = serializers.FloatField(source="threshold.value", read_only=True, allow_null=True)

    class Meta:
        model = Inspection
        fields = [
            *("id", "capture", "model", "threshold", "status", "reason", "score", "findings"),
            *("frames", "frames_inspected", "gaps", "references", "ignored", "quality", "finished_at"),
        ]


class Inspections(viewsets.ReadOnlyModelViewSet):
    """Every run of a model on a capture, with all its findings, whether or not they alarmed."""

    queryset = Inspection.objects.select_related("threshold").prefetch_related("findings")
    serializer_class = InspectionSerializer
    filterset_fields = ["capture", "capture__batch", "model"]


router = SimpleRouter()
router.register("inspections", Inspections)
urlpatterns = router.urls
