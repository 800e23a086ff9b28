from functools import cached_property
from typing import Any

from drf_spectacular.utils import extend_schema_field
from rest_framework import serializers

from webapp.accounts.models import inspectors
from webapp.captures.models import Batch, BatchCar, Capture
from webapp.captures.progress import progress_of
from webapp.captures.runs import arcs_of, bad_stretches
from webapp.fleet.models import End, Side
from webapp.intake.facts import MOST_SHOTS
from webapp.intake.serializers import SheetSerializer, Strict
from webapp.intake.troubles import problems_of
from webapp.scenarios.models import Camera


def _camera(**options: Any) -> serializers.SlugRelatedField:
    return serializers.SlugRelatedField(slug_field="name", queryset=Camera.objects.all(), **options)


class BatchProgressSerializer(serializers.Serializer):
    captures, inspected, waiting, without_model, not_inspected = (serializers.IntegerField() for _each in range(5))
    awaited, alarms, open_alarms, confirmed = (serializers.IntegerField() for _each in range(4))
    reasons = serializers.SerializerMethodField()
    finished = serializers.BooleanField(help_text="The upload is complete and no capture is waiting.")

    def get_reasons(self, progress: Any) -> dict[str, int]:
        return dict(progress.reasons)


class ConsistCarSerializer(serializers.ModelSerializer):
    number = serializers.CharField(source="car.number")

    class Meta:
        model = BatchCar
        fields = ["position", "car", "number", "reversed"]


class ArcingSerializer(serializers.Serializer):
    count = serializers.IntegerField()
    longest, seconds, inspected_seconds = (serializers.FloatField() for _each in range(3))
    rate = serializers.FloatField(allow_null=True)


class BadStretchSerializer(serializers.Serializer):
    alarm = serializers.IntegerField()
    task = serializers.CharField()
    start_m, end_m = serializers.FloatField(), serializers.FloatField()
    fasteners = serializers.IntegerField(allow_null=True)
    area = serializers.FloatField(allow_null=True)


class BatchSerializer(serializers.ModelSerializer):
    train = serializers.CharField(read_only=True, allow_null=True)
    owner = serializers.SlugRelatedField(slug_field="username", queryset=inspectors(), allow_null=True, required=False)
    progress = serializers.SerializerMethodField()

    class Meta:
        model = Batch
        read_only_fields = [
            *("key", "kind", "state", "track", "start_m", "end_m"),
            *("taken_at", "created_at", "completed_at"),
        ]
        fields = ["id", "name", "train", "due_at", "urgent", "owner", "progress", *read_only_fields]

    @extend_schema_field(BatchProgressSerializer)
    def get_progress(self, batch: Batch) -> Any:
        return self._progress.to_representation((self.context.get("progress") or progress_of([batch]))[batch.pk])

    @cached_property
    def _progress(self) -> BatchProgressSerializer:
        """One for a whole list, since each copies its fields."""
        return BatchProgressSerializer()


class BatchDetailSerializer(BatchSerializer):
    cameras: Any = serializers.SlugRelatedField(slug_field="name", many=True, read_only=True)
    consist = serializers.SerializerMethodField()
    sheets = SheetSerializer(many=True, read_only=True)
    problems = serializers.SerializerMethodField()
    arcs = serializers.SerializerMethodField()
    bad_stretches = serializers.SerializerMethodField()

    class Meta(BatchSerializer.Meta):
        fields = [*BatchSerializer.Meta.fields, "cameras", "consist", "sheets", "problems", "arcs", "bad_stretches"]

    @extend_schema_field(ConsistCarSerializer(many=True))
    def get_consist(self, batch: Batch) -> Any:
        return ConsistCarSerializer(batch.consist.select_related("car"), many=True).data

    def get_problems(self, batch: Batch) -> list[str]:
        return problems_of(batch)

    @extend_schema_field(ArcingSerializer(allow_null=True))
    def get_arcs(self, batch: Batch) -> Any:
        return (arcs := arcs_of(batch)) and ArcingSerializer(arcs).data

    @extend_schema_field(BadStretchSerializer(many=True))
    def get_bad_stretches(self, batch: Batch) -> Any:
        return BadStretchSerializer(bad_stretches(batch), many=True).data


class CaptureSerializer(serializers.ModelSerializer):
    camera = serializers.CharField(allow_null=True)
    car_number = serializers.CharField(source="car", allow_null=True)
    sha256 = serializers.CharField(source="original.sha256")
    width = serializers.IntegerField(source="original.width", allow_null=True)
    height = serializers.IntegerField(source="original.height", allow_null=True)
    duration = serializers.FloatField(source="original.duration", allow_null=True)

    class Meta:
        model = Capture
        fields = [
            *("id", "batch", "name", "camera", "taken_at", "car", "car_number", "end", "side", "shot", "reversed"),
            *("start_m", "end_m", "problem", "status", "reason", "score", "inspection"),
            *("sha256", "width", "height", "duration"),
        ]


class CaptureCorrectionSerializer(Strict):
    camera = _camera(required=False)
    car = serializers.CharField(required=False, allow_blank=True, max_length=40, help_text="Its number.")
    end = serializers.ChoiceField(End.choices, required=False, allow_blank=True)
    side = serializers.ChoiceField(Side.choices, required=False, allow_blank=True, help_text="The car's own.")
    shot = serializers.IntegerField(required=False, min_value=0, max_value=MOST_SHOTS, help_text="From 0 at the A end.")
    place = serializers.CharField(required=False, allow_blank=True, max_length=60)
    end_place = serializers.CharField(required=False, allow_blank=True, max_length=60)


class CarCorrectionSerializer(Strict):
    number = serializers.CharField(max_length=40)
    reversed = serializers.BooleanField(default=False)


class ExpectedCamerasSerializer(Strict):
    cameras = _camera(many=True)


class AgainSerializer(Strict):
    everything = serializers.BooleanField(default=False, help_text="Not only the captures that are not inspected.")
    queued = serializers.IntegerField(read_only=True)
