"""Giving verdicts, and following them from another system."""

from django.urls import path
from rest_framework import serializers
from rest_framework_dataclasses.serializers import DataclassSerializer

from triage.api.alert_serializers import (
    MAX_BULK,
    AlertIdsSerializer,
    AlertSerializer,
    BulkResultSerializer,
    DecisionSerializer,
    NewVerdictSerializer,
    VerdictSerializer,
    VersionSerializer,
)
from triage.api.base import MAX_ID, Endpoint, operation
from triage.domain.core.permissions import Permission
from triage.domain.desk.deciding.flags import flag_row
from triage.domain.desk.deciding.verdicts import record_verdict, record_verdicts, undo_verdict, verdicts_after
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
    @operation(body=NewVerdictSerializer, gives=AlertSerializer)
    def post(self, alert_id: int) -> object:
        """Decide the alert, or correct its verdict. Sending the same verdict again adds nothing."""
        alert = self.alert(Permission.REVIEW)
        return record_verdict(self.user, alert, **self.body())


class Undo(Endpoint):
    @operation(body=VersionSerializer, gives=AlertSerializer)
    def post(self, alert_id: int) -> object:
        """Reopen the alert. If its verdict had overruled a colleague's or an Unsure, that one counts again instead."""
        alert = self.alert(Permission.REVIEW)
        return undo_verdict(self.user, alert, **self.body())


class Verdicts(Endpoint):
    @operation(query=CursorSerializer, gives=VerdictPageSerializer)
    def get(self, dataset_id: int) -> object:
        """Verdicts, corrections and undos in the order in which they were given."""
        dataset, query = self.dataset(), self.query()
        verdicts = verdicts_after(self.user, dataset, query["since"], query["limit"])
        cursor = verdicts[-1].pk if verdicts else query["since"]
        return {"results": verdicts, "cursor": cursor}

    @operation(body=BulkVerdictSerializer, gives=BulkResultSerializer)
    def post(self, dataset_id: int) -> object:
        """Give many alerts the same verdict."""
        dataset, body = self.dataset(Permission.REVIEW), self.body()
        return record_verdicts(self.user, dataset, body.pop("alerts"), **body)


class Flag(Endpoint):
    @operation(body=FlagSerializer, gives=AlertSerializer)
    def post(self, dataset_id: int) -> object:
        """Confirm a row that the ranking missed. One with another verdict or a known outcome is refused."""
        return flag_row(self.user, self.dataset(Permission.REVIEW), **self.body())


class SecondReviews(Endpoint):
    @operation(gives=AgreementSerializer)
    def get(self, dataset_id: int) -> object:
        """How often a blind second review agreed with the first, and which verdicts are worth a second look."""
        dataset = self.dataset(Permission.MANAGE)
        newest = disagreements(dataset).select_related("queue", "repeats__queue")[:MAX_BULK]
        looks = second_looks(self.user, dataset)
        return {"agreement": agreement(dataset), "disagreements": newest, "second_looks": looks}


urlpatterns = [
    path("alerts/<int:alert_id>/verdict/", GiveVerdict.as_view(), name="api-verdict"),
    path("alerts/<int:alert_id>/undo/", Undo.as_view(), name="api-undo"),
    path("datasets/<int:dataset_id>/verdicts/", Verdicts.as_view(), name="api-verdicts"),
    path("datasets/<int:dataset_id>/flags/", Flag.as_view(), name="api-flag"),
    path("datasets/<int:dataset_id>/second-reviews/", SecondReviews.as_view(), name="api-second-reviews"),
]
