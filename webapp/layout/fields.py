"""Serializer fields that several apps' APIs share."""

from rest_framework import serializers


def pixels_field(count: int) -> serializers.ListField:
    """A point or a box, in the pixels of the upright original."""
    each = serializers.FloatField(min_value=-1e6, max_value=1e6)
    return serializers.ListField(child=each, min_length=count, max_length=count)


def points_field(fewest: int) -> serializers.ListField:
    return serializers.ListField(child=pixels_field(2), min_length=fewest, max_length=2000)
