"""The ledger checks."""

from dataclasses import dataclass

import pyarrow as pa
from django.http import FileResponse
from django.urls import path
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework_dataclasses.serializers import DataclassSerializer

from detection.tables.export import ExportFormat
from triage.api.alert_serializers import BulkResultSerializer
from triage.api.alerts import Pages
from triage.api.base import Endpoint
from triage.api.verdicts import FlagSerializer
from triage.domain.core.permissions import Permission
from triage.domain.desk.ledger.hits import decide_hit, list_hits
from triage.domain.desk.ledger.period import LedgerPeriod, find_check
from triage.domain.desk.ledger.workpaper import workpaper
from triage.downloads import table_response
from triage.models import DECIDED

HIT_VERDICTS = [decision.value for decision in DECIDED]


class DatesSerializer(serializers.Serializer):
    since = serializers.DateField(required=False)
    until = serializers.DateField(required=False)


class HitSerializer(serializers.Serializer):
    key = serializers.IntegerField(source="listed.key")
    upload = serializers.IntegerField(source="listed.row.upload_id")
    row = serializers.IntegerField(source="listed.row.row")
    text = serializers.CharField()
    cells = serializers.DictField(source="listed.row.cells")
    related = serializers.ListField(child=serializers.IntegerField())
    alert = serializers.IntegerField(source="alert.pk", allow_null=True)
    verdict = serializers.CharField(allow_blank=True, help_text="Confirm, if any of its rows is confirmed.")


class HitVerdictSerializer(FlagSerializer):
    verdict = serializers.ChoiceField(HIT_VERDICTS)


@dataclass(frozen=True)
class CheckCount:
    check: str
    description: str
    hits: int


@dataclass(frozen=True)
class CheckCounts:
    checks: list[CheckCount]
    first_digits: list[int] | None


class CheckCountsSerializer(DataclassSerializer):
    class Meta:
        dataclass = CheckCounts


class LedgerEndpoint(Endpoint):
    def period(self) -> LedgerPeriod:
        return LedgerPeriod(self.dataset(), **self.query(DatesSerializer))


class Checks(LedgerEndpoint):
    @extend_schema(operation_id="checks_list", parameters=[DatesSerializer], responses=CheckCountsSerializer)
    def get(self, request: Request, dataset_id: int) -> Response:
        """How many hits each check has, none if the rows are no ledger, and how many amounts begin with 1 to 9."""
        period = self.period()
        checks = [CheckCount(check.slug, check.description, hits) for check, hits in period.counts.items()]
        digits = period.first_digits
        return Response(CheckCountsSerializer(CheckCounts(checks, list(digits.counts) if digits else None)).data)


class Hits(LedgerEndpoint):
    pagination_class = Pages

    @extend_schema(parameters=[DatesSerializer], responses=HitSerializer(many=True))
    def get(self, request: Request, dataset_id: int, check: str) -> Response:
        """Every hit of one check, the strongest first."""
        period, chosen = self.period(), find_check(check)
        findings = period.findings_of(chosen)
        places = self.paginate_queryset(range(len(findings))) or []
        hits = list_hits(self.user, period.dataset, chosen, findings.take(pa.array(places, pa.int64())))
        return self.get_paginated_response(HitSerializer(hits, many=True).data)


class HitVerdict(Endpoint):
    @extend_schema(request=HitVerdictSerializer, responses=BulkResultSerializer)
    def post(self, request: Request, dataset_id: int, check: str) -> Response:
        """Confirm or reject those of a hit's rows that have no verdict yet. The answer lists rows by key."""
        dataset, body = self.dataset(Permission.REVIEW), self.body(HitVerdictSerializer)
        return Response(BulkResultSerializer(decide_hit(self.user, dataset, find_check(check), **body)).data)


class Workpaper(LedgerEndpoint):
    @extend_schema(
        parameters=[DatesSerializer],
        responses={(200, format.content_type): OpenApiTypes.BINARY for format in ExportFormat},
    )
    def get(self, request: Request, dataset_id: int, check: str, suffix: str) -> FileResponse:
        """The check's hits and verdicts, with the files' hashes, row counts and totals, as csv or xlsx."""
        return table_response(*workpaper(self.user, self.period(), check, suffix))


urlpatterns = [
    path("datasets/<int:dataset_id>/checks/", Checks.as_view(), name="api-checks"),
    path("datasets/<int:dataset_id>/checks/<slug:check>/", Hits.as_view(), name="api-check-hits"),
    path("datasets/<int:dataset_id>/checks/<slug:check>/verdict/", HitVerdict.as_view(), name="api-check-verdict"),
    path(
        "datasets/<int:dataset_id>/checks/<slug:check>/workpaper.<str:suffix>",
        Workpaper.as_view(),
        name="api-workpaper",
    ),
]
