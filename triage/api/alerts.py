"""Searching and exporting alerts, verdicts and the history of changes."""

from django.http import FileResponse
from django.urls import path
from drf_spectacular.utils import OpenApiParameter
from rest_framework import serializers

from triage.api.alert_serializers import AlertSerializer
from triage.api.base import (
    SUFFIX,
    TABLE_FILES,
    DatesSerializer,
    FileEndpoint,
    PagedEndpoint,
    RecordSerializer,
    operation,
)
from triage.domain.desk.review.exports import EXPORTS
from triage.domain.desk.review.search import AlertState, Search, find_alerts, find_changes
from triage.downloads import export_response
from triage.models import Change


class HistorySearchSerializer(DatesSerializer):
    text = serializers.CharField(required=False, max_length=200)
    person = serializers.CharField(required=False, help_text="A user name.")


class SearchSerializer(HistorySearchSerializer):
    state = serializers.ChoiceField(AlertState.choices, required=False)


class ChangeSerializer(RecordSerializer):
    user = serializers.CharField(allow_null=True, help_text="Null for a change that the scheduler made.")

    class Meta:
        model = Change
        fields = ["id", "created_at", "user", "subject", "before", "after"]


class Alerts(PagedEndpoint):
    @operation(query=SearchSerializer, gives=AlertSerializer(many=True))
    def get(self, dataset_id: int) -> object:
        """Alerts, the newest date first. `text` is looked for in the row, the reasons and the notes."""
        alerts = find_alerts(self.user, self.dataset(), Search(**self.query()))
        return self.paginate_queryset(alerts.with_queue())


class Changes(PagedEndpoint):
    @operation(query=HistorySearchSerializer, gives=ChangeSerializer(many=True))
    def get(self, dataset_id: int) -> object:
        """Changes to the dataset's settings, newest first."""
        changes = find_changes(self.dataset(), Search(**self.query()))
        return self.paginate_queryset(changes.select_related("user"))


class Download(FileEndpoint):
    @operation(
        query=SearchSerializer,
        parameters=[OpenApiParameter("table", location="path", enum=list(EXPORTS)), SUFFIX],
        responses=TABLE_FILES,
    )
    def get(self, dataset_id: int, table: str, suffix: str) -> FileResponse:
        """Alerts with their latest verdicts, or every verdict given, with the rows' own cells."""
        return export_response(self.user, self.dataset(), table, suffix, Search(**self.query()))


urlpatterns = [
    path("datasets/<int:dataset_id>/alerts/", Alerts.as_view(), name="api-alerts"),
    path("datasets/<int:dataset_id>/changes/", Changes.as_view(), name="api-changes"),
    path("datasets/<int:dataset_id>/exports/<str:table>.<str:suffix>", Download.as_view(), name="api-export"),
]
