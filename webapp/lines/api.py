from typing import Any

from drf_spectacular.utils import extend_schema
from rest_framework import mixins, serializers, viewsets
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.routers import SimpleRouter

from webapp.accounts.access import user_of
from webapp.lines import setup
from webapp.lines.chainage import label, parse_place
from webapp.lines.models import ChainageBreak, Line, Section, Track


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


class EditableParts(mixins.UpdateModelMixin, NetworkParts):
    def save(self, part: Any, places: dict[str, str]) -> None:
        raise NotImplementedError

    def perform_create(self, serializer: serializers.BaseSerializer) -> None:
        serializer.instance = self.get_queryset().model()
        self.perform_update(serializer)

    def perform_update(self, serializer: serializers.BaseSerializer) -> None:
        fields = dict(serializer.validated_data)
        places = {name: fields.pop(name) for name in ("start", "end") if name in fields}
        for name, value in fields.items():
            setattr(serializer.instance, name, value)
        self.save(serializer.instance, places)


class Lines(EditableParts):
    queryset = Line.objects.all()
    serializer_class = LineSerializer

    def save(self, part: Line, places: dict[str, str]) -> None:
        setup.save_line(part, **(setup.end_posts(part) if part.pk else {}) | places, by=user_of(self.request))

    @extend_schema(parameters=[PlaceSerializer], responses=PlaceSerializer)
    @action(detail=True)
    def place(self, request: Request, pk: str) -> Response:
        """Turns a written place into continuous metres, through the line's chainage breaks."""
        line, asked = self.get_object(), PlaceSerializer(data=request.query_params)
        asked.is_valid(raise_exception=True)
        metres = parse_place(line, asked.validated_data["place"])
        return Response({"place": label(line, metres), "metres": metres})


class Tracks(EditableParts):
    queryset = Track.objects.all()
    serializer_class = TrackSerializer
    filterset_fields = ["line"]

    def save(self, part: Track, places: dict[str, str]) -> None:
        setup.save_track(part, user_of(self.request))


class Sections(EditableParts):
    queryset = Section.objects.all()
    serializer_class = SectionSerializer
    filterset_fields = ["line"]

    def save(self, part: Section, places: dict[str, str]) -> None:
        kept = (
            {"start": label(part.line, part.start_m), "end": label(part.line, part.end_m)} if part.pk else {"end": ""}
        )
        setup.save_section(part, **kept | places, by=user_of(self.request))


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
