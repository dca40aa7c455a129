"""What every API view starts from."""

from collections.abc import Callable
from functools import wraps
from typing import Any, cast

from django.http import HttpResponseBase
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import OpenApiParameter, extend_schema, inline_serializer
from rest_framework.fields import DateField, DictField, Field, FloatField
from rest_framework.generics import GenericAPIView
from rest_framework.pagination import PageNumberPagination
from rest_framework.renderers import BaseRenderer
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.serializers import ListSerializer, ModelSerializer, Serializer

from detection.tables.export import ExportFormat
from triage.api.formats import refuse_unstorable
from triage.domain.core.permissions import Permission, get_dataset
from triage.domain.desk.review.claims import get_alert
from triage.domain.store.privacy.shown import shown
from triage.models import Alert, Dataset, User

MAX_ID = 2**63 - 1
TABLE_FILES = {(200, format.content_type): OpenApiTypes.BINARY for format in ExportFormat}
SUFFIX = OpenApiParameter("suffix", location="path", enum=[format.value for format in ExportFormat])


class DatesSerializer(Serializer):
    since = DateField(required=False, help_text="The first local date.")
    until = DateField(required=False, help_text="The last local date.")


class ShownSerializer(Serializer):
    # Gives a record as the request's reader may see it. A docstring would appear in the API's description.
    def to_representation(self, instance: Any) -> dict[str, Any]:
        return super().to_representation(shown(instance))


class RecordSerializer(ShownSerializer, ModelSerializer):
    pass


class MoneyField(FloatField):
    def __init__(self) -> None:
        super().__init__(allow_null=True, help_text="Null if it is in several currencies.")

    def to_representation(self, money: Any) -> Any:
        return money.single


class MoneySerializer(Serializer):
    """Beside each `MoneyField`, gives NAME_by_currency."""

    def get_fields(self) -> dict[str, Field]:
        fields = super().get_fields()
        for name in [name for name, field in fields.items() if isinstance(field, MoneyField)]:
            source = f"{name}.by_currency"
            fields[f"{name}_by_currency"] = DictField(child=FloatField(), source=source, allow_null=True)
        return fields


class Pages(PageNumberPagination):
    page_size = 200


class Endpoint(GenericAPIView):
    body_serializer: Any
    query_serializer: Any

    @property
    def user(self) -> User:
        return cast(User, self.request.user)

    def dataset(self, permission: Permission = Permission.VIEW) -> Dataset:
        return get_dataset(self.user, self.kwargs["dataset_id"], permission)

    def alert(self, permission: Permission = Permission.VIEW) -> Alert:
        return get_alert(self.user, self.kwargs["alert_id"], permission)

    def body(self, *, partial: bool = False) -> dict[str, Any]:
        return _validated(self.body_serializer(data=self.request.data, partial=partial))

    def query(self) -> dict[str, Any]:
        return _validated(self.query_serializer(data=self.request.query_params))


class PagedEndpoint(Endpoint):
    pagination_class = Pages


class FileEndpoint(Endpoint):
    def perform_content_negotiation(self, request: Request, force: bool = False) -> tuple[BaseRenderer, str]:
        """The address decides what kind of file is sent, and a refusal is JSON whatever was asked for."""
        return super().perform_content_negotiation(request, force=True)


def operation(*, body: Any = None, query: Any = None, gives: Any = None, status: int = 200, **schema: Any) -> Callable:
    """Names a method's serializers once, for what it does and for its description, to which `schema` is added.

    What the method returns is written by `gives`, unless it is a response already.
    """
    parameters = [*filter(None, [query]), *schema.pop("parameters", ())]
    schema.setdefault("responses", {status: gives})
    describe = extend_schema(request=body, parameters=parameters, **schema)

    def decorate(method: Callable) -> Callable:
        @wraps(method)
        def answer(self: Endpoint, request: Request, **address: Any) -> HttpResponseBase:
            self.body_serializer, self.query_serializer = body, query
            result = method(self, **address)
            if isinstance(result, HttpResponseBase):
                return result
            data = gives and (gives() if isinstance(gives, type) else gives).to_representation(result)
            is_page = isinstance(gives, ListSerializer) and self.paginator
            return self.get_paginated_response(data) if is_page else Response(data, status)

        return describe(answer)

    return decorate


def results(name: str, each: type[Serializer], **options: Any) -> Serializer:
    """A list that is given whole, as `{"results": [...]}`."""
    return inline_serializer(name, {"results": ListSerializer(child=each(), source="*", **options)})


def _validated(serializer: Serializer) -> dict[str, Any]:
    refuse_unstorable(serializer.initial_data)
    serializer.is_valid(raise_exception=True)
    return serializer.validated_data
