from collections.abc import Iterable
from typing import Any

from django.db.models import QuerySet
from django.shortcuts import get_object_or_404
from django.urls import path
from drf_spectacular.utils import extend_schema
from rest_framework import generics, serializers
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from webapp.accounts.access import user_of
from webapp.accounts.models import Role
from webapp.layout.paging import NewestFirst, page_of
from webapp.layout.validation import checked, validated
from webapp.rates import audits
from webapp.rates import serializers as shapes
from webapp.rates.counting import WHILE_YOU_WAIT, catch_up
from webapp.rates.drawing import audits_per_batch, draw_more, plan_audits
from webapp.rates.evidence import Shown, rows_behind, tiles
from webapp.rates.forms import PeriodForm, ScopeForm
from webapp.rates.models import Audit
from webapp.rates.summaries import Scope, Summary, by_scenario
from webapp.scenarios.models import Scenario


def _scope(request: Request, pk: int) -> Scope:
    catch_up(WHILE_YOU_WAIT)
    return checked(ScopeForm(request.query_params, get_object_or_404(Scenario, pk=pk))).scope


def _scoped(pairs: Iterable[tuple[Scope, Summary]]) -> list[dict[str, Any]]:
    return [{"scope": scope, "figures": summary} for scope, summary in pairs]


class Rates(APIView):
    @extend_schema("rates_list", parameters=[shapes.PeriodQuery], responses=shapes.ScopedRatesSerializer(many=True))
    def get(self, request: Request) -> Response:
        period = checked(PeriodForm(request.query_params)).period
        catch_up(WHILE_YOU_WAIT)
        found = by_scenario(period)
        pairs = ((Scope(scenario, period), found[scenario.pk]) for scenario in Scenario.objects.all())
        return Response(shapes.ScopedRatesSerializer(_scoped(pairs), many=True).data)


class ScenarioRates(APIView):
    @extend_schema(parameters=[shapes.ScopeQuery], responses=shapes.ScenarioRatesSerializer)
    def get(self, request: Request, pk: int) -> Response:
        scope = _scope(request, pk)
        parts = {"trend": scope.trend(), "classes": scope.by_class(), "versions": scope.by_version()}
        whole = {"scope": scope, "figures": scope.summary(), **{name: _scoped(part) for name, part in parts.items()}}
        return Response(shapes.ScenarioRatesSerializer(whole).data)


class Evidence(APIView):
    """The pictures behind a figure."""

    @extend_schema(parameters=[shapes.ScopeQuery, shapes.EvidenceQuery], responses=shapes.TilePageSerializer)
    def get(self, request: Request, pk: int) -> Response:
        shown = Shown(validated(shapes.EvidenceQuery, request.query_params)["show"])
        page = page_of(request, rows_behind(_scope(request, pk), shown), 100)
        found = {"count": page.paginator.count, "pages": page.paginator.num_pages, "results": tiles(shown, list(page))}
        return Response(shapes.TilePageSerializer(found).data)


class AuditPlan(APIView):
    @extend_schema(responses=shapes.AuditPlanSerializer)
    def get(self, request: Request, pk: int) -> Response:
        return Response({"per_batch": audits_per_batch(get_object_or_404(Scenario, pk=pk).pk)})

    @extend_schema(request=shapes.AuditPlanSerializer, responses=shapes.AuditPlanSerializer)
    def put(self, request: Request, pk: int) -> Response:
        asked = validated(shapes.AuditPlanSerializer, request.data)
        plan_audits(get_object_or_404(Scenario, pk=pk), asked["per_batch"], user_of(request))
        return Response(asked)


class AuditDraw(APIView):
    """Draws about `count` more audits from a period, and answers with how many were drawn."""

    @extend_schema(
        parameters=[shapes.ScopeQuery], request=shapes.AuditDrawSerializer, responses=shapes.AuditDrawSerializer
    )
    def post(self, request: Request, pk: int) -> Response:
        scope, asked = _scope(request, pk), validated(shapes.AuditDrawSerializer, request.data)
        return Response({"count": draw_more(scope.scenario, scope.tallies, asked["count"], user_of(request))})


class InTurn(NewestFirst):
    ordering = "turn"


class AuditQuery(serializers.Serializer):
    scenario = serializers.IntegerField(required=False, min_value=1, max_value=2**62)
    doubt = serializers.BooleanField(default=False, help_text='Those answered with "cannot tell" instead.')


@extend_schema(parameters=[AuditQuery])
class Audits(generics.ListAPIView):
    """The audits that wait for an answer. Answer them in this order, which is random."""

    queryset = Audit.objects.none()
    serializer_class = shapes.AuditSerializer
    pagination_class = InTurn
    read_role = Role.INSPECTOR

    def get_queryset(self) -> QuerySet[Audit]:
        asked = validated(AuditQuery, self.request.query_params)
        queue = (
            (audits.in_doubt() if asked["doubt"] else audits.waiting()).select_related("pool").defer("pool__captures")
        )
        return queue.filter(pool__scenario=asked["scenario"]) if "scenario" in asked else queue


class AuditAnswer(APIView):
    write_role = Role.INSPECTOR

    @extend_schema(request=shapes.AuditAnswerSerializer, responses={204: None})
    def post(self, request: Request, pk: int) -> Response:
        given = validated(shapes.AuditAnswerSerializer, request.data)
        audits.answer(get_object_or_404(Audit, pk=pk), user_of(request), **given)
        return Response(status=204)

    @extend_schema(description="Undoes the answer.", responses={204: None})
    def delete(self, request: Request, pk: int) -> Response:
        audits.take_back(get_object_or_404(Audit, pk=pk), user_of(request))
        return Response(status=204)


urlpatterns = [
    path("rates/", Rates.as_view(), name="rates"),
    path("scenarios/<int:pk>/rates/", ScenarioRates.as_view(), name="scenario-rates"),
    path("scenarios/<int:pk>/rates/pictures/", Evidence.as_view(), name="scenario-evidence"),
    path("scenarios/<int:pk>/audit-plan/", AuditPlan.as_view(), name="audit-plan"),
    path("scenarios/<int:pk>/audit-draws/", AuditDraw.as_view(), name="audit-draws"),
    path("audits/", Audits.as_view(), name="audits"),
    path("audits/<int:pk>/answer/", AuditAnswer.as_view(), name="audit-answer"),
]
