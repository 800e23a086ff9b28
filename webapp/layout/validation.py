"""What a request asks for, or an error that names the field."""

from typing import Any

from django.forms import BaseForm
from rest_framework.serializers import Serializer

from inspection.errors import InputError


def validated(shape: type[Serializer], data: Any, **context: Any) -> dict[str, Any]:
    serializer = shape(data=data, context=context)
    serializer.is_valid(raise_exception=True)
    return serializer.validated_data


def checked[Form: BaseForm](form: Form) -> Form:
    """The form, if it is valid."""
    if not form.is_valid():
        messages = (
            f"{form[name].label}: {error}" if name in form.fields else str(error)
            for name, errors in form.errors.items()
            for error in errors
        )
        raise InputError(" ".join(messages))
    return form
