from django.urls import path
from rest_framework import generics, serializers

from webapp.accounts.models import Role
from webapp.trail.filters import EntryFilter
from webapp.trail.models import Entry


class EntrySerializer(serializers.ModelSerializer):
    class Meta:
        model = Entry
        fields = ["id", "at", "user", "action", "subject", "url", "details"]


class Trail(generics.ListAPIView):
    queryset = Entry.objects.all()
    serializer_class = EntrySerializer
    filterset_class = EntryFilter
    read_role = Role.SUPERVISOR


urlpatterns = [path("trail/", Trail.as_view(), name="trail")]
