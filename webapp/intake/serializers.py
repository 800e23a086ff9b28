"""What a sender says, as the API and the pages take it."""

import math
import re
from collections.abc import Callable, Mapping
from typing import Any

from django.conf import settings
from django.utils.translation import gettext as _
from rest_framework import serializers

from inspection.errors import InputError
from webapp.accounts.models import User, inspectors
from webapp.captures.models import Batch
from webapp.fleet.numbers import train_number
from webapp.intake import limits, transfers
from webapp.intake.facts import find_track
from webapp.intake.models import Awaited, DateOrder, Pattern, Sheet
from webapp.intake.multipart import Sent
from webapp.intake.opening import parse_consist
from webapp.intake.patterns import compile_pattern
from webapp.intake.tables import plain
from webapp.intake.times import parse_time
from webapp.lines.chainage import parse_place
from webapp.scenarios.models import Camera


def _parsed[Parsed](parse: Callable[..., Parsed], *args: Any, field: str = "") -> Parsed:
    try:
        return parse(*args)
    except InputError as error:
        raise serializers.ValidationError({field: [str(error)]} if field else str(error)) from None


def _text(help_text: str, most: int = 200) -> serializers.CharField:
    return serializers.CharField(required=False, allow_blank=True, max_length=most, help_text=help_text)


def _camera(name: str) -> Camera:
    cameras = list(Camera.objects.all())
    if found := next((camera for camera in cameras if plain(camera.name) == plain(name)), None):
        return found
    told = {"name": name, "known": ", ".join(map(str, cameras))}
    raise serializers.ValidationError(_("No camera is called “%(name)s”. There are: %(known)s.") % told)


class Strict(serializers.Serializer):
    """A misspelt field would otherwise leave pictures without their car, in silence."""

    def to_internal_value(self, data: Any) -> Any:
        if isinstance(data, Mapping) and (unknown := set(data) - {*self.fields, "csrfmiddlewaretoken"}):
            known = _("There is no such field. There are: %s.") % ", ".join(self.fields)
            raise serializers.ValidationError({ascii(key)[1:-1]: [known] for key in unknown})
        return super().to_internal_value(data)


class MappingSerializer(Strict):
    """`validated_data` holds arguments of `opening.Terms`."""

    camera = _text("The camera of every file that names no other.")
    train = _text("Its number.", 40)
    cars = _text("Car numbers in passing order, between commas. A * marks a reversed one.", 30_000)
    track = _text("As `line/track`, or its id.")
    start = _text("Where the run starts, such as K12+300.", 60)
    end = _text("Where the run ends.", 60)
    spacing = _text("Metres from one picture to the next; negative if the run goes down the line.", 20)
    pattern = _text("A saved pattern's name, or a pattern such as {camera}/{car}_{shot}.")
    date_order = serializers.ChoiceField(DateOrder.choices, required=False, allow_blank=True)
    encoding = _text("Of CSV files, if not UTF-8: gb18030, cp1252, utf-16...", 20)

    def validate_camera(self, name: str) -> Camera | None:
        return _camera(name) if name else None

    def validate_train(self, text: str) -> str:
        return text and _parsed(train_number, text)

    def validate_cars(self, text: str) -> list[tuple[str, bool]]:
        return _parsed(parse_consist, text)

    def validate_track(self, text: str) -> Any:
        return _parsed(find_track, text) if text else None

    def validate_spacing(self, text: str) -> float | None:
        found = re.fullmatch(r"([-+]?(?:\d+(?:[.,]\d*)?|[.,]\d+)) ?m?", text.replace("−", "-"))
        metres = float(found[1].replace(",", ".")) if found else math.nan
        if text and not 0.001 <= abs(metres) <= 10_000:
            raise serializers.ValidationError(_("Give the spacing in metres, such as 0.6."))
        return metres if text else None

    def validate_pattern(self, text: str) -> str:
        if saved := Pattern.objects.filter(name__iexact=text).first():
            return saved.template
        if text:
            _parsed(compile_pattern, text)
        return text

    def validate_encoding(self, name: str) -> str:
        try:
            b"\0\0\0\0".decode(name or "utf-8")
        except LookupError, ValueError:
            raise serializers.ValidationError(_("No encoding is called “%s”.") % name) from None
        return name

    def validate(self, said: dict[str, Any]) -> dict[str, Any]:
        track: Any = said.get("track") or self.context.get("track")
        for key in said.keys() & {"start", "end"}:
            if (text := said.pop(key)) and not track:
                raise serializers.ValidationError({"track": [_("A start or end place needs a track.")]})
            said[f"{key}_m"] = _parsed(parse_place, track.line, text, field=key) if text else None
        return said


def _files(help_text: str) -> serializers.ListField:
    child = serializers.FileField(allow_empty_file=True)
    return serializers.ListField(child=child, required=False, help_text=help_text)


class RestateSerializer(MappingSerializer):
    manifest = _files("Manifests or odometer files. Each replaces the one with its name.")


class FilesSerializer(Strict):
    files = _files("Pictures, videos, zips and manifests. A file's name may hold its folders.")
    manifest = _files("Manifests or odometer files, whatever their names end in.")
    transfers = serializers.ListField(
        child=serializers.RegexField(rf"^{transfers.KEY}:.+$"),
        required=False,
        max_length=500,
        help_text="Files that were sent in pieces, each as `key:path`.",
    )
    listing = serializers.FileField(
        required=False, allow_empty_file=True, help_text="The path of every file that will be sent, one on a line."
    )
    complete = serializers.BooleanField(
        default=None, allow_null=True, help_text="Nothing more will be sent. The default for a batch opened with files."
    )

    def validate_transfers(self, texts: list[str]) -> list[list[str]]:
        return [text.split(":", 1) for text in texts]

    def validate_listing(self, sent: Sent) -> list[str]:
        if (sent.size or 0) > limits.LISTING_BYTES:
            raise serializers.ValidationError(_("A batch may hold at most %d files. Split it.") % limits.FILES)
        try:
            return [line.rstrip("\r") for line in sent.read().decode("utf-8-sig").split("\n", limits.FILES + 1)]
        except UnicodeError:
            raise serializers.ValidationError(_("The listing is not UTF-8 text.")) from None


class OpenSerializer(MappingSerializer, FilesSerializer):
    key = _text("Your own name for this batch. Sending it again finds the same batch.")
    name = _text("By default the train or track, and the time.")
    kind = serializers.ChoiceField(Batch.Kind.choices, required=False, allow_blank=True)
    cameras = serializers.ListField(
        child=serializers.CharField(max_length=2000), required=False, max_length=200, help_text="All that are expected."
    )
    taken_at = _text("When the train passed or the run began.", 60)
    due_at = _text("The review deadline.", 60)
    urgent = serializers.BooleanField(required=False)
    owner = _text("The user name of whoever reviews it.")

    def validate_cameras(self, texts: list[str]) -> list[Camera]:
        return [_camera(name) for text in texts for name in text.split(",") if name.strip()]

    def validate_owner(self, name: str) -> User | None:
        found = inspectors().filter(username=name).first()
        if name and not found:
            raise serializers.ValidationError(_("No inspector is called “%s”.") % name)
        return found

    def validate(self, said: dict[str, Any]) -> dict[str, Any]:
        for key in said.keys() & {"taken_at", "due_at"}:
            said[key] = _parsed(parse_time, said[key], said.get("date_order", ""), field=key) if said[key] else None
        return super().validate(said)


class ReceiptSerializer(serializers.Serializer):
    id = serializers.IntegerField(help_text="The batch.")
    url = serializers.SerializerMethodField(help_text="Its page.")
    added = serializers.IntegerField()
    known = serializers.IntegerField(help_text="Files that it had already.")
    skipped = serializers.ListField(child=serializers.CharField(), help_text="Documents, which are not kept.")
    wanted = serializers.ListField(child=serializers.CharField(), help_text="After a listing: what is still to send.")
    complete = serializers.BooleanField()
    problems = serializers.ListField(child=serializers.CharField(), help_text="What is unplaced or missing, and why.")

    def get_url(self, receipt: dict[str, Any]) -> str:
        return settings.PUBLIC_URL + Batch(pk=receipt["id"]).get_absolute_url()


class PreviewSerializer(serializers.Serializer):
    class MappedFileSerializer(serializers.Serializer):
        name, camera, car, place, time = (serializers.CharField() for _each in range(5))

    class TroubleSerializer(serializers.Serializer):
        problem = serializers.CharField()
        count = serializers.IntegerField()
        examples = serializers.ListField(child=serializers.CharField())

    class CameraShareSerializer(serializers.Serializer):
        name = serializers.CharField()
        files = serializers.IntegerField()
        waits_for_model = serializers.BooleanField()

    files = serializers.IntegerField()
    placed = serializers.IntegerField()
    cars = serializers.ListField(child=serializers.CharField())
    cameras = CameraShareSerializer(many=True)
    sample = MappedFileSerializer(many=True)
    troubles = TroubleSerializer(many=True)
    skipped = serializers.ListField(child=serializers.CharField())


class PatternSerializer(serializers.ModelSerializer):
    class Meta:
        model = Pattern
        fields = ["id", "name", "template"]

    def validate_template(self, template: str) -> str:
        _parsed(compile_pattern, template)
        return template


class AwaitedSerializer(serializers.ModelSerializer):
    class Meta:
        model = Awaited
        fields = ["id", "name", "sheet", "row"]


class SheetSerializer(serializers.ModelSerializer):
    class Meta:
        model = Sheet
        fields = ["id", "name", "problem"]


class PairSerializer(Strict):
    capture = serializers.IntegerField(min_value=1, max_value=2**62)
    path = serializers.CharField(max_length=500, help_text="As the unmatched row has it.")


class PieceSerializer(serializers.Serializer):
    offset = serializers.IntegerField(min_value=0, help_text="Where the piece starts.")
    size = serializers.IntegerField(min_value=0, help_text="Of the whole file.")


class TransferSerializer(serializers.Serializer):
    received = serializers.IntegerField(help_text="Send the next piece from here.")
