"""Browsing the stored rows, and confirming those related to an alert."""

from typing import Any

from django.http import FileResponse
from django.urls import path
from drf_spectacular.utils import extend_schema_field
from rest_framework import serializers

from triage.api.alert_serializers import BulkResultSerializer, VersionSerializer
from triage.api.base import (
    MAX_ID,
    SUFFIX,
    TABLE_FILES,
    Endpoint,
    FileEndpoint,
    PagedEndpoint,
    operation,
    results,
)
from triage.api.conditions import ConditionSerializer, conditions_from
from triage.domain.core.permissions import Permission
from triage.domain.desk.browsing import RowSearch, export_rows, find_rows
from triage.domain.desk.deciding.flags import MAX_FLAGS
from triage.domain.desk.deciding.related import confirm_related, related_rows, take_back_related
from triage.domain.desk.review.standing import list_rows
from triage.downloads import file_response
from triage.models import Dataset


@extend_schema_field(str)
class ConditionsField(serializers.JSONField):
    def to_internal_value(self, data: Any) -> list:
        try:
            parsed = super().to_internal_value(data)
        except RecursionError:
            self.fail("invalid")
        return ConditionSerializer(many=True).run_validation(parsed)


class RowSearchSerializer(serializers.Serializer):
    text = serializers.CharField(default="", max_length=200, help_text="Looked for in every cell.")
    conditions = ConditionsField(default=list, help_text="A JSON array of conditions, as a rule has them.")
    sort = serializers.CharField(default="", trim_whitespace=False, help_text="A column. By default, the time.")
    order = serializers.ChoiceField(["descending", "ascending"], default="descending")


class StoredRowSerializer(serializers.Serializer):
    key = serializers.IntegerField()
    upload = serializers.IntegerField(source="row.upload_id")
    row = serializers.IntegerField(source="row.row")
    cells = serializers.DictField(source="row.cells")
    alert = serializers.IntegerField(source="standing.alert.pk", allow_null=True)
    verdict = serializers.CharField(source="standing.verdict", help_text="confirm, reject, unsure or blank")
    outcome = serializers.CharField(source="standing.outcome", help_text="incident, normal or blank")


class RelatedRowSerializer(serializers.Serializer):
    row = StoredRowSerializer(source="*")
    shares = serializers.ListField(child=serializers.CharField(), help_text="Where it has the alert's value.")
    suggested = serializers.BooleanField(source="is_suggested")


class RelatedKeysSerializer(VersionSerializer):
    keys = serializers.ListField(child=serializers.IntegerField(min_value=0, max_value=MAX_ID), max_length=MAX_FLAGS)


class TakenBackSerializer(serializers.Serializer):
    reopened = serializers.IntegerField()


def _search(endpoint: Endpoint, dataset: Dataset) -> RowSearch:
    query = endpoint.query()
    conditions = conditions_from(query["conditions"], dataset)
    return RowSearch(query["text"], conditions, query["sort"], query["order"] == "descending")


class StoredRows(PagedEndpoint):
    @operation(query=RowSearchSerializer, gives=StoredRowSerializer(many=True))
    def get(self, dataset_id: int) -> object:
        """Search, filter and sort all stored rows."""
        dataset = self.dataset()
        found: Any = find_rows(dataset, _search(self, dataset))  # Any sequence can be cut into pages.
        return list_rows(self.user, dataset, self.paginate_queryset(found) or [])


class RowsDownload(FileEndpoint):
    @operation(query=RowSearchSerializer, parameters=[SUFFIX], responses=TABLE_FILES)
    def get(self, dataset_id: int, suffix: str) -> FileResponse:
        """All the rows that a search finds."""
        dataset = self.dataset()
        return file_response(dataset, "rows", suffix, export_rows(self.user, dataset, _search(self, dataset)))


class Related(Endpoint):
    @operation(gives=results("RelatedRows", RelatedRowSerializer))
    def get(self, alert_id: int) -> object:
        """The closest unreviewed rows that share an entity with the alert."""
        alert = self.alert()
        return related_rows(self.user, alert)

    @operation(body=RelatedKeysSerializer, gives=BulkResultSerializer)
    def post(self, alert_id: int) -> object:
        """Confirm these rows with a confirmed alert. They use no slot, and do not count in precision."""
        alert = self.alert(Permission.REVIEW)
        return confirm_related(self.user, alert, **self.body())

    @operation(gives=TakenBackSerializer)
    def delete(self, alert_id: int) -> object:
        """Take back the rows that were confirmed with the alert. Undoing the alert's own verdict does that too."""
        return {"reopened": take_back_related(self.user, self.alert())}


urlpatterns = [
    path("datasets/<int:dataset_id>/rows/search/", StoredRows.as_view(), name="api-rows"),
    path("datasets/<int:dataset_id>/rows/export.<str:suffix>", RowsDownload.as_view(), name="api-rows-export"),
    path("alerts/<int:alert_id>/related/", Related.as_view(), name="api-related"),
]
