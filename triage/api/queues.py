"""Today's queue, and claims on its alerts."""

from dataclasses import asdict

from django.shortcuts import get_object_or_404
from django.urls import path
from drf_spectacular.utils import OpenApiResponse, extend_schema
from rest_framework import serializers, status
from rest_framework.request import Request
from rest_framework.response import Response

from triage.api.alert_serializers import AlertIdsSerializer, AlertSerializer, VersionSerializer, WordsSerializer
from triage.api.base import Endpoint
from triage.domain.core.permissions import Permission, reviewers_of
from triage.domain.desk.review.all_datasets import claim_next_of_any, datasets_to_review
from triage.domain.desk.review.claims import assign, claim, claim_next, get_alert, hand_back, snooze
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
    return ProgressSerializer(asdict(progress_of(queue)) | state).data


class TodaysQueue(Endpoint):
    @extend_schema(responses=ProgressSerializer)
    def get(self, request: Request, dataset_id: int) -> Response:
        """How far today's queue has come."""
        return Response(_progress(todays_queue(self.dataset())))


class More(Endpoint):
    @extend_schema(request=MoreSerializer, responses=ProgressSerializer)
    def post(self, request: Request, dataset_id: int) -> Response:
        """Add slots beyond today's capacity. The history records who asked."""
        queue = add_slots(self.user, self.dataset(Permission.REVIEW), **self.body(MoreSerializer))
        return Response(_progress(queue))


class Next(Endpoint):
    @extend_schema(request=None, responses={200: AlertSerializer, 204: OpenApiResponse(description="Nothing is left.")})
    def post(self, request: Request, dataset_id: int) -> Response:
        """Claim today's best waiting alert, or get the one that you hold. A 204 with Retry-After is only for now."""
        dataset = self.dataset()
        return _claimed(claim_next(self.user, dataset), [dataset])


class NextOfAny(Endpoint):
    @extend_schema(request=None, responses={200: AlertSerializer, 204: OpenApiResponse(description="Nothing is left.")})
    def post(self, request: Request) -> Response:
        """The same across all the datasets that you review: an urgent alert first, and otherwise the likeliest."""
        datasets = datasets_to_review(self.user)
        return _claimed(claim_next_of_any(self.user, datasets), datasets)


def _claimed(alert: Alert | None, datasets: list[Dataset]) -> Response:
    if alert:
        return Response(AlertSerializer(alert).data)
    headers = {"Retry-After": "2"} if any(map(is_being_made, datasets)) else {}
    return Response(status=status.HTTP_204_NO_CONTENT, headers=headers)


class Assign(Endpoint):
    @extend_schema(request=AssignmentSerializer, responses=AssignedSerializer)
    def post(self, request: Request, dataset_id: int) -> Response:
        """Reserve open alerts of today's queue for one person. One that someone else holds stays theirs."""
        dataset, body = self.dataset(Permission.MANAGE), self.body(AssignmentSerializer)
        assignee = body["assignee"] and get_object_or_404(reviewers_of(dataset), username=body["assignee"])
        return Response(AssignedSerializer(assign(self.user, dataset, body["alerts"], assignee, body.get("seen"))).data)


class OneAlert(Endpoint):
    @extend_schema(responses=AlertSerializer)
    def get(self, request: Request, alert_id: int) -> Response:
        return Response(AlertSerializer(get_alert(self.user, alert_id)).data)


class Claim(Endpoint):
    @extend_schema(request=None, responses=AlertSerializer)
    def post(self, request: Request, alert_id: int) -> Response:
        """Claim this alert, or renew your lease on it."""
        return Response(AlertSerializer(claim(self.user, get_alert(self.user, alert_id))).data)


class HandBack(Endpoint):
    @extend_schema(request=HandBackSerializer, responses={204: None})
    def post(self, request: Request, alert_id: int) -> Response:
        """Return the alert to everyone."""
        alert, body = get_alert(self.user, alert_id, Permission.REVIEW), self.body(HandBackSerializer)
        seen = body.pop("seen", None)
        hand_back(self.user, alert, Words(**body), seen)
        return Response(status=status.HTTP_204_NO_CONTENT)


class Snooze(Endpoint):
    @extend_schema(request=SnoozeSerializer, responses={204: None})
    def post(self, request: Request, alert_id: int) -> Response:
        """Put the alert aside until later today."""
        alert, body = get_alert(self.user, alert_id, Permission.REVIEW), self.body(SnoozeSerializer)
        snooze(self.user, alert, body.pop("minutes"), Words(**body))
        return Response(status=status.HTTP_204_NO_CONTENT)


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
