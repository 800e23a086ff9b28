"""An open defect or alarm, as either map shows it."""

from dataclasses import dataclass

from rest_framework import serializers

from webapp.captures.models import Capture
from webapp.defects.models import Defect
from webapp.maps.places import place
from webapp.pictures.links import picture_url
from webapp.scenarios.labels import label_name
from webapp.signoff.api import StateField
from webapp.signoff.states import State
from webapp.triage.models import Alarm


@dataclass(frozen=True)
class Fault:
    row: Alarm | Defect
    state: State
    box: list[float]
    time: float | None
    part: str

    @property
    def kind(self) -> str:
        return "defect" if self.state == State.FAULTY else "alarm"

    @property
    def capture(self) -> Capture:
        return self.row.capture

    @property
    def name(self) -> str:
        return label_name(self.row.label)

    @property
    def place(self) -> str:
        return place(self.row)

    @property
    def picture(self) -> str:
        return picture_url(self.row.capture_id, box=self.box, time=self.time)


def fault(row: Alarm | Defect) -> Fault:
    """Load the row with its queryset's `with_places`."""
    if isinstance(row, Defect):
        return Fault(row, State.FAULTY, row.box, row.time, row.part)
    return Fault(row, State.ALARM, row.finding.box, row.finding.time, row.finding.part)


class FaultSerializer(serializers.Serializer):
    kind = serializers.CharField(help_text="defect or alarm.")
    id = serializers.IntegerField(source="row.pk")
    state = StateField()
    name = serializers.CharField()
    severity = serializers.IntegerField(source="row.severity")
    status = serializers.CharField(source="row.get_state_display")
    capture = serializers.IntegerField(source="row.capture_id")
    place = serializers.CharField()
    picture = serializers.CharField()
    url = serializers.CharField(source="row.get_absolute_url")
