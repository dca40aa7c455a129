"""The ledger checks."""

import pyarrow as pa
from django.http import FileResponse
from django.urls import path
from rest_framework import serializers

from triage.api.alert_serializers import BulkResultSerializer
from triage.api.base import TABLE_FILES, DatesSerializer, Endpoint, FileEndpoint, PagedEndpoint, operation
from triage.api.verdicts import FlagSerializer
from triage.domain.core.permissions import Permission
from triage.domain.desk.ledger.hits import decide_hit, list_hits
from triage.domain.desk.ledger.period import LedgerPeriod, find_check
from triage.domain.desk.ledger.workpaper import workpaper
from triage.downloads import table_response
from triage.models import DECIDED

HIT_VERDICTS = [decision.value for decision in DECIDED]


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


class CheckCountSerializer(serializers.Serializer):
    check = serializers.CharField(source="check.slug")
    description = serializers.CharField(source="check.description")
    hits = serializers.IntegerField()


class CheckCountsSerializer(serializers.Serializer):
    checks = CheckCountSerializer(many=True)
    first_digits = serializers.ListField(child=serializers.IntegerField(), allow_null=True)


class LedgerEndpoint(Endpoint):
    def period(self) -> LedgerPeriod:
        return LedgerPeriod(self.dataset(), **self.query())


class Checks(LedgerEndpoint):
    @operation(operation_id="checks_list", query=DatesSerializer, gives=CheckCountsSerializer)
    def get(self, dataset_id: int) -> object:
        """How many hits each check has, none if the rows are no ledger, and how many amounts begin with 1 to 9."""
        period = self.period()
        checks = [{"check": check, "hits": hits} for check, hits in period.counts.items()]
        digits = period.first_digits
        return {"checks": checks, "first_digits": digits.counts if digits else None}


class Hits(LedgerEndpoint, PagedEndpoint):
    @operation(query=DatesSerializer, gives=HitSerializer(many=True))
    def get(self, dataset_id: int, check: str) -> object:
        """Every hit of one check, the strongest first."""
        period, chosen = self.period(), find_check(check)
        findings = period.findings_of(chosen)
        places = self.paginate_queryset(range(len(findings))) or []
        return list_hits(self.user, period.dataset, chosen, findings.take(pa.array(places, pa.int64())))


class HitVerdict(Endpoint):
    @operation(body=HitVerdictSerializer, gives=BulkResultSerializer)
    def post(self, dataset_id: int, check: str) -> object:
        """Confirm or reject those of a hit's rows that have no verdict yet. The answer lists rows by key."""
        dataset, body = self.dataset(Permission.REVIEW), self.body()
        return decide_hit(self.user, dataset, find_check(check), **body)


class Workpaper(LedgerEndpoint, FileEndpoint):
    @operation(query=DatesSerializer, responses=TABLE_FILES)
    def get(self, dataset_id: int, check: str, suffix: str) -> FileResponse:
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
