"""Columns that are worked out from others, for rules and for the ranker."""

from django.shortcuts import get_object_or_404
from django.urls import path
from drf_spectacular.utils import extend_schema
from rest_framework import serializers, status
from rest_framework.request import Request
from rest_framework.response import Response

from triage.api.base import Endpoint, RecordSerializer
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
    @extend_schema(responses=DerivedColumnSerializer(many=True))
    def get(self, request: Request, dataset_id: int) -> Response:
        """Every derived column."""
        return Response(DerivedColumnSerializer(self.dataset().derived_columns.all(), many=True).data)

    @extend_schema(request=DerivedColumnSerializer, responses=DerivedColumnSerializer)
    def post(self, request: Request, dataset_id: int) -> Response:
        """Make a derived column, or replace the one with this name."""
        column = save_derived(self.user, self.dataset(Permission.MANAGE), **self.body(DerivedColumnSerializer))
        return Response(DerivedColumnSerializer(column).data)


class OneDerivedColumn(Endpoint):
    @extend_schema(responses={204: None})
    def delete(self, request: Request, dataset_id: int, derived_id: int) -> Response:
        """Refused while a rule in force uses it."""
        remove_derived(self.user, get_object_or_404(self.dataset().derived_columns, pk=derived_id))
        return Response(status=status.HTTP_204_NO_CONTENT)


urlpatterns = [
    path("datasets/<int:dataset_id>/derived-columns/", DerivedColumns.as_view(), name="api-derived-columns"),
    path("datasets/<int:dataset_id>/derived-columns/<int:derived_id>/", OneDerivedColumn.as_view(), name="api-derived"),
]
