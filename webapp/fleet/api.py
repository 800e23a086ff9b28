from typing import Any

from django.db.models import Prefetch
from drf_spectacular.utils import extend_schema
from rest_framework import serializers, viewsets
from rest_framework.decorators import action
from rest_framework.parsers import MultiPartParser
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.routers import SimpleRouter

from webapp.accounts.access import user_of
from webapp.fleet import changes
from webapp.fleet.importing import import_fleet
from webapp.fleet.models import Car, Train
from webapp.intake.tables import ENCODINGS, MOST_BYTES
from webapp.layout.validation import validated
from webapp.saving import SavedByRule


class CarSerializer(serializers.ModelSerializer):
    class Meta:
        model = Car
        fields = ["id", "number", "type", "pantograph", "train", "position"]


class CarNumbersField(serializers.ListField):
    child = serializers.CharField()

    def to_representation(self, data: Any) -> list[str]:
        return [car.number for car in data.all()]


class TrainSerializer(serializers.ModelSerializer):
    cars = CarNumbersField(required=False, help_text="Their numbers, first car first.")

    class Meta:
        model = Train
        fields = ["id", "number", "cars"]


class FleetListSerializer(serializers.Serializer):
    file = serializers.FileField(write_only=True)
    encoding = serializers.ChoiceField(ENCODINGS, required=False, write_only=True)
    added = serializers.IntegerField(read_only=True)
    changed = serializers.IntegerField(read_only=True)
    unchanged = serializers.IntegerField(read_only=True)


class Stock(SavedByRule, viewsets.ModelViewSet):
    def perform_destroy(self, instance: Any) -> None:
        changes.remove(instance, user_of(self.request))


class Cars(Stock):
    queryset = Car.objects.all()
    serializer_class = CarSerializer
    filterset_fields = ["train", "type"]

    def save(self, row: Car, **rest: Any) -> None:
        changes.save_car(row, user_of(self.request))

    @extend_schema(request=FleetListSerializer, responses=FleetListSerializer)
    @action(detail=False, methods=["post"], url_path="import", parser_classes=[MultiPartParser])
    def fleet_list(self, request: Request) -> Response:
        """Adds and updates cars from a CSV or XLSX table. If any row is wrong, nothing is imported."""
        asked = validated(FleetListSerializer, request.data)
        file, encoding = asked["file"], asked.get("encoding", "")
        result = import_fleet(file.read(MOST_BYTES + 1), file.name, encoding, user_of(request))
        return Response(FleetListSerializer(result).data)


class Trains(Stock):
    queryset = Train.objects.prefetch_related(Prefetch("cars", Car.objects.order_by("position", "number")))
    serializer_class = TrainSerializer

    def save(self, row: Train, **rest: Any) -> None:
        changes.save_train(row, rest.get("cars"), user_of(self.request))


router = SimpleRouter()
router.register("cars", Cars)
router.register("trains", Trains)
urlpatterns = router.urls
