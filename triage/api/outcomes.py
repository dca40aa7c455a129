"""Importing what rows turned out to be."""

from django.urls import path
from rest_framework import serializers
from rest_framework.parsers import MultiPartParser
from rest_framework_dataclasses.serializers import DataclassSerializer

from detection.tables.outcomes import MOST_LABEL_VALUES, LabelValue
from triage.api.base import Endpoint, PagedEndpoint, RecordSerializer, operation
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


class OutcomePreviewSerializer(serializers.Serializer):
    """A value's meaning is 1 for an incident, 0 for normal, -1 for unknown, and null if it must be named."""

    values: serializers.Serializer = DataclassSerializer(dataclass=LabelValue, many=True)
    result: serializers.Serializer = DataclassSerializer(dataclass=ImportResult, allow_null=True)
    problem = serializers.CharField()


class Outcomes(Endpoint):
    parser_classes = [MultiPartParser]

    @operation(summary="Import outcomes", body=OutcomeFileSerializer, gives=DataclassSerializer(dataclass=ImportResult))
    def post(self, dataset_id: int) -> object:
        """Safe to send twice. Ids that match no row, or several, are listed and not stored."""
        return import_outcomes(self.user, self.dataset(Permission.MANAGE), **self.body())

    @operation(summary="Remove every imported outcome", status=204)
    def delete(self, dataset_id: int) -> None:
        remove_outcomes(self.user, self.dataset())


class Preview(Endpoint):
    parser_classes = [MultiPartParser]

    @operation(summary="Preview a file of outcomes", body=OutcomeFileSerializer, gives=OutcomePreviewSerializer)
    def post(self, dataset_id: int) -> object:
        """How each value would be read, and what importing would do. Nothing is stored."""
        preview = preview_outcomes(self.user, self.dataset(Permission.MANAGE), **self.body())
        values = preview.file.values[:MOST_LABEL_VALUES] if preview.file else []
        return {"values": values, "result": preview.result, "problem": preview.problem}


class Imports(PagedEndpoint):
    @operation(summary="List the imported files, newest first", gives=OutcomeImportSerializer(many=True))
    def get(self, dataset_id: int) -> object:
        return self.paginate_queryset(self.dataset().outcome_imports.defer("meanings").order_by("-pk"))


class OneImport(Endpoint):
    @operation(summary="Remove one imported file", status=204)
    def delete(self, dataset_id: int, import_id: int) -> None:
        """Its rows go back to what the other files say."""
        remove_import(self.user, self.dataset(), import_id)


urlpatterns = [
    path("datasets/<int:dataset_id>/outcomes/", Outcomes.as_view(), name="api-outcomes"),
    path("datasets/<int:dataset_id>/outcomes/preview/", Preview.as_view(), name="api-outcomes-preview"),
    path("datasets/<int:dataset_id>/outcomes/imports/", Imports.as_view(), name="api-outcome-imports"),
    path("datasets/<int:dataset_id>/outcomes/imports/<int:import_id>/", OneImport.as_view(), name="api-outcome-import"),
]
