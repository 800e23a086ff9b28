from typing import Any

from django.utils.translation import gettext as _
from rest_framework import serializers as s

from webapp.layout.fields import pixels_field
from webapp.rates import audits
from webapp.rates.evidence import Shown
from webapp.rates.forms import MOST_AUDITS, PER_BATCH
from webapp.rates.models import Audit


class RateSerializer(s.Serializer):
    known = s.BooleanField(help_text="False when there is nothing to go by.")
    value = s.FloatField(allow_null=True, help_text="Null when only the bounds can be stated.")
    low = s.FloatField(help_text="Of the 95% interval.")
    high = s.FloatField()
    count = s.IntegerField(help_text="The numerator, as far as people saw it.")
    of = s.IntegerField(help_text="The denominator, as far as people saw it.")
    estimated_count = s.FloatField(allow_null=True, help_text="The numerator, weighted.")
    estimated_of = s.FloatField(allow_null=True, help_text="The denominator, weighted; with no value, its limit.")


class MissCountSerializer(s.Serializer):
    estimate = s.FloatField(help_text="Unbiased, from audits and reviewed alarms. Zero is no proof that there is none.")
    least = s.IntegerField(help_text="Known, however they were found.")
    low = s.FloatField()
    high = s.FloatField()


class EstimateSerializer(s.Serializer):
    miss_rate = RateSerializer(source="miss")
    false_alarm_rate = RateSerializer(source="false_alarm")
    missed_captures = MissCountSerializer(source="misses")


class SummarySerializer(s.Serializer):
    estimate = EstimateSerializer()
    dismissed_share = RateSerializer()
    coverage = RateSerializer()
    batches = s.IntegerField()
    captures = s.IntegerField()
    inspected = s.IntegerField()
    missing = s.IntegerField(help_text="Pictures that were expected and never arrived.")
    kilometres = s.FloatField()
    missing_kilometres = s.FloatField()
    alarms = s.IntegerField()
    unsettled = s.IntegerField()
    alarms_per_batch = s.FloatField(allow_null=True)
    alarms_per_kilometre = s.FloatField(allow_null=True)
    field_finds = s.IntegerField()
    drawn_faults = s.IntegerField()
    audits_drawn = s.IntegerField()
    audits_answered = s.IntegerField()
    audits_unsure = s.IntegerField()
    median_wait = s.FloatField(allow_null=True, help_text="Seconds from an alarm to its first verdict.")
    slowest_tenth_wait = s.FloatField(allow_null=True)


class ScopedRatesSerializer(s.Serializer):
    scenario = s.IntegerField(source="scope.scenario.pk")
    first = s.DateField(source="scope.period.first")
    last = s.DateField(source="scope.period.last")
    version = s.IntegerField(source="scope.version.pk", allow_null=True)
    fault_class = s.CharField(source="scope.label", help_text="Empty for all classes.")
    figures = SummarySerializer()


class ScenarioRatesSerializer(ScopedRatesSerializer):
    trend = ScopedRatesSerializer(many=True)
    classes = ScopedRatesSerializer(many=True)
    versions = ScopedRatesSerializer(many=True)


class PeriodQuery(s.Serializer):
    first = s.DateField(required=False, help_text="By default, the period is the last 30 days.")
    last = s.DateField(required=False)


class ScopeQuery(PeriodQuery):
    version = s.IntegerField(required=False, help_text="A model version's id.")
    label = s.CharField(required=False, help_text="A class.")  # type: ignore[assignment]


class EvidenceQuery(s.Serializer):
    show = s.ChoiceField(Shown.choices)
    page = s.IntegerField(required=False, min_value=1)


class TileSerializer(s.Serializer):
    capture = s.IntegerField()
    taken_at = s.DateTimeField()
    place = s.CharField()
    picture = s.CharField()
    url = s.CharField()
    state = s.CharField()
    fault_class = s.CharField(source="label")


class TilePageSerializer(s.Serializer):
    count = s.IntegerField()
    pages = s.IntegerField()
    results = TileSerializer(many=True)


class AuditSerializer(s.ModelSerializer):
    """Without its probability, which would give the score away."""

    scenario = s.IntegerField(source="pool.scenario_id")

    class Meta:
        model = Audit
        fields = ["id", "capture", "scenario", "drawn_at"]


class AuditFaultSerializer(s.Serializer):
    label = s.CharField(max_length=200)  # type: ignore[assignment]
    box = pixels_field(4)
    time = s.FloatField(required=False, allow_null=True, help_text="Seconds into a video.")


class AuditAnswerSerializer(s.Serializer):
    answer = s.ChoiceField(["clean", "faulty", "unsure"])
    faults = s.ListField(child=AuditFaultSerializer(), default=list, max_length=50)

    def validate(self, attrs: dict[str, Any]) -> dict[str, Any]:
        """Into the arguments of `audits.answer`."""
        if (attrs["answer"] == "faulty") != bool(attrs["faults"]):
            raise s.ValidationError(_("Mark at least one fault on a faulty capture, and none on any other."))
        return {"faults": [audits.Fault(**fault) for fault in attrs["faults"]], "unsure": attrs["answer"] == "unsure"}


class AuditPlanSerializer(s.Serializer):
    per_batch = s.FloatField(min_value=PER_BATCH[0], max_value=PER_BATCH[1])


class AuditDrawSerializer(s.Serializer):
    count = s.IntegerField(min_value=0, max_value=MOST_AUDITS)
