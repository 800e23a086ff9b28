"""Serializer fields that several apps' APIs share."""

import math
from typing import Any

from rest_framework import serializers


class FiniteFloat(serializers.FloatField):
    """DRF takes the string "nan" for a number, and it passes every bound."""

    def to_internal_value(self, data: Any) -> float:
        if not math.isfinite(value := super().to_internal_value(data)):
            self.fail("invalid")
        return value


def points_field(fewest: int) -> serializers.ListField:
    """[x, y] pairs, in the pixels of the upright original."""
    point = serializers.ListField(child=FiniteFloat(min_value=-1e6, max_value=1e6), min_length=2, max_length=2)
    return serializers.ListField(child=point, min_length=fewest, max_length=2000)
