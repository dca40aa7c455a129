"""The audit log, for a system that collects logs."""

from django.urls import path
from rest_framework import serializers

from triage.api.base import MAX_ID, Endpoint, operation
from triage.domain.core.audit import AuditSearch, find_events
from triage.models import AuditAction, AuditEvent

EVENTS_AT_ONCE = 1000


class AuditQuerySerializer(serializers.Serializer):
    q = serializers.CharField(required=False, allow_blank=True, max_length=200)
    action = serializers.ChoiceField(AuditAction.choices, required=False)
    since = serializers.DateField(required=False)
    until = serializers.DateField(required=False)
    after = serializers.IntegerField(min_value=0, max_value=MAX_ID, default=0, help_text="The last id you have.")


class AuditEventSerializer(serializers.ModelSerializer):
    class Meta:
        model = AuditEvent
        fields = ["id", "created_at", "action", "actor", "address", "dataset", "detail"]


class AuditLog(Endpoint):
    @operation(query=AuditQuerySerializer, gives=AuditEventSerializer(many=True))
    def get(self) -> object:
        """For admins: up to 1,000 events, oldest first."""
        query = self.query()
        after = query.pop("after")
        events = find_events(self.user, AuditSearch(**query)).filter(pk__gt=after).reverse()
        return events[:EVENTS_AT_ONCE]


urlpatterns = [path("audit/", AuditLog.as_view(), name="api-audit")]
