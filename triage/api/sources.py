"""Connections, and the sources that pull from them."""

from typing import Any

from django.shortcuts import get_object_or_404
from django.urls import path
from drf_spectacular.utils import extend_schema
from rest_framework import serializers, status
from rest_framework.request import Request
from rest_framework.response import Response

from triage.api.base import Endpoint, RecordSerializer
from triage.api.formats import JSONParser
from triage.domain.core.permissions import Permission, require_admin, require_dataset_creator
from triage.domain.intake.sources import setup
from triage.domain.intake.sources.access import Access
from triage.domain.intake.sources.connections import remove_connection, save_connection
from triage.domain.intake.sources.runs import current_sources
from triage.models import Connection, Source


def _unseen(help_text: str, *, required: bool = False) -> Any:
    return serializers.CharField(write_only=True, required=required, max_length=2000, help_text=help_text)


class ConnectionSerializer(RecordSerializer):
    address = _unseen("A database's URL, a folder's path, or s3://bucket/folder.", required=True)
    secret = _unseen("The database's password, or S3's secret access key.")
    key_id = _unseen("For S3.")
    endpoint = _unseen("For an S3 server other than Amazon's.")
    region = _unseen("For S3.")

    class Meta:
        model = Connection
        fields = ["id", "name", "kind", "address", "secret", "key_id", "endpoint", "region"]


class SourceSerializer(RecordSerializer):
    class Meta:
        model = Source
        read_only_fields = ["id", "last_run_at", "last_success_at", "next_run_at", "failures", "error"]
        fields = [*read_only_fields, *setup.SETTINGS]


class Connections(Endpoint):
    @extend_schema(summary="List the connections", responses=ConnectionSerializer(many=True))
    def get(self, request: Request) -> Response:
        require_dataset_creator(self.user)
        return Response(ConnectionSerializer(Connection.objects.all(), many=True).data)

    @extend_schema(summary="Add a connection", request=ConnectionSerializer, responses={201: ConnectionSerializer})
    def post(self, request: Request) -> Response:
        """For admins. It is tested first, and what it takes to reach it is never shown again."""
        require_admin(self.user)
        body = self.body(ConnectionSerializer)
        connection = Connection(name=body.pop("name"), kind=body.pop("kind"))
        save_connection(self.user, connection, Access(**body))
        return Response(ConnectionSerializer(connection).data, status.HTTP_201_CREATED)


class OneConnection(Endpoint):
    @extend_schema(summary="Remove a connection", responses={204: None})
    def delete(self, request: Request, connection_id: int) -> Response:
        require_admin(self.user)
        remove_connection(self.user, get_object_or_404(Connection, pk=connection_id))
        return Response(status=status.HTTP_204_NO_CONTENT)


class SourceEndpoint(Endpoint):
    # A form would send each switch that it leaves out as off.
    parser_classes = [JSONParser]
    serializer_class = SourceSerializer

    def source(self) -> Source:
        return get_object_or_404(self.dataset(Permission.MANAGE).sources, pk=self.kwargs["source_id"])


class Sources(SourceEndpoint):
    @extend_schema(summary="List a dataset's sources", responses=SourceSerializer(many=True))
    def get(self, request: Request, dataset_id: int) -> Response:
        return Response(SourceSerializer(current_sources(self.dataset(Permission.MANAGE)), many=True).data)

    @extend_schema(summary="Add a source", responses={201: SourceSerializer})
    def post(self, request: Request, dataset_id: int) -> Response:
        """It is pulled at once, and then on its schedule."""
        source = Source(dataset=self.dataset(Permission.MANAGE), **self.body(SourceSerializer))
        setup.save_source(self.user, source)
        return Response(SourceSerializer(source).data, status.HTTP_201_CREATED)


class OneSource(SourceEndpoint):
    @extend_schema(summary="Change a source")
    def patch(self, request: Request, dataset_id: int, source_id: int) -> Response:
        source = self.source()
        for name, value in self.body(SourceSerializer, partial=True).items():
            setattr(source, name, value)
        setup.save_source(self.user, source)
        return Response(SourceSerializer(source).data)

    @extend_schema(summary="Remove a source", responses={204: None})
    def delete(self, request: Request, dataset_id: int, source_id: int) -> Response:
        setup.remove_source(self.user, self.source())
        return Response(status=status.HTTP_204_NO_CONTENT)


class PullNow(SourceEndpoint):
    @extend_schema(summary="Pull now", request=None, responses={202: None})
    def post(self, request: Request, dataset_id: int, source_id: int) -> Response:
        setup.pull_now(self.user, self.source())
        return Response(status=status.HTTP_202_ACCEPTED)


urlpatterns = [
    path("connections/", Connections.as_view(), name="api-connections"),
    path("connections/<int:connection_id>/", OneConnection.as_view(), name="api-connection"),
    path("datasets/<int:dataset_id>/sources/", Sources.as_view(), name="api-sources"),
    path("datasets/<int:dataset_id>/sources/<int:source_id>/", OneSource.as_view(), name="api-source"),
    path("datasets/<int:dataset_id>/sources/<int:source_id>/pull/", PullNow.as_view(), name="api-pull"),
]
