"""Giving verdicts, and following them from another system."""

from django.urls import path
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework_dataclasses.serializers import DataclassSerializer

from triage.api.alert_serializers import (
    MAX_BULK,
    MAX_ID,
    AlertIdsSerializer,
    AlertSerializer,
    BulkResultSerializer,
    DecisionSerializer,
    NewVerdictSerializer,
    VerdictSerializer,
    VersionSerializer,
)
from triage.api.base import Endpoint
from triage.domain.core.permissions import Permission
from triage.domain.desk.deciding.flags import flag_row
from triage.domain.desk.deciding.verdicts import record_verdict, record_verdicts, undo_verdict, verdicts_after
from triage.domain.desk.review.claims import get_alert
from triage.domain.desk.review.second_looks import SecondLook, second_looks
from triage.domain.desk.review.second_reviews import agreement, disagreements


class BulkVerdictSerializer(AlertIdsSerializer, DecisionSerializer):
    pass


class CursorSerializer(serializers.Serializer):
    since = serializers.IntegerField(min_value=0, max_value=MAX_ID, default=0, help_text="The last answer's cursor.")
    limit = serializers.IntegerField(min_value=1, max_value=MAX_BULK, default=MAX_BULK)


class VerdictPageSerializer(serializers.Serializer):
    results = VerdictSerializer(many=True)
    cursor = serializers.IntegerField()


class FlagSerializer(serializers.Serializer):
    key = serializers.IntegerField(min_value=0, max_value=MAX_ID)
    note = serializers.CharField(required=False, allow_blank=True)


class DisagreementSerializer(serializers.Serializer):
    first = AlertSerializer(source="repeats")
    first_verdict = serializers.CharField(source="first_decision", help_text="As it stood at the second review.")
    second = AlertSerializer(source="*")


class SecondLookSerializer(DataclassSerializer):
    alert = AlertSerializer()
    similar = serializers.IntegerField(help_text="How many of the most similar decided alerts it was compared with.")
    opposed = serializers.IntegerField(help_text="How many of those got the other verdict.")

    class Meta:
        dataclass = SecondLook


class AgreementSerializer(serializers.Serializer):
    pairs = serializers.IntegerField(source="agreement.pairs")
    agreed = serializers.IntegerField(source="agreement.agreed")
    rate = serializers.FloatField(source="agreement.rate", allow_null=True)
    disagreements = DisagreementSerializer(many=True, help_text=f"The newest {MAX_BULK:,}.")
    second_looks = SecondLookSerializer(many=True, help_text="Verdicts that go against those on similar alerts.")


class GiveVerdict(Endpoint):
    @extend_schema(request=NewVerdictSerializer, responses=AlertSerializer)
    def post(self, request: Request, alert_id: int) -> Response:
        """Decide the alert, or correct its verdict. Sending the same verdict again adds nothing."""
        alert = get_alert(self.user, alert_id, Permission.REVIEW)
        return Response(AlertSerializer(record_verdict(self.user, alert, **self.body(NewVerdictSerializer))).data)


class Undo(Endpoint):
    @extend_schema(request=VersionSerializer, responses=AlertSerializer)
    def post(self, request: Request, alert_id: int) -> Response:
        """Reopen the alert. If its verdict had overruled a colleague's or an Unsure, that one counts again instead."""
        alert = get_alert(self.user, alert_id, Permission.REVIEW)
        return Response(AlertSerializer(undo_verdict(self.user, alert, **self.body(VersionSerializer))).data)


class Verdicts(Endpoint):
    @extend_schema(parameters=[CursorSerializer], responses=VerdictPageSerializer)
    def get(self, request: Request, dataset_id: int) -> Response:
        """Verdicts, corrections and undos in the order in which they were given."""
        dataset, query = self.dataset(), self.query(CursorSerializer)
        verdicts = verdicts_after(self.user, dataset, query["since"], query["limit"])
        cursor = verdicts[-1].pk if verdicts else query["since"]
        return Response(VerdictPageSerializer({"results": verdicts, "cursor": cursor}).data)

    @extend_schema(request=BulkVerdictSerializer, responses=BulkResultSerializer)
    def post(self, request: Request, dataset_id: int) -> Response:
        """Give many alerts the same verdict."""
        dataset, body = self.dataset(Permission.REVIEW), self.body(BulkVerdictSerializer)
        return Response(BulkResultSerializer(record_verdicts(self.user, dataset, body.pop("alerts"), **body)).data)


class Flag(Endpoint):
    @extend_schema(request=FlagSerializer, responses=AlertSerializer)
    def post(self, request: Request, dataset_id: int) -> Response:
        """Confirm a row that the ranking missed. One with another verdict or a known outcome is refused."""
        alert = flag_row(self.user, self.dataset(Permission.REVIEW), **self.body(FlagSerializer))
        return Response(AlertSerializer(alert).data)


class SecondReviews(Endpoint):
    @extend_schema(responses=AgreementSerializer)
    def get(self, request: Request, dataset_id: int) -> Response:
        """How often a blind second review agreed with the first, and which verdicts are worth a second look."""
        dataset = self.dataset(Permission.MANAGE)
        newest = disagreements(dataset).select_related("queue", "repeats__queue")[:MAX_BULK]
        looks = second_looks(self.user, dataset)
        found = {"agreement": agreement(dataset), "disagreements": newest, "second_looks": looks}
        return Response(AgreementSerializer(found).data)


urlpatterns = [
    path("alerts/<int:alert_id>/verdict/", GiveVerdict.as_view(), name="api-verdict"),
    path("alerts/<int:alert_id>/undo/", Undo.as_view(), name="api-undo"),
    path("datasets/<int:dataset_id>/verdicts/", Verdicts.as_view(), name="api-verdicts"),
    path("datasets/<int:dataset_id>/flags/", Flag.as_view(), name="api-flag"),
    path("datasets/<int:dataset_id>/second-reviews/", SecondReviews.as_view(), name="api-second-reviews"),
]
