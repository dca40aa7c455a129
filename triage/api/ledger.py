"""The ledger checks."""

from dataclasses import dataclass

from django.http import FileResponse
from django.urls import path
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework_dataclasses.serializers import DataclassSerializer

from detection.tables.export import ExportFormat
from triage.api.alerts import Pages
from triage.api.base import Endpoint
from triage.domain.desk.ledger.hits import Hit, LedgerPeriod, find_check
from triage.domain.desk.ledger.workpaper import workpaper
from triage.downloads import table_response


class DatesSerializer(serializers.Serializer):
    since = serializers.DateField(required=False)
    until = serializers.DateField(required=False)


class HitSerializer(DataclassSerializer):
    cells = serializers.DictField()
    related = serializers.ListField(child=serializers.IntegerField())
    verdict = serializers.CharField(allow_blank=True)

    class Meta:
        dataclass = Hit
        exclude = ["decided_by"]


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
        checks = [CheckCount(check.slug, check.description, len(found)) for check, found in period.findings.items()]
        digits = period.first_digits
        return Response(CheckCountsSerializer(CheckCounts(checks, list(digits.counts) if digits else None)).data)


class Hits(LedgerEndpoint):
    pagination_class = Pages

    @extend_schema(parameters=[DatesSerializer], responses=HitSerializer(many=True))
    def get(self, request: Request, dataset_id: int, check: str) -> Response:
        """Every hit of one check, the strongest first."""
        period, chosen = self.period(), find_check(check)
        findings = self.paginate_queryset(period.findings_of(chosen)) or []
        return self.get_paginated_response(HitSerializer(period.hits(self.user, findings), many=True).data)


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
    path(
        "datasets/<int:dataset_id>/checks/<slug:check>/workpaper.<str:suffix>",
        Workpaper.as_view(),
        name="api-workpaper",
    ),
]
