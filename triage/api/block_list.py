"""Confirmed entities, for another system to block."""

from django.http import HttpResponse
from django.urls import path
from drf_spectacular.types import OpenApiTypes
from rest_framework import serializers
from rest_framework_dataclasses.serializers import DataclassSerializer

from triage.api.base import Endpoint, FileEndpoint, operation, results
from triage.domain.outgoing.block_list import Blocked, as_lines, block_list


class BlockListQuerySerializer(serializers.Serializer):
    column = serializers.CharField(required=False, help_text="By default the actor's. Needed if none clearly acts.")
    since = serializers.DateTimeField(required=False, help_text="Count only what was confirmed from then on.")
    at_least = serializers.IntegerField(min_value=1, default=1, help_text="Confirmed rows that an entity needs.")


class BlockedSerializer(DataclassSerializer):
    masked = serializers.BooleanField(help_text="If so, `reveal=true` gives the value itself.")

    class Meta:
        dataclass = Blocked


class BlockList(Endpoint):
    @operation(
        summary="Confirmed entities", query=BlockListQuerySerializer, gives=results("BlockList", BlockedSerializer)
    )
    def get(self, dataset_id: int) -> object:
        """The whole list as it stands. An undo, a correction or an outcome of normal takes an entity off it."""
        return block_list(self.user, self.dataset(), **self.query())


class BlockListText(FileEndpoint):
    @operation(
        summary="Confirmed entities, one to a line",
        query=BlockListQuerySerializer,
        responses={(200, "text/plain"): OpenApiTypes.STR},
    )
    def get(self, dataset_id: int) -> HttpResponse:
        return HttpResponse(
            as_lines(block_list(self.user, self.dataset(), **self.query())), content_type="text/plain; charset=utf-8"
        )


urlpatterns = [
    path("datasets/<int:dataset_id>/blocklist/", BlockList.as_view(), name="api-block-list"),
    path("datasets/<int:dataset_id>/blocklist.txt", BlockListText.as_view(), name="api-block-list-text"),
]
