from typing import cast

from django.db.models import Count
from django.shortcuts import get_object_or_404
from django.urls import path
from drf_spectacular.utils import extend_schema
from rest_framework import mixins, viewsets
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.routers import SimpleRouter
from rest_framework.serializers import BaseSerializer
from rest_framework.views import APIView

from webapp.accounts.access import user_of
from webapp.accounts.models import Role
from webapp.captures.models import Capture
from webapp.layout.validation import validated
from webapp.triage import bulk, likeness, queue, verdicts
from webapp.triage import serializers as shapes
from webapp.triage.filters import AlarmFilter, VerdictFilter
from webapp.triage.models import Alarm, AlarmQuerySet, BulkDismissal, Verdict


def _made(verdict: Verdict) -> Response:
    return Response(shapes.VerdictSerializer(verdict).data, status=201)


class Alarms(viewsets.ReadOnlyModelViewSet):
    queryset = Alarm.objects.with_places()
    filterset_class = AlarmFilter
    write_role = Role.INSPECTOR

    def get_serializer_class(self) -> type[BaseSerializer]:
        return shapes.ExplainedAlarmSerializer if self.action == "retrieve" else shapes.AlarmSerializer

    def get_queryset(self) -> AlarmQuerySet:
        return self.queryset.distinct_events() if self.action == "list" else self.queryset.all()

    def filtered(self) -> AlarmQuerySet:
        return cast(AlarmQuerySet, self.filter_queryset(Alarm.objects.distinct_events()))

    @extend_schema(request=shapes.JudgementSerializer, responses={201: shapes.VerdictSerializer})
    @action(detail=True, methods=["post"], queryset=Alarm.objects.all())
    def verdict(self, request: Request, pk: str) -> Response:
        """Confirms, dismisses or escalates it, or says "cannot tell"."""
        alarm, judgement = self.get_object(), validated(shapes.JudgementSerializer, request.data)
        return _made(verdicts.judge(alarm, user_of(request), **judgement))

    @extend_schema(request=shapes.AssignmentSerializer, responses=shapes.AlarmSerializer)
    @action(detail=True, methods=["post"])
    def assign(self, request: Request, pk: str) -> Response:
        alarm, asked = self.get_object(), validated(shapes.AssignmentSerializer, request.data)
        queue.assign(alarm, asked["assignee"], user_of(request))
        return Response(shapes.AlarmSerializer(self.get_object()).data)

    @extend_schema(request=shapes.DealSerializer, responses=shapes.HandSerializer, filters=True)
    @action(detail=False, methods=["post"])
    def next(self, request: Request) -> Response:
        """The most urgent alarms that match the filters and that nobody else holds."""
        alarms = self.filtered()
        hand = queue.deal(alarms, user_of(request), **validated(shapes.DealSerializer, request.data))
        dealt = Alarm.objects.loaded(hand)
        return Response(shapes.HandSerializer({"alarms": dealt, "waiting": alarms.unsettled().count()}).data)

    @extend_schema(responses=shapes.GallerySerializer, filters=True)
    @action(detail=False)
    def groups(self, request: Request) -> Response:
        """Alarms that look alike and may be dismissed together."""
        groups, alone, left = likeness.gallery(self.filtered(), user_of(request))
        ids = [[alarm.pk for alarm in group] for group in (alone, *groups)]
        return Response({"groups": ids[1:], "alone": ids[0], "not_compared": left})


class Verdicts(viewsets.ReadOnlyModelViewSet):
    queryset = Verdict.objects.select_related("by")
    serializer_class = shapes.VerdictSerializer
    filterset_class = VerdictFilter
    write_role = Role.INSPECTOR

    @extend_schema(request=None, responses={201: shapes.VerdictSerializer})
    @action(detail=True, methods=["post"])
    def undo(self, request: Request, pk: str) -> Response:
        return _made(verdicts.undo(self.get_object(), user_of(request)))


class BulkDismissals(mixins.CreateModelMixin, viewsets.ReadOnlyModelViewSet):
    """A random few of the alarms stay open as spot checks. Critical alarms are left out."""

    queryset = BulkDismissal.objects.annotate(dismissed=Count("verdicts")).prefetch_related("spot_checks")
    serializer_class = shapes.BulkDismissalSerializer
    write_role = Role.INSPECTOR

    def perform_create(self, serializer: BaseSerializer) -> None:
        made = bulk.dismiss_together(by=user_of(self.request), **serializer.validated_data)
        serializer.instance = self.queryset.get(pk=made.pk)

    @extend_schema(request=None)
    @action(detail=True, methods=["post"])
    def undo(self, request: Request, pk: str) -> Response:
        bulk.undo_together(self.get_object(), user_of(request))
        return Response(self.get_serializer(self.get_object()).data)


class Miss(APIView):
    write_role = Role.INSPECTOR

    @extend_schema(request=shapes.MissSerializer, responses={201: shapes.VerdictSerializer})
    def post(self, request: Request, pk: int) -> Response:
        """Marks a fault that the model missed. It becomes a defect."""
        capture = get_object_or_404(Capture, pk=pk)
        return _made(verdicts.report_miss(capture, user_of(request), **validated(shapes.MissSerializer, request.data)))


class Clean(APIView):
    write_role = Role.INSPECTOR

    @extend_schema(request=shapes.NoteSerializer, responses={201: shapes.VerdictSerializer})
    def post(self, request: Request, pk: int) -> Response:
        """Passes the whole capture as clean, so that it may be taught from and compared with."""
        capture, note = get_object_or_404(Capture, pk=pk), validated(shapes.NoteSerializer, request.data)
        return _made(verdicts.pass_clean(capture, user_of(request), Verdict.Source.BROWSING, **note))


router = SimpleRouter()
router.register("alarms", Alarms)
router.register("verdicts", Verdicts)
router.register("bulk-dismissals", BulkDismissals)
urlpatterns = [
    *router.urls,
    path("captures/<int:pk>/miss/", Miss.as_view(), name="capture-miss"),
    path("captures/<int:pk>/clean/", Clean.as_view(), name="capture-clean"),
]
