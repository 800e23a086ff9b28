from typing import Any

from drf_spectacular.utils import extend_schema
from rest_framework import mixins, serializers, viewsets
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.routers import SimpleRouter

from webapp.accounts.access import user_of
from webapp.layout.validation import validated
from webapp.lines import setup
from webapp.lines.chainage import label, parse_place
from webapp.lines.models import ChainageBreak, Line, Section, Track
from webapp.saving import SavedByRule


def _place(**options: Any) -> serializers.CharField:
    return serializers.CharField(write_only=True, max_length=40, help_text="Such as K12+300.", **options)


class LineSerializer(serializers.ModelSerializer):
    start = _place()
    end = _place()

    class Meta:
        model = Line
        fields = ["id", "name", "posts", "start", "end", "start_m", "end_m"]
        read_only_fields = ["start_m", "end_m"]


class OnLineSerializer(serializers.ModelSerializer):
    def validate_line(self, line: Line) -> Line:
        if isinstance(self.instance, Track | Section) and self.instance.line != line:
            raise serializers.ValidationError("It cannot move to another line.")
        return line


class TrackSerializer(OnLineSerializer):
    class Meta:
        model = Track
        fields = ["id", "line", "name"]


class SectionSerializer(OnLineSerializer):
    start = _place()
    end = _place(required=False, allow_blank=True)

    class Meta:
        model = Section
        fields = ["id", "line", "name", "kind", "start", "end", "start_m", "end_m"]
        read_only_fields = ["start_m", "end_m"]


class ChainageBreakSerializer(serializers.ModelSerializer):
    back = _place()
    ahead = _place()

    class Meta:
        model = ChainageBreak
        fields = ["id", "line", "back", "ahead", "at_m", "chainage"]
        read_only_fields = ["at_m", "chainage"]


class PlaceSerializer(serializers.Serializer):
    place = serializers.CharField(max_length=60)
    metres = serializers.FloatField(read_only=True)


class NetworkParts(mixins.CreateModelMixin, mixins.DestroyModelMixin, viewsets.ReadOnlyModelViewSet):
    def perform_destroy(self, instance: Any) -> None:
        setup.remove(instance, user_of(self.request))


class Lines(SavedByRule, mixins.UpdateModelMixin, NetworkParts):
    queryset = Line.objects.all()
    serializer_class = LineSerializer

    def save(self, row: Line, **places: Any) -> None:
        setup.save_line(row, **(setup.end_posts(row) if row.pk else {}) | places, by=user_of(self.request))

    @extend_schema(parameters=[PlaceSerializer], responses=PlaceSerializer)
    @action(detail=True)
    def place(self, request: Request, pk: str) -> Response:
        """Turns a written place into continuous metres, through the line's chainage breaks."""
        line = self.get_object()
        metres = parse_place(line, validated(PlaceSerializer, request.query_params)["place"])
        return Response({"place": label(line, metres), "metres": metres})


class Tracks(SavedByRule, mixins.UpdateModelMixin, NetworkParts):
    queryset = Track.objects.all()
    serializer_class = TrackSerializer
    filterset_fields = ["line"]

    def save(self, row: Track, **places: Any) -> None:
        setup.save_track(row, user_of(self.request))


class Sections(SavedByRule, mixins.UpdateModelMixin, NetworkParts):
    queryset = Section.objects.all()
    serializer_class = SectionSerializer
    filterset_fields = ["line"]

    def save(self, row: Section, **places: Any) -> None:
        kept = {"start": label(row.line, row.start_m), "end": label(row.line, row.end_m)} if row.pk else {"end": ""}
        setup.save_section(row, **kept | places, by=user_of(self.request))


class ChainageBreaks(NetworkParts):
    queryset = ChainageBreak.objects.all()
    serializer_class = ChainageBreakSerializer
    filterset_fields = ["line"]

    def perform_create(self, serializer: serializers.BaseSerializer) -> None:
        serializer.instance = setup.add_break(**serializer.validated_data, by=user_of(self.request))


router = SimpleRouter()
router.register("lines", Lines)
router.register("tracks", Tracks)
router.register("sections", Sections)
router.register("chainage-breaks", ChainageBreaks)
urlpatterns = router.urls
