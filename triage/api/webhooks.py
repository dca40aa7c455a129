"""Webhooks, and the log of what was sent to each."""

from django.shortcuts import get_object_or_404
from django.urls import path
from rest_framework import serializers
from rest_framework.response import Response

from triage.api.base import MAX_ID, Endpoint, PagedEndpoint, RecordSerializer, operation
from triage.domain.core.permissions import Permission
from triage.domain.outgoing.audiences import WEBHOOK_EVENTS
from triage.domain.outgoing.webhooks import add_webhook, log_of, remove_webhook, resend
from triage.models import Attempt, Delivery, Webhook

EVENT_TYPES = [type.value for type in WEBHOOK_EVENTS]


class WebhookSerializer(serializers.Serializer):
    id = serializers.IntegerField(read_only=True)
    name = serializers.CharField(max_length=100, required=False, allow_blank=True)
    url = serializers.CharField(source="label", max_length=2000, help_text="Only its host is shown again.")
    events = serializers.ListField(child=serializers.ChoiceField(EVENT_TYPES))
    with_cells = serializers.BooleanField(default=False, help_text="Also send whole rows, notes and errors.")
    is_paused = serializers.BooleanField(
        read_only=True, help_text="Its owner left, or it answered 410. Resend starts it."
    )


class NewWebhookSerializer(WebhookSerializer):
    secret = serializers.CharField(read_only=True, help_text="Verifies the signatures. It is shown only now.")


class AttemptSerializer(RecordSerializer):
    class Meta:
        model = Attempt
        fields = ["started_at", "seconds", "error"]


class DeliverySerializer(serializers.ModelSerializer):
    type = serializers.CharField(source="event.type")
    state = serializers.CharField(help_text="waiting, delivered or failed")
    created_at = serializers.DateTimeField(source="event.created_at")
    attempts = AttemptSerializer(many=True)

    class Meta:
        model = Delivery
        fields = ["id", "message_id", "type", "created_at", "state", "attempts"]


class ResendSerializer(serializers.Serializer):
    delivery = serializers.IntegerField(
        required=False, min_value=1, max_value=MAX_ID, write_only=True, help_text="By default, all not delivered."
    )
    resent = serializers.IntegerField(read_only=True)


class WebhookEndpoint(Endpoint):
    def webhook(self) -> Webhook:
        return get_object_or_404(self.dataset(Permission.MANAGE).webhooks, pk=self.kwargs["webhook_id"])


class Webhooks(Endpoint):
    @operation(summary="List a dataset's webhooks", gives=WebhookSerializer(many=True))
    def get(self, dataset_id: int) -> object:
        return self.dataset(Permission.MANAGE).webhooks.order_by("pk")

    @operation(summary="Add a webhook", body=WebhookSerializer, gives=NewWebhookSerializer, status=201)
    def post(self, dataset_id: int) -> Response:
        """Messages follow the Standard Webhooks specification. A private host must be in `TRIAGE_OUTBOUND_ALLOW`."""
        dataset, body = self.dataset(Permission.MANAGE), self.body()
        webhook, secret = add_webhook(self.user, dataset, body.pop("label"), **body)
        return Response({**WebhookSerializer(webhook).data, "secret": secret}, status=201)


class OneWebhook(WebhookEndpoint):
    @operation(summary="Remove a webhook", status=204)
    def delete(self, dataset_id: int, webhook_id: int) -> None:
        remove_webhook(self.user, self.webhook())


class Deliveries(WebhookEndpoint, PagedEndpoint):
    @operation(summary="List a webhook's messages, newest first", gives=DeliverySerializer(many=True))
    def get(self, dataset_id: int, webhook_id: int) -> object:
        return self.paginate_queryset(log_of(self.webhook()))


class Resend(WebhookEndpoint):
    @operation(summary="Send messages again", body=ResendSerializer, gives=ResendSerializer, status=202)
    def post(self, dataset_id: int, webhook_id: int) -> object:
        resent = resend(self.user, self.webhook(), self.body().get("delivery"))
        return {"resent": resent}


_one = "datasets/<int:dataset_id>/webhooks/<int:webhook_id>/"
urlpatterns = [
    path("datasets/<int:dataset_id>/webhooks/", Webhooks.as_view(), name="api-webhooks"),
    path(_one, OneWebhook.as_view(), name="api-webhook"),
    path(f"{_one}deliveries/", Deliveries.as_view(), name="api-deliveries"),
    path(f"{_one}resend/", Resend.as_view(), name="api-resend"),
]
