"""Importing what rows turned out to be."""

from dataclasses import dataclass

from django.urls import path
from drf_spectacular.utils import extend_schema
from rest_framework import serializers, status
from rest_framework.parsers import MultiPartParser
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework_dataclasses.serializers import DataclassSerializer

from detection.tables.outcomes import MOST_LABEL_VALUES, LabelValue
from triage.api.alerts import Pages
from triage.api.base import Endpoint, RecordSerializer
from triage.domain.core.permissions import Permission
from triage.domain.intake.outcomes.imports import (
    ImportResult,
    import_outcomes,
    preview_outcomes,
    remove_import,
    remove_outcomes,
)
from triage.models import OutcomeImport


class OutcomeFileSerializer(serializers.Serializer):
    file = serializers.FileField(allow_empty_file=True)
    id_column = serializers.CharField(required=False, help_text="By default, the one named like the dataset's row id.")
    match_columns = serializers.ListField(
        child=serializers.CharField(), required=False, help_text="Repeatable. In place of an id: any that name one row."
    )
    outcome_column = serializers.CharField(required=False, help_text="By default, the one that looks like an outcome.")
    incident_values = serializers.ListField(
        child=serializers.CharField(),
        required=False,
        help_text="Repeatable. If only these are named, the rest are normal.",
    )
    normal_values = serializers.ListField(child=serializers.CharField(), required=False, help_text="Repeatable.")
    unknown_values = serializers.ListField(child=serializers.CharField(), required=False, help_text="Repeatable.")
    all_incidents = serializers.BooleanField(default=False, help_text="The file lists incidents only.")
    encoding = serializers.CharField(required=False, max_length=40)
    sheet = serializers.CharField(required=False, max_length=200)


class OutcomeImportSerializer(RecordSerializer):
    class Meta:
        model = OutcomeImport
        fields = ["id", "name", "created_at", "incidents", "normal", "unknown"]


@dataclass(frozen=True)
class OutcomePreview:
    values: list[LabelValue]
    result: ImportResult | None
    problem: str


class ImportResultSerializer(DataclassSerializer):
    class Meta:
        dataclass = ImportResult


class OutcomePreviewSerializer(DataclassSerializer):
    """A value's meaning is 1 for an incident, 0 for normal, -1 for unknown, and null if it must be named."""

    class Meta:
        dataclass = OutcomePreview


class Outcomes(Endpoint):
    parser_classes = [MultiPartParser]

    @extend_schema(summary="Import outcomes", request=OutcomeFileSerializer, responses=ImportResultSerializer)
    def post(self, request: Request, dataset_id: int) -> Response:
        """Safe to send twice. Ids that match no row, or several, are listed and not stored."""
        result = import_outcomes(self.user, self.dataset(Permission.MANAGE), **self.body(OutcomeFileSerializer))
        return Response(ImportResultSerializer(result).data)

    @extend_schema(summary="Remove every imported outcome", responses={204: None})
    def delete(self, request: Request, dataset_id: int) -> Response:
        remove_outcomes(self.user, self.dataset())
        return Response(status=status.HTTP_204_NO_CONTENT)


class Preview(Endpoint):
    parser_classes = [MultiPartParser]

    @extend_schema(
        summary="Preview a file of outcomes", request=OutcomeFileSerializer, responses=OutcomePreviewSerializer
    )
    def post(self, request: Request, dataset_id: int) -> Response:
        """How each value would be read, and what importing would do. Nothing is stored."""
        preview = preview_outcomes(self.user, self.dataset(Permission.MANAGE), **self.body(OutcomeFileSerializer))
        values = preview.file.values[:MOST_LABEL_VALUES] if preview.file else []
        return Response(OutcomePreviewSerializer(OutcomePreview(values, preview.result, preview.problem)).data)


class Imports(Endpoint):
    serializer_class = OutcomeImportSerializer
    pagination_class = Pages

    @extend_schema(summary="List the imported files, newest first", responses=OutcomeImportSerializer(many=True))
    def get(self, request: Request, dataset_id: int) -> Response:
        page = self.paginate_queryset(self.dataset().outcome_imports.defer("said").order_by("-pk"))
        return self.get_paginated_response(OutcomeImportSerializer(page, many=True).data)


class OneImport(Endpoint):
    @extend_schema(summary="Remove one imported file", responses={204: None})
    def delete(self, request: Request, dataset_id: int, import_id: int) -> Response:
        """Its rows go back to what the other files say."""
        remove_import(self.user, self.dataset(), import_id)
        return Response(status=status.HTTP_204_NO_CONTENT)


urlpatterns = [
    path("datasets/<int:dataset_id>/outcomes/", Outcomes.as_view(), name="api-outcomes"),
    path("datasets/<int:dataset_id>/outcomes/preview/", Preview.as_view(), name="api-outcomes-preview"),
    path("datasets/<int:dataset_id>/outcomes/imports/", Imports.as_view(), name="api-outcome-imports"),
    path("datasets/<int:dataset_id>/outcomes/imports/<int:import_id>/", OneImport.as_view(), name="api-outcome-import"),
]
