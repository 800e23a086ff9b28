"""Creating and changing rows through the API."""

from typing import Any

from django.db.models import Model
from rest_framework.generics import GenericAPIView
from rest_framework.serializers import BaseSerializer


class SavedByRule(GenericAPIView):
    """Creates and updates through `save`, so that the API obeys the same rule as the page. List it first."""

    def save(self, row: Any, **rest: Any) -> None:
        """`row` has the new values of its columns; `rest` is whatever else the serializer took."""
        raise NotImplementedError

    def perform_create(self, serializer: BaseSerializer) -> None:
        serializer.instance = self.get_queryset().model()
        self.perform_update(serializer)

    def perform_update(self, serializer: BaseSerializer) -> None:
        row, rest = serializer.instance, dict(serializer.validated_data)
        assert isinstance(row, Model)
        for field in row._meta.fields:
            if field.name in rest:
                setattr(row, field.name, rest.pop(field.name))
        self.save(row, **rest)
        serializer.instance = self.get_queryset().get(pk=row.pk)
