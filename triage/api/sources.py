"""Connections, and the sources that pull from them."""

from typing import Any

from django.shortcuts import get_object_or_404
from django.urls import path
from rest_framework import serializers

from triage.api.base import Endpoint, RecordSerializer, operation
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
    @operation(summary="List the connections", gives=ConnectionSerializer(many=True))
    def get(self) -> object:
        require_dataset_creator(self.user)
        return Connection.objects.all()

    @operation(summary="Add a connection", body=ConnectionSerializer, gives=ConnectionSerializer, status=201)
    def post(self) -> object:
        """For admins. It is tested first, and what it takes to reach it is never shown again."""
        require_admin(self.user)
        body = self.body()
        connection = Connection(name=body.pop("name"), kind=body.pop("kind"))
        save_connection(self.user, connection, Access(**body))
        return connection


class OneConnection(Endpoint):
    @operation(summary="Remove a connection", status=204)
    def delete(self, connection_id: int) -> None:
        require_admin(self.user)
        remove_connection(self.user, get_object_or_404(Connection, pk=connection_id))


class SourceEndpoint(Endpoint):
    # A form would send each switch that it leaves out as off.
    parser_classes = [JSONParser]

    def source(self) -> Source:
        return get_object_or_404(self.dataset(Permission.MANAGE).sources, pk=self.kwargs["source_id"])


class Sources(SourceEndpoint):
    @operation(summary="List a dataset's sources", gives=SourceSerializer(many=True))
    def get(self, dataset_id: int) -> object:
        return current_sources(self.dataset(Permission.MANAGE))

    @operation(summary="Add a source", body=SourceSerializer, gives=SourceSerializer, status=201)
    def post(self, dataset_id: int) -> object:
        """It is pulled at once, and then on its schedule."""
        source = Source(dataset=self.dataset(Permission.MANAGE), **self.body())
        setup.save_source(self.user, source)
        return source


class OneSource(SourceEndpoint):
    @operation(summary="Change a source", body=SourceSerializer, gives=SourceSerializer)
    def patch(self, dataset_id: int, source_id: int) -> object:
        source = self.source()
        for name, value in self.body(partial=True).items():
            setattr(source, name, value)
        setup.save_source(self.user, source)
        return source

    @operation(summary="Remove a source", status=204)
    def delete(self, dataset_id: int, source_id: int) -> None:
        setup.remove_source(self.user, self.source())


class PullNow(SourceEndpoint):
    @operation(summary="Pull now", status=202)
    def post(self, dataset_id: int, source_id: int) -> None:
        setup.pull_now(self.user, self.source())


urlpatterns = [
    path("connections/", Connections.as_view(), name="api-connections"),
    path("connections/<int:connection_id>/", OneConnection.as_view(), name="api-connection"),
    path("datasets/<int:dataset_id>/sources/", Sources.as_view(), name="api-sources"),
    path("datasets/<int:dataset_id>/sources/<int:source_id>/", OneSource.as_view(), name="api-source"),
    path("datasets/<int:dataset_id>/sources/<int:source_id>/pull/", PullNow.as_view(), name="api-pull"),
]
