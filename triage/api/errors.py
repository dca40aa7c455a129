"""The domain's refusals as HTTP answers."""

from collections.abc import Iterator
from typing import Any

from django.core.exceptions import ValidationError
from rest_framework import serializers, status
from rest_framework.response import Response
from rest_framework.views import exception_handler

from detection.errors import InputError
from triage.domain.core.errors import Conflict, NotFound
from triage.domain.store.privacy.reader import refusal_text


def handle(error: Exception, context: dict[str, Any]) -> Response | None:
    match error:
        case InputError():
            return Response({"detail": refusal_text(error)}, status.HTTP_400_BAD_REQUEST)
        case Conflict():
            return Response({"detail": refusal_text(error)}, status.HTTP_409_CONFLICT)
        case NotFound():
            return Response({"detail": refusal_text(error)}, status.HTTP_404_NOT_FOUND)
        case ValidationError() | serializers.ValidationError():
            by_field = serializers.as_serializer_error(error)
            return Response({**by_field, "detail": " ".join(_sentences(by_field))}, status.HTTP_400_BAD_REQUEST)
    return exception_handler(error, context)


def _sentences(errors: Any, field: str = "") -> Iterator[str]:
    if isinstance(errors, dict):
        for name, inner in errors.items():
            yield from _sentences(inner, field if name in ("non_field_errors", "__all__") else f"{field}{name}: ")
    elif isinstance(errors, list):
        for inner in errors:
            yield from _sentences(inner, field)
    else:
        yield f"{field}{errors}"
