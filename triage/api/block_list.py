"""Confirmed entities, for another system to block."""

from typing import Any

from django.http import HttpResponse
from django.urls import path
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.renderers import BaseRenderer
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework_dataclasses.serializers import DataclassSerializer

from triage.api.base import Endpoint
from triage.domain.outgoing.block_list import Blocked, as_lines, block_list


class BlockListQuerySerializer(serializers.Serializer):
    column = serializers.CharField(required=False, help_text="By default the actor's, or without one every entity.")
    since = serializers.DateTimeField(required=False, help_text="Count only what was confirmed from then on.")
    at_least = serializers.IntegerField(min_value=1, default=1, help_text="Confirmed rows that an entity needs.")


class BlockedSerializer(DataclassSerializer):
    masked = serializers.BooleanField(help_text="If so, `reveal=true` gives the value itself.")

    class Meta:
        dataclass = Blocked


class BlockListSerializer(serializers.Serializer):
    results = BlockedSerializer(many=True)


class BlockListEndpoint(Endpoint):
    def blocked(self) -> list[Blocked]:
        return block_list(self.user, self.dataset(), **self.query(BlockListQuerySerializer))


class BlockList(BlockListEndpoint):
    @extend_schema(summary="Confirmed entities", parameters=[BlockListQuerySerializer], responses=BlockListSerializer)
    def get(self, request: Request, dataset_id: int) -> Response:
        """The whole list as it stands. An undo, a correction or an outcome of normal takes an entity off it."""
        return Response(BlockListSerializer({"results": self.blocked()}).data)


class BlockListText(BlockListEndpoint):
    def perform_content_negotiation(self, request: Request, force: bool = False) -> tuple[BaseRenderer, Any]:
        """Whatever the caller accepts, the list is text and an error is JSON."""
        return super().perform_content_negotiation(request, force=True)

    @extend_schema(
        summary="Confirmed entities, one to a line",
        parameters=[BlockListQuerySerializer],
        responses={(200, "text/plain"): OpenApiTypes.STR},
    )
    def get(self, request: Request, dataset_id: int) -> HttpResponse:
        return HttpResponse(as_lines(self.blocked()), content_type="text/plain; charset=utf-8")


urlpatterns = [
    path("datasets/<int:dataset_id>/blocklist/", BlockList.as_view(), name="api-block-list"),
    path("datasets/<int:dataset_id>/blocklist.txt", BlockListText.as_view(), name="api-block-list-text"),
]
