from collections.abc import Callable
from datetime import tzinfo
from functools import cache, cached_property
from typing import Any

from django.shortcuts import get_object_or_404
from django.urls import reverse
from django.utils import timezone
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from webapp.captures.models import Capture
from webapp.layout.validation import validated
from webapp.lines.models import Line
from webapp.lines.notation import FARTHEST
from webapp.maps.bands import Band
from webapp.maps.comparison import compare
from webapp.maps.faults import FaultSerializer
from webapp.maps.line_map import LineMap, runs_of
from webapp.pictures.links import picture_url
from webapp.signoff.api import StateField
from webapp.signoff.fates import fate_name
from webapp.signoff.states import State

SHORTEST = 0.5  # metres: less than from one sleeper to the next


class WindowQuerySerializer(serializers.Serializer):
    start = serializers.FloatField(
        required=False,
        min_value=-FARTHEST,
        max_value=FARTHEST,
        help_text="Continuous metres. The line's start if left out.",
    )
    end = serializers.FloatField(required=False, min_value=-FARTHEST, max_value=FARTHEST)
    track = serializers.IntegerField(required=False)
    run = serializers.IntegerField(required=False, help_text="Show this run, not the latest over each stretch.")
    against = serializers.IntegerField(required=False, help_text="Compare `run` with this one.")


class ExtentSerializer(serializers.Serializer):
    start_m = serializers.FloatField()
    end_m = serializers.FloatField()


class PostSerializer(serializers.Serializer):
    at_m = serializers.FloatField()
    text = serializers.CharField()


class MapSectionSerializer(ExtentSerializer):
    name = serializers.CharField()
    kind = serializers.CharField()


class BandSerializer(ExtentSerializer):
    state = StateField()
    fate = serializers.CharField(allow_blank=True)
    reason = serializers.CharField()
    run = serializers.IntegerField(allow_null=True)
    run_name = serializers.CharField(allow_null=True)
    taken_at = serializers.DateTimeField(allow_null=True)
    url = serializers.CharField(
        allow_blank=True, help_text="Add `task` and `at`, in metres, to open the picture there."
    )

    def to_representation(self, band: Band) -> dict[str, Any]:
        """Written out, since a whole line has a thousand bands, and field by field they took half of its time."""
        run = band.run
        return {
            "start_m": band.start_m,
            "end_m": band.end_m,
            "state": band.state,
            "fate": band.fate,
            "reason": self._reason(band.state, band.fate),
            "run": run and run.pk,
            "run_name": run and run.name,
            "taken_at": run and run.taken_at.astimezone(self._zone).isoformat(),
            "url": f"{self._spot.replace('/0/', f'/{run.pk}/')}?fate={band.fate}" if run else "",
        }

    @cached_property
    def _reason(self) -> Callable[[State, str], str]:
        return cache(lambda state, fate: fate_name(fate) if fate else str(state.label))

    @cached_property
    def _zone(self) -> tzinfo:
        return timezone.get_current_timezone()

    @cached_property
    def _spot(self) -> str:
        return reverse("maps:spot", args=[0])


class MarkSerializer(ExtentSerializer):
    state = StateField()
    defects = serializers.IntegerField()
    alarms = serializers.IntegerField()
    title = serializers.CharField()
    url = serializers.CharField(allow_blank=True, help_text="Empty if the mark stands for several.")


class TrackPictureSerializer(ExtentSerializer):
    id = serializers.IntegerField()
    camera = serializers.CharField()
    along = serializers.CharField(source="camera.along")
    width = serializers.IntegerField(source="original.width", allow_null=True)
    height = serializers.IntegerField(source="original.height", allow_null=True)
    status = serializers.CharField()
    ignored = serializers.JSONField(source="inspection.ignored", allow_null=True)
    url = serializers.CharField(source="get_absolute_url")
    picture = serializers.SerializerMethodField()

    def get_picture(self, capture: Capture) -> str:
        return picture_url(capture.pk, side=960)


class LaneSerializer(serializers.Serializer):
    track = serializers.IntegerField(source="track.pk")
    track_name = serializers.CharField(source="track.name")
    task = serializers.CharField()
    name = serializers.CharField()
    bands = BandSerializer(many=True)
    marks = MarkSerializer(many=True)
    pictures = TrackPictureSerializer(many=True, help_text="Only in a window of 30 m or less.")


class KilometreSerializer(ExtentSerializer):
    name = serializers.CharField()
    defects = serializers.IntegerField()
    alarms = serializers.IntegerField()

    def to_representation(self, row: dict[str, Any]) -> dict[str, Any]:
        """It has this shape already, and there may be a thousand."""
        return row


class GapSerializer(serializers.Serializer):
    track_name = serializers.CharField(source="lane.track.name")
    task = serializers.CharField(source="lane.task")
    name = serializers.CharField(source="lane.name")
    place = serializers.CharField()
    band = BandSerializer()


class SightingSerializer(ExtentSerializer):
    task = serializers.CharField(source="seen.scenario.task")
    name = serializers.CharField(source="fault.name")
    place = serializers.CharField(source="fault.place")
    picture = serializers.CharField(source="fault.picture")
    defect = serializers.IntegerField(allow_null=True)
    url = serializers.CharField()


class RunChangeSerializer(serializers.Serializer):
    kind = serializers.CharField(help_text="new, still, gone, or unchecked where the later run did not inspect.")
    shown = SightingSerializer()
    before = SightingSerializer(allow_null=True)


class LineMapSerializer(ExtentSerializer):
    title = serializers.CharField()
    posts = PostSerializer(many=True)
    breaks = PostSerializer(many=True)
    sections = MapSectionSerializer(many=True)
    lanes = LaneSerializer(many=True)
    kilometres = KilometreSerializer(many=True, source="open.kilometres")
    faults = FaultSerializer(many=True, source="open.worst")
    gaps = GapSerializer(many=True)
    changes = RunChangeSerializer(many=True, required=False)


class LineWindow(APIView):
    @extend_schema(parameters=[WindowQuerySerializer], responses=LineMapSerializer)
    def get(self, request: Request, pk: int) -> Response:
        """A stretch of a line as the kilometre map shows it."""
        line = get_object_or_404(Line.objects.prefetch_related("breaks"), pk=pk)
        asked = validated(WindowQuerySerializer, request.query_params)
        start, end = sorted((asked.get("start", line.start_m), asked.get("end", line.end_m)))
        end = max(end, start + SHORTEST)
        runs = [get_object_or_404(runs_of(line), pk=asked[name]) for name in ("run", "against") if name in asked]
        latest = max(runs, key=lambda run: (run.taken_at, run.pk), default=None)
        track = get_object_or_404(line.tracks, pk=asked["track"]) if "track" in asked else None
        answer = dict(LineMapSerializer(LineMap(line, start, end, latest.track if latest else track, latest)).data)
        if len(runs) == 2:
            answer["changes"] = RunChangeSerializer(compare(runs[0], runs[1], start, end), many=True).data
        return Response(answer)
