"""What the token's owner chooses to be told of a dataset, and where."""

from typing import Any

from django.shortcuts import get_object_or_404
from django.urls import path
from rest_framework import serializers
from rest_framework.exceptions import PermissionDenied
from rest_framework.request import Request

from triage.api.base import Endpoint, operation
from triage.domain.outgoing.audiences import NOTIFICATIONS, notifications_for
from triage.domain.outgoing.notifications import choose, send_test, subscribe, subscriptions_of, unsubscribe
from triage.models import ApiToken, Subscription, TokenScope

NOTIFICATION_TYPES = [type.value for type in NOTIFICATIONS]


class ChoiceSerializer(serializers.Serializer):
    events = serializers.ListField(child=serializers.ChoiceField(NOTIFICATION_TYPES))
    with_cells = serializers.BooleanField(default=False, help_text="Otherwise a message carries a link and no cells.")


class SubscriptionSerializer(ChoiceSerializer):
    id = serializers.IntegerField(
        read_only=True, allow_null=True, help_text="Null for mail until it is chosen or used."
    )
    service = serializers.CharField(source="__str__", read_only=True, help_text="Mail, or Apprise's name for it.")
    url = serializers.CharField(
        write_only=True, required=False, max_length=2000, help_text="An Apprise URL. Without one, mail."
    )
    error = serializers.CharField(read_only=True, allow_null=True, help_text="Why the latest attempt failed.")


class SubscriptionsSerializer(serializers.Serializer):
    offered = serializers.ListField(child=serializers.CharField(), help_text="The events that your role may hear of.")
    results = SubscriptionSerializer(many=True)


class NotificationEndpoint(Endpoint):
    def check_permissions(self, request: Request) -> None:
        super().check_permissions(request)
        # An address goes on being sent to after the token that added it is revoked.
        if request.method != "GET" and isinstance(request.auth, ApiToken) and request.auth.scope != TokenScope.ALL:
            raise PermissionDenied("Only a token with all of your rights can change your notifications.")

    def subscription(self) -> Subscription:
        return get_object_or_404(self.dataset().subscriptions, user=self.user, pk=self.kwargs["subscription_id"])


class Subscriptions(NotificationEndpoint):
    @operation(summary="List your notifications", gives=SubscriptionsSerializer)
    def get(self, dataset_id: int) -> object:
        dataset = self.dataset()
        found: dict[str, Any] = {
            "offered": notifications_for(self.user, dataset),
            "results": subscriptions_of(self.user, dataset),
        }
        return found

    @operation(summary="Choose notifications", body=SubscriptionSerializer, gives=SubscriptionSerializer)
    def post(self, dataset_id: int) -> object:
        """Replaces your earlier choice for mail, or for this URL. The URL is never shown again."""
        return subscribe(self.user, self.dataset(), **self.body())


class OneSubscription(NotificationEndpoint):
    @operation(summary="Change what an address is sent", body=ChoiceSerializer, gives=SubscriptionSerializer)
    def put(self, dataset_id: int, subscription_id: int) -> object:
        subscription = self.subscription()
        choose(subscription, **self.body())
        return subscription

    @operation(summary="Stop sending to an address", status=204)
    def delete(self, dataset_id: int, subscription_id: int) -> None:
        unsubscribe(self.subscription())


class SendTest(NotificationEndpoint):
    @operation(summary="Send a test to an address", status=204)
    def post(self, dataset_id: int, subscription_id: int) -> None:
        send_test(self.subscription())


_all = "datasets/<int:dataset_id>/notifications/"
urlpatterns = [
    path(_all, Subscriptions.as_view(), name="api-notifications"),
    path(f"{_all}<int:subscription_id>/", OneSubscription.as_view(), name="api-notification"),
    path(f"{_all}<int:subscription_id>/test/", SendTest.as_view(), name="api-notification-test"),
]
