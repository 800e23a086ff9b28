from typing import Any

from rest_framework import serializers

from webapp.accounts.models import User
from webapp.layout.fields import pixels_field
from webapp.maps.places import place
from webapp.triage import bulk
from webapp.triage.models import Alarm, BulkDismissal, Harmless, Verdict
from webapp.triage.queue import HAND
from webapp.triage.verdicts import ON_ALARMS

BY_HAND = [(source.value, source.label) for source in (Verdict.Source.BROWSING, Verdict.Source.FIELD)]


def ids(most: int, **options: Any) -> serializers.ListField:
    each = serializers.IntegerField(min_value=1, max_value=2**63 - 1)
    return serializers.ListField(child=each, max_length=most, **options)


def note() -> serializers.CharField:
    return serializers.CharField(required=False, allow_blank=True, max_length=2000)


class VerdictSerializer(serializers.ModelSerializer):
    by_name = serializers.CharField(source="by")

    class Meta:
        model = Verdict
        fields = [
            *("id", "capture", "alarm", "defect", "decision", "source", "label", "box", "outline", "time", "reason"),
            *("note", "bulk", "replaces", "by", "by_name", "at", "simulated"),
        ]


class AlarmSerializer(serializers.ModelSerializer):
    box = serializers.ListField(source="finding.box", child=serializers.FloatField())
    outline = serializers.JSONField(source="finding.outline")
    part = serializers.CharField(source="finding.part")
    time = serializers.FloatField(source="finding.time", allow_null=True)
    inspection = serializers.IntegerField(source="finding.inspection_id")
    car = serializers.IntegerField(source="capture.car_id", allow_null=True)
    place = serializers.SerializerMethodField()
    due_at = serializers.DateTimeField()
    overdue = serializers.BooleanField()
    stops_once_confirmed = serializers.BooleanField(
        help_text="It becomes a stop defect if it is confirmed. Until then, it ranks between stops and repairs."
    )

    class Meta:
        model = Alarm
        fields = [
            *("id", "revision", "state", "severity", "label", "score", "scenario", "batch", "capture", "inspection"),
            *("threshold", "car", "place", "part", "box", "outline", "time", "start_s", "end_s", "start_m", "end_m"),
            *("area", "run_count", "run_length", "defect", "because", "recalls", "spot_check_of", "assignee"),
            *("raised_at", "due_at", "overdue", "stops_once_confirmed"),
        ]

    def get_place(self, alarm: Alarm) -> str:
        return place(alarm)


class ExplainedAlarmSerializer(AlarmSerializer):
    """An alarm with what explains it: the original file, the model version, the threshold and every verdict."""

    file = serializers.CharField(source="capture.name")
    sha256 = serializers.CharField(source="capture.original.sha256")
    model = serializers.IntegerField(source="threshold.model_id")
    model_name = serializers.CharField(source="threshold.model")
    limit = serializers.FloatField(help_text="The threshold for its class.")
    verdicts = VerdictSerializer(source="history", many=True)

    class Meta(AlarmSerializer.Meta):
        fields = [*AlarmSerializer.Meta.fields, "file", "sha256", "model", "model_name", "limit", "verdicts"]


class JudgementSerializer(serializers.Serializer):
    decision = serializers.ChoiceField([(decision.value, decision.label) for decision in ON_ALARMS])
    reason = serializers.ChoiceField(Harmless.choices, required=False, help_text="Needed to dismiss.")
    label = serializers.CharField(required=False, max_length=200, help_text="To confirm it as another class.")  # type: ignore[assignment]
    same_defect = serializers.BooleanField(required=False, help_text="Accepts a doubtful match with `recalls`.")
    revision = serializers.IntegerField(
        required=False, help_text="The alarm's, as you saw it. It is refused if the alarm has changed since."
    )
    note = note()


class DealSerializer(serializers.Serializer):
    keep = ids(50, required=False, help_text="Alarms to go on holding.")
    skip = ids(5000, required=False, help_text="Alarms not to be given.")
    count = serializers.IntegerField(min_value=0, max_value=50, default=HAND, help_text="0 lets go of all.")


class HandSerializer(serializers.Serializer):
    alarms = AlarmSerializer(many=True, help_text="Yours for a minute; ask again to keep them.")
    waiting = serializers.IntegerField(help_text="All that match the filters, whoever holds them.")


class AssignmentSerializer(serializers.Serializer):
    assignee = serializers.PrimaryKeyRelatedField(
        queryset=User.objects.all(), allow_null=True, pk_field=serializers.IntegerField()
    )


class MissSerializer(serializers.Serializer):
    label = serializers.CharField(max_length=200)  # type: ignore[assignment]
    box = pixels_field(4)
    outline = serializers.ListField(child=pixels_field(2), required=False, max_length=2000)
    time = serializers.FloatField(required=False, allow_null=True, help_text="Seconds into a video.")
    source = serializers.ChoiceField(BY_HAND, default=Verdict.Source.BROWSING.value)  # type: ignore[assignment]
    note = note()


class NoteSerializer(serializers.Serializer):
    note = note()


class BulkDismissalSerializer(serializers.ModelSerializer):
    alarms = ids(bulk.MOST, write_only=True)
    dismissed = serializers.IntegerField(read_only=True)

    class Meta:
        model = BulkDismissal
        fields = ["id", "alarms", "reason", "dismissed", "spot_checks", "by", "at", "undone_at"]
        read_only_fields = ["spot_checks", "by", "at", "undone_at"]


class GallerySerializer(serializers.Serializer):
    groups = serializers.ListField(child=ids(bulk.MOST))
    alone = ids(bulk.MOST)
    not_compared = serializers.IntegerField(help_text="Ask again for these.")
