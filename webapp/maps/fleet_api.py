from django.shortcuts import get_object_or_404
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from webapp.captures.models import Batch
from webapp.fleet.models import Car, Train
from webapp.layout.validation import validated
from webapp.maps.car_history import history_page, passes, seats, standing, standings
from webapp.maps.car_map import CarMap
from webapp.maps.faults import FaultSerializer
from webapp.signoff.api import StateField, ViewSerializer


class CarStandingSerializer(serializers.Serializer):
    car = serializers.IntegerField(source="car.pk")
    number = serializers.CharField(source="car.number")
    state = StateField()
    seen = StateField(help_text="By its latest pass's pictures alone.")
    alarms = serializers.IntegerField()
    defects = serializers.IntegerField()


class PassSerializer(serializers.Serializer):
    batch = serializers.IntegerField(source="batch.pk")
    taken_at = serializers.DateTimeField(source="batch.taken_at")
    train = serializers.IntegerField(source="batch.train_id", allow_null=True)
    position = serializers.IntegerField(source="coverage.seat.position")
    reversed = serializers.BooleanField(source="coverage.seat.reversed")
    state = StateField()
    views = ViewSerializer(many=True, source="coverage.views")


class CarPartSerializer(serializers.Serializer):
    key = serializers.ListField(child=serializers.CharField(allow_blank=True), help_text="View, side and end.")
    state = StateField(allow_null=True, help_text="Null where no camera was expected to look.")
    notes = serializers.ListField(child=serializers.CharField())


class PinSerializer(serializers.Serializer):
    fault = FaultSerializer()
    end = serializers.CharField(source="fault.capture.end", allow_blank=True)
    side = serializers.CharField(source="fault.capture.side", allow_blank=True)
    x = serializers.FloatField(source="spot.x", allow_null=True, help_text="60 at the A end, 940 at the B end.")
    y = serializers.FloatField(source="spot.y", allow_null=True)


class CarMapSerializer(serializers.Serializer):
    now = CarStandingSerializer()
    shown = PassSerializer(source="map.shown", allow_null=True)
    parts = CarPartSerializer(source="map.parts", many=True)
    pins = PinSerializer(source="map.pins", many=True)
    passes = PassSerializer(many=True, help_text="One page, newest first.")
    pages = serializers.IntegerField()


class CarQuerySerializer(serializers.Serializer):
    batch = serializers.IntegerField(required=False, help_text="The pass to show. The latest if left out.")
    page = serializers.IntegerField(required=False, min_value=1)


class CarDrawing(APIView):
    @extend_schema(parameters=[CarQuerySerializer], responses=CarMapSerializer)
    def get(self, request: Request, pk: int) -> Response:
        """A car's state now, its passes, and one pass part by part."""
        car = get_object_or_404(Car, pk=pk)
        asked = validated(CarQuerySerializer, request.query_params)
        batch = asked.get("batch")
        if batch is not None:
            get_object_or_404(seats(), car=car, batch=get_object_or_404(Batch, pk=batch))
        page = history_page(car, asked.get("page"), batch)
        history = passes(car, list(page))
        shown = next((each for each in history if batch in (None, each.batch.pk)), None)
        answer = {"now": standing(car, history), "map": CarMap(car, shown), "passes": history}
        return Response(CarMapSerializer({**answer, "pages": page.paginator.num_pages}).data)


class TrainStrip(APIView):
    @extend_schema(responses=CarStandingSerializer(many=True))
    def get(self, request: Request, pk: int) -> Response:
        """The train's cars in order, each as it stands now."""
        cars = get_object_or_404(Train, pk=pk).cars.order_by("position", "number")
        return Response(CarStandingSerializer(standings(list(cars)), many=True).data)
