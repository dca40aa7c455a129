"""Lists of values that rules share."""

from django.shortcuts import get_object_or_404
from django.urls import path
from drf_spectacular.utils import extend_schema
from rest_framework import serializers, status
from rest_framework.parsers import JSONParser, MultiPartParser
from rest_framework.request import Request
from rest_framework.response import Response

from triage.api.base import Endpoint, RecordSerializer
from triage.domain.core.permissions import Permission
from triage.domain.ranking.queues import named_lists
from triage.models import NamedList


class ListSerializer(RecordSerializer):
    size = serializers.IntegerField(read_only=True)

    class Meta:
        model = NamedList
        fields = ["id", "name", "size", "version", "changed_at"]


class WholeListSerializer(ListSerializer):
    entries = serializers.ListField(child=serializers.CharField())

    class Meta(ListSerializer.Meta):
        fields = [*ListSerializer.Meta.fields, "entries"]


class ListContentsSerializer(serializers.Serializer):
    name = serializers.CharField(max_length=100)
    entries = serializers.ListField(child=serializers.CharField(allow_blank=True), default=list)
    file = serializers.FileField(required=False, help_text="Its first column stands in place of `entries`.")
    has_header = serializers.BooleanField(default=False)
    version = serializers.IntegerField(required=False, help_text="Send it to be told of someone else's change.")


class Lists(Endpoint):
    parser_classes = [JSONParser, MultiPartParser]

    @extend_schema(operation_id="datasets_lists_list", responses=ListSerializer(many=True))
    def get(self, request: Request, dataset_id: int) -> Response:
        """Every list, without its values."""
        return Response(ListSerializer(self.dataset().lists.all(), many=True).data)

    @extend_schema(request=ListContentsSerializer, responses=ListSerializer)
    def post(self, request: Request, dataset_id: int) -> Response:
        """Make a list, or replace the values of the one with this name."""
        dataset, body = self.dataset(Permission.MANAGE), self.body(ListContentsSerializer)
        entries = body["entries"]
        if "file" in body:
            entries = named_lists.entries_in(body["file"], has_header=body["has_header"])
        named = named_lists.save_list(self.user, dataset, body["name"], entries, body.get("version"))
        return Response(ListSerializer(named).data)


class OneList(Endpoint):
    @extend_schema(responses=WholeListSerializer)
    def get(self, request: Request, dataset_id: int, list_id: int) -> Response:
        """The list with its values. Leads only."""
        return Response(WholeListSerializer(self._list()).data)

    @extend_schema(responses={204: None})
    def delete(self, request: Request, dataset_id: int, list_id: int) -> Response:
        """Refused while a rule in force uses it."""
        named_lists.remove_list(self.user, self._list())
        return Response(status=status.HTTP_204_NO_CONTENT)

    def _list(self) -> NamedList:
        return get_object_or_404(self.dataset(Permission.MANAGE).lists, pk=self.kwargs["list_id"])


urlpatterns = [
    path("datasets/<int:dataset_id>/lists/", Lists.as_view(), name="api-lists"),
    path("datasets/<int:dataset_id>/lists/<int:list_id>/", OneList.as_view(), name="api-list"),
]
