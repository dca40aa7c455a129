"""Giving verdicts, and following them from another system."""

from django.urls import path
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from triage.api.alert_serializers import (
    MAX_BULK,
    MAX_ID,
    AlertIdsSerializer,
    AlertSerializer,
    NewVerdictSerializer,
    VerdictSerializer,
)
from triage.api.base import Endpoint
from triage.domain.permissions import Permission
from triage.domain.review.claims import get_alert
from triage.domain.review.second_reviews import agreement, disagreements
from triage.domain.review.verdicts import flag_row, record_verdict, record_verdicts, undo_verdict, verdicts_after


class BulkVerdictSerializer(AlertIdsSerializer, NewVerdictSerializer):
    pass


class BulkResultSerializer(serializers.Serializer):
    done = serializers.IntegerField()
    skipped = serializers.DictField(child=serializers.CharField(), help_text="Why, by the alert's id.")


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
    second = AlertSerializer(source="*")


class AgreementSerializer(serializers.Serializer):
    pairs = serializers.IntegerField(source="agreement.pairs")
    agreed = serializers.IntegerField(source="agreement.agreed")
    rate = serializers.FloatField(source="agreement.rate", allow_null=True)
    disagreements = DisagreementSerializer(many=True, help_text=f"The newest {MAX_BULK:,}.")


class GiveVerdict(Endpoint):
    @extend_schema(request=NewVerdictSerializer, responses=AlertSerializer)
    def post(self, request: Request, alert_id: int) -> Response:
        """Decide the alert, or correct its verdict. Sending the same verdict again adds nothing."""
        alert = get_alert(self.user, alert_id, Permission.REVIEW)
        return Response(AlertSerializer(record_verdict(self.user, alert, **self.body(NewVerdictSerializer))).data)


class Undo(Endpoint):
    @extend_schema(request=None, responses=AlertSerializer)
    def post(self, request: Request, alert_id: int) -> Response:
        """Reopen the alert."""
        return Response(AlertSerializer(undo_verdict(self.user, get_alert(self.user, alert_id))).data)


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
        """Confirm a row that the ranking missed."""
        alert = flag_row(self.user, self.dataset(Permission.REVIEW), **self.body(FlagSerializer))
        return Response(AlertSerializer(alert).data)


class SecondReviews(Endpoint):
    @extend_schema(responses=AgreementSerializer)
    def get(self, request: Request, dataset_id: int) -> Response:
        """How often a blind second review agreed with the first."""
        dataset = self.dataset(Permission.MANAGE)
        newest = disagreements(dataset).select_related("queue", "repeats__queue")[:MAX_BULK]
        return Response(AgreementSerializer({"agreement": agreement(dataset), "disagreements": newest}).data)


urlpatterns = [
    path("alerts/<int:alert_id>/verdict/", GiveVerdict.as_view(), name="api-verdict"),
    path("alerts/<int:alert_id>/undo/", Undo.as_view(), name="api-undo"),
    path("datasets/<int:dataset_id>/verdicts/", Verdicts.as_view(), name="api-verdicts"),
    path("datasets/<int:dataset_id>/flags/", Flag.as_view(), name="api-flag"),
    path("datasets/<int:dataset_id>/second-reviews/", SecondReviews.as_view(), name="api-second-reviews"),
]
