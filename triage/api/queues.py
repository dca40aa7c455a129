"""Today's queue, and claims on its alerts."""

from dataclasses import asdict

from django.shortcuts import get_object_or_404
from django.urls import path
from drf_spectacular.utils import OpenApiResponse
from rest_framework import serializers, status
from rest_framework.response import Response

from triage.api.alert_serializers import AlertIdsSerializer, AlertSerializer, VersionSerializer, WordsSerializer
from triage.api.base import Endpoint, operation
from triage.domain.core.permissions import Permission, reviewers_of
from triage.domain.desk.review.all_datasets import claim_next_of_any, datasets_to_review
from triage.domain.desk.review.claims import assign, claim, claim_next, hand_back, snooze
from triage.domain.desk.review.notes import Words
from triage.domain.ranking.queues.today import add_slots, is_being_made, progress_of, todays_queue
from triage.models import Alert, Dataset, Queue
from triage.models.validators import MAX_CAPACITY


class ProgressSerializer(serializers.Serializer):
    size = serializers.IntegerField()
    total = serializers.IntegerField()
    done = serializers.IntegerField()
    confirmed = serializers.IntegerField()
    urgent_left_out = serializers.IntegerField(help_text="Urgent rows that wait for a slot.")
    is_being_made = serializers.BooleanField(
        help_text="A job is assessing the rows, and will then rank the queue again."
    )


class MoreSerializer(serializers.Serializer):
    count = serializers.IntegerField(min_value=1, max_value=MAX_CAPACITY, default=10)


class HandBackSerializer(WordsSerializer, VersionSerializer):
    pass


class SnoozeSerializer(WordsSerializer):
    minutes = serializers.IntegerField(min_value=1, max_value=24 * 60, default=60)


class AssignmentSerializer(AlertIdsSerializer):
    assignee = serializers.CharField(allow_null=True, help_text="A user name, or null for nobody.")


class AssignedSerializer(serializers.Serializer):
    assigned = serializers.IntegerField(source="done")
    skipped = serializers.DictField(child=serializers.CharField(), help_text="Why each of the rest was left alone.")


def _progress(queue: Queue) -> dict[str, object]:
    state = {"urgent_left_out": queue.urgent_left_out, "is_being_made": is_being_made(queue.dataset)}
    return asdict(progress_of(queue)) | state


class TodaysQueue(Endpoint):
    @operation(gives=ProgressSerializer)
    def get(self, dataset_id: int) -> object:
        """How far today's queue has come."""
        return _progress(todays_queue(self.dataset()))


class More(Endpoint):
    @operation(body=MoreSerializer, gives=ProgressSerializer)
    def post(self, dataset_id: int) -> object:
        """Add slots beyond today's capacity. The history records who asked."""
        queue = add_slots(self.user, self.dataset(Permission.REVIEW), **self.body())
        return _progress(queue)


class Next(Endpoint):
    @operation(responses={200: AlertSerializer, 204: OpenApiResponse(description="Nothing is left.")})
    def post(self, dataset_id: int) -> Response:
        """Claim today's best waiting alert, or get the one that you hold. A 204 with Retry-After is only for now."""
        dataset = self.dataset()
        return _claimed(claim_next(self.user, dataset), [dataset])


class NextOfAny(Endpoint):
    @operation(responses={200: AlertSerializer, 204: OpenApiResponse(description="Nothing is left.")})
    def post(self) -> Response:
        """The same across all the datasets that you review: an urgent alert first, and otherwise the likeliest."""
        datasets = datasets_to_review(self.user)
        return _claimed(claim_next_of_any(self.user, datasets), datasets)


def _claimed(alert: Alert | None, datasets: list[Dataset]) -> Response:
    if alert:
        return Response(AlertSerializer(alert).data)
    headers = {"Retry-After": "2"} if any(map(is_being_made, datasets)) else {}
    return Response(status=status.HTTP_204_NO_CONTENT, headers=headers)


class Assign(Endpoint):
    @operation(body=AssignmentSerializer, gives=AssignedSerializer)
    def post(self, dataset_id: int) -> object:
        """Reserve open alerts of today's queue for one person. One that someone else holds stays theirs."""
        dataset, body = self.dataset(Permission.MANAGE), self.body()
        assignee = body["assignee"] and get_object_or_404(reviewers_of(dataset), username=body["assignee"])
        return assign(self.user, dataset, body["alerts"], assignee, body.get("seen"))


class OneAlert(Endpoint):
    @operation(gives=AlertSerializer)
    def get(self, alert_id: int) -> object:
        return self.alert()


class Claim(Endpoint):
    @operation(gives=AlertSerializer)
    def post(self, alert_id: int) -> object:
        """Claim this alert, or renew your lease on it."""
        return claim(self.user, self.alert())


class HandBack(Endpoint):
    @operation(body=HandBackSerializer, status=204)
    def post(self, alert_id: int) -> None:
        """Return the alert to everyone."""
        alert, body = self.alert(Permission.REVIEW), self.body()
        seen = body.pop("seen", None)
        hand_back(self.user, alert, Words(**body), seen)


class Snooze(Endpoint):
    @operation(body=SnoozeSerializer, status=204)
    def post(self, alert_id: int) -> None:
        """Put the alert aside until later today."""
        alert, body = self.alert(Permission.REVIEW), self.body()
        snooze(self.user, alert, body.pop("minutes"), Words(**body))


urlpatterns = [
    path("datasets/<int:dataset_id>/queue/", TodaysQueue.as_view(), name="api-queue"),
    path("datasets/<int:dataset_id>/queue/more/", More.as_view(), name="api-more"),
    path("datasets/<int:dataset_id>/queue/assign/", Assign.as_view(), name="api-assign"),
    path("datasets/<int:dataset_id>/next/", Next.as_view(), name="api-next"),
    path("next/", NextOfAny.as_view(), name="api-next-of-any"),
    path("alerts/<int:alert_id>/", OneAlert.as_view(), name="api-alert"),
    path("alerts/<int:alert_id>/claim/", Claim.as_view(), name="api-claim"),
    path("alerts/<int:alert_id>/hand-back/", HandBack.as_view(), name="api-hand-back"),
    path("alerts/<int:alert_id>/snooze/", Snooze.as_view(), name="api-snooze"),
]
