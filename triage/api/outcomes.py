"""Importing what rows turned out to be."""

from dataclasses import asdict

from django.urls import path
from drf_spectacular.utils import extend_schema
from rest_framework import serializers, status
from rest_framework.parsers import MultiPartParser
from rest_framework.request import Request
from rest_framework.response import Response

from triage.api.base import Endpoint
from triage.api.dataclass_schemas import schema_of
from triage.domain.permissions import Permission
from triage.domain.uploads.outcomes import ImportResult, import_outcomes, remove_outcomes


class OutcomeFileSerializer(serializers.Serializer):
    file = serializers.FileField(allow_empty_file=True)
    id_column = serializers.CharField(required=False, help_text="By default, the one named like the dataset's row id.")
    outcome_column = serializers.CharField(required=False, help_text="By default, the one that looks like an outcome.")
    incident_values = serializers.ListField(
        child=serializers.CharField(), required=False, help_text="By default true, or any number but 0. Repeatable."
    )
    all_incidents = serializers.BooleanField(default=False, help_text="The file lists incidents only.")
    encoding = serializers.CharField(required=False, max_length=40)
    sheet = serializers.CharField(required=False, max_length=200)


class Outcomes(Endpoint):
    parser_classes = [MultiPartParser]

    @extend_schema(
        summary="Import outcomes by row id", request=OutcomeFileSerializer, responses={200: schema_of(ImportResult)}
    )
    def post(self, request: Request, dataset_id: int) -> Response:
        """Safe to send twice. Ids that match no row, or several, are listed and not stored."""
        result = import_outcomes(self.user, self.dataset(Permission.MANAGE), **self.body(OutcomeFileSerializer))
        return Response(asdict(result))

    @extend_schema(summary="Remove every imported outcome", responses={204: None})
    def delete(self, request: Request, dataset_id: int) -> Response:
        remove_outcomes(self.user, self.dataset())
        return Response(status=status.HTTP_204_NO_CONTENT)


urlpatterns = [path("datasets/<int:dataset_id>/outcomes/", Outcomes.as_view(), name="api-outcomes")]
