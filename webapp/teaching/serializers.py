from typing import Any

from drf_spectacular.utils import extend_schema_field
from rest_framework import serializers

from webapp.captures.models import Batch
from webapp.layout.fields import points_field
from webapp.scenarios.models import ModelVersion
from webapp.teaching.models import Comparison, LabelledSet, Run
from webapp.teaching.runs import latest_comparison


class ErrandSerializer(serializers.ModelSerializer):
    state = serializers.CharField(source="job.state", read_only=True)
    error = serializers.CharField(source="job.error", read_only=True)


class TeachingRunSerializer(ErrandSerializer):
    batches = serializers.PrimaryKeyRelatedField(
        queryset=Batch.objects.all(),
        many=True,
        required=False,
        write_only=True,
        help_text="All the batches that are to count as normal. Leave it out to keep those chosen before.",
    )
    target_false_alarm_rate = serializers.FloatField(min_value=0.0001, max_value=0.5, required=False)
    steps = serializers.IntegerField(min_value=1, max_value=10**7, required=False, allow_null=True)
    options = serializers.DictField(child=serializers.CharField(max_length=50), required=False)

    class Meta:
        model = Run
        fields = [
            *("id", "scenario", "batches", "method", "target_false_alarm_rate", "steps", "harmless", "options"),
            *("state", "error", "stage", "done", "total", "losses", "classes", "version", "started_by", "started_at"),
        ]
        read_only_fields = ["stage", "done", "total", "losses", "classes", "version", "started_by", "started_at"]

    def validate_options(self, options: dict[str, str]) -> dict[str, str]:
        if not all(key.isidentifier() for key in options):
            raise serializers.ValidationError("An option's name is one word.")
        return options


class ModelComparisonSerializer(ErrandSerializer):
    class Meta:
        model = Comparison
        fields = ["active", "state", "error", "done", "total", "rates", "faults_checked", "lost", "gained"]


class ModelVersionSerializer(serializers.ModelSerializer):
    file = serializers.FileField(write_only=True)
    card = serializers.JSONField(source="card_data", read_only=True)
    threshold = serializers.FloatField(source="threshold.value", read_only=True)

    class Meta:
        model = ModelVersion
        fields = ["id", "scenario", "file", "number", "sha256", "threshold", "card", "created_at", "activated_at"]
        read_only_fields = ["number", "sha256", "created_at", "activated_at"]


class ComparedModelSerializer(ModelVersionSerializer):
    comparison = serializers.SerializerMethodField()

    class Meta(ModelVersionSerializer.Meta):
        fields = [*ModelVersionSerializer.Meta.fields, "comparison"]

    @extend_schema_field(ModelComparisonSerializer(allow_null=True))
    def get_comparison(self, version: ModelVersion) -> dict[str, Any] | None:
        comparison = latest_comparison(version)
        return ModelComparisonSerializer(comparison).data if comparison else None


class PromotionSerializer(serializers.Serializer):
    reason = serializers.CharField(default="", allow_blank=True, max_length=1000)


class LabelledSetSerializer(serializers.ModelSerializer):
    file = serializers.FileField(write_only=True)

    class Meta:
        model = LabelledSet
        fields = ["id", "scenario", "file", "name", "sha256", "in_use", "added_by", "added_at"]
        read_only_fields = ["name", "sha256", "in_use", "added_by", "added_at"]


class SetUseSerializer(serializers.Serializer):
    in_use = serializers.BooleanField()


class LabelShapeSerializer(serializers.Serializer):
    label = serializers.CharField(max_length=100)  # type: ignore[assignment]
    points = points_field(2)


class LabelsSerializer(serializers.Serializer):
    shapes = serializers.ListField(child=LabelShapeSerializer(), max_length=500)
    proposed = serializers.BooleanField(read_only=True, help_text="These are the model's; nobody has saved any yet.")
