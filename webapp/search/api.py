from django.urls import path
from drf_spectacular.utils import OpenApiParameter, extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from webapp.search.finding import Kind, find


class HitSerializer(serializers.Serializer):
    kind = serializers.CharField(help_text=", ".join(Kind.values))
    id = serializers.IntegerField(help_text="For a place, its line's.")
    title = serializers.CharField()
    detail = serializers.CharField(allow_blank=True)
    url = serializers.CharField()
    exact = serializers.BooleanField()


class Search(APIView):
    @extend_schema(parameters=[OpenApiParameter("q", str)], responses=HitSerializer(many=True))
    def get(self, request: Request) -> Response:
        """Cars, trains, batches, places, lines, sections, alarms and defects. Exact matches come first."""
        return Response(HitSerializer(find(request.query_params.get("q", "")), many=True).data)


urlpatterns = [path("search/", Search.as_view(), name="search")]
