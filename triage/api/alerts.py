"""Searching and exporting alerts, verdicts and the history of changes."""

from django.http import FileResponse
from django.urls import path
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import OpenApiParameter, extend_schema
from rest_framework import serializers
from rest_framework.pagination import PageNumberPagination
from rest_framework.renderers import BaseRenderer
from rest_framework.request import Request
from rest_framework.response import Response

from detection.tables.export import ExportFormat
from triage.api.alert_serializers import AlertSerializer
from triage.api.base import Endpoint, RecordSerializer
from triage.domain.desk.review.exports import EXPORTS
from triage.domain.desk.review.search import AlertState, Search, find_alerts, find_changes
from triage.downloads import export_response
from triage.models import Change


class Pages(PageNumberPagination):
    page_size = 200


class HistorySearchSerializer(serializers.Serializer):
    text = serializers.CharField(required=False, max_length=200)
    person = serializers.CharField(required=False, help_text="A user name.")
    since = serializers.DateField(required=False, help_text="The first local date.")
    until = serializers.DateField(required=False, help_text="The last local date.")


class SearchSerializer(HistorySearchSerializer):
    state = serializers.ChoiceField(AlertState.choices, required=False)


class ChangeSerializer(RecordSerializer):
    user = serializers.CharField(allow_null=True, help_text="Null for a change that the scheduler made.")

    class Meta:
        model = Change
        fields = ["id", "created_at", "user", "subject", "before", "after"]


class Alerts(Endpoint):
    pagination_class = Pages

    @extend_schema(parameters=[SearchSerializer], responses=AlertSerializer(many=True))
    def get(self, request: Request, dataset_id: int) -> Response:
        """Alerts, the newest date first. `text` is looked for in the row, the reasons and the notes."""
        alerts = find_alerts(self.user, self.dataset(), Search(**self.query(SearchSerializer)))
        page = self.paginate_queryset(alerts.select_related("queue"))
        return self.get_paginated_response(AlertSerializer(page, many=True).data)


class Changes(Endpoint):
    pagination_class = Pages

    @extend_schema(parameters=[HistorySearchSerializer], responses=ChangeSerializer(many=True))
    def get(self, request: Request, dataset_id: int) -> Response:
        """Changes to the dataset's settings, newest first."""
        changes = find_changes(self.dataset(), Search(**self.query(HistorySearchSerializer)))
        page = self.paginate_queryset(changes.select_related("user"))
        return self.get_paginated_response(ChangeSerializer(page, many=True).data)


class FileEndpoint(Endpoint):
    def perform_content_negotiation(self, request: Request, force: bool = False) -> tuple[BaseRenderer, str]:
        """The address decides what kind of file is sent, and a refusal is JSON whatever was asked for."""
        return super().perform_content_negotiation(request, force=True)


class Download(FileEndpoint):
    @extend_schema(
        parameters=[
            SearchSerializer,
            OpenApiParameter("table", location="path", enum=list(EXPORTS)),
            OpenApiParameter("suffix", location="path", enum=[format.value for format in ExportFormat]),
        ],
        responses={(200, format.content_type): OpenApiTypes.BINARY for format in ExportFormat},
    )
    def get(self, request: Request, dataset_id: int, table: str, suffix: str) -> FileResponse:
        """Alerts with their latest verdicts, or every verdict given, with the rows' own cells."""
        return export_response(self.user, self.dataset(), table, suffix, Search(**self.query(SearchSerializer)))


urlpatterns = [
    path("datasets/<int:dataset_id>/alerts/", Alerts.as_view(), name="api-alerts"),
    path("datasets/<int:dataset_id>/changes/", Changes.as_view(), name="api-changes"),
    path("datasets/<int:dataset_id>/exports/<str:table>.<str:suffix>", Download.as_view(), name="api-export"),
]
