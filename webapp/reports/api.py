from typing import Any

from django.http import HttpResponseBase
from django.urls import path
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import OpenApiParameter, extend_schema, extend_schema_view
from rest_framework import serializers as s
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from webapp.rates.serializers import PeriodQuery
from webapp.reports.answers import FILES, as_file, find


class ReportTableSerializer(s.Serializer):
    key = s.CharField()
    title = s.CharField()
    count = s.IntegerField(help_text="Of all its rows, which its CSV holds.")
    columns = s.ListField(child=s.CharField())
    rows = s.ListField(child=s.ListField(child=s.CharField()), help_text="The first 200, as the screen shows them.")


class ReportSerializer(s.Serializer):
    title = s.CharField()
    subtitle = s.CharField()
    state = s.CharField(allow_null=True)
    made_at = s.DateTimeField()
    facts = s.DictField(child=s.CharField())
    tables = ReportTableSerializer(many=True)


def _schema(*parameters: Any) -> Any:
    files = {(200, kind.partition(";")[0]): OpenApiTypes.BINARY for kind in FILES.values()}
    shared = [
        OpenApiParameter("as", enum=list(FILES), description="A file instead of JSON."),
        OpenApiParameter("table", description="The key of the table for a CSV."),
    ]
    responses = {(200, "application/json"): ReportSerializer, **files}
    return extend_schema_view(get=extend_schema(parameters=[*shared, *parameters], responses=responses))


class _Report(APIView):
    kind: str

    def get(self, request: Request, pk: int | None = None) -> HttpResponseBase:
        report = find(self.kind, request.query_params, pk)
        if suffix := request.query_params.get("as"):
            return as_file(report, suffix, request.query_params.get("table"))
        tables = [
            {
                **{name: getattr(table, name) for name in ("key", "title", "count")},
                "columns": [column.title for column in table.printed_columns],
                "rows": table.printed_rows,
            }
            for table in report.tables
        ]
        return Response(ReportSerializer(vars(report) | {"facts": dict(report.printed_facts), "tables": tables}).data)


@_schema()
class BatchReport(_Report):
    """Of a train pass or a track run."""

    kind = "batch"


@_schema(OpenApiParameter("at", OpenApiTypes.DATETIME, description="Any time in the shift; by default, now."))
class HandoverReport(_Report):
    kind = "handover"


@_schema(PeriodQuery)
class PeriodReport(_Report):
    kind = "period"


urlpatterns = [
    path("reports/batches/<int:pk>/", BatchReport.as_view(), name="batch-report"),
    path("reports/handover/", HandoverReport.as_view(), name="handover-report"),
    path("reports/period/", PeriodReport.as_view(), name="period-report"),
]
