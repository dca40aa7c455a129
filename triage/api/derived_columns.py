"""Columns that are worked out from others, for rules and for the ranker."""

from django.shortcuts import get_object_or_404
from django.urls import path
from rest_framework import serializers

from triage.api.base import Endpoint, RecordSerializer, operation
from triage.domain.core.permissions import Permission
from triage.domain.ranking.queues.deriving import remove_derived, save_derived
from triage.models import DerivedColumn
from triage.models.rules import DERIVED_ROLES


class DerivedColumnSerializer(RecordSerializer):
    role = serializers.RegexField(f"^({'|'.join(DERIVED_ROLES)})$", help_text=", ".join(DERIVED_ROLES))
    why_unusable = serializers.SerializerMethodField(help_text="Null while it fits the dataset's columns.")

    class Meta:
        model = DerivedColumn
        fields = ["id", "name", "formula", "role", "why_unusable"]

    def get_why_unusable(self, column: DerivedColumn) -> str | None:
        return column.dataset.added.problems.get(column.name)


class DerivedColumns(Endpoint):
    @operation(gives=DerivedColumnSerializer(many=True))
    def get(self, dataset_id: int) -> object:
        """Every derived column."""
        return self.dataset().derived_columns.all()

    @operation(body=DerivedColumnSerializer, gives=DerivedColumnSerializer)
    def post(self, dataset_id: int) -> object:
        """Make a derived column, or replace the one with this name."""
        return save_derived(self.user, self.dataset(Permission.MANAGE), **self.body())


class OneDerivedColumn(Endpoint):
    @operation(status=204)
    def delete(self, dataset_id: int, derived_id: int) -> None:
        """Refused while a rule in force uses it."""
        remove_derived(self.user, get_object_or_404(self.dataset().derived_columns, pk=derived_id))


urlpatterns = [
    path("datasets/<int:dataset_id>/derived-columns/", DerivedColumns.as_view(), name="api-derived-columns"),
    path("datasets/<int:dataset_id>/derived-columns/<int:derived_id>/", OneDerivedColumn.as_view(), name="api-derived"),
]
