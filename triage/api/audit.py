"""The audit log, for a system that collects logs."""

from django.urls import path
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from triage.api.base import Endpoint
from triage.domain.core.audit import AuditSearch, find_events
from triage.models import AuditAction, AuditEvent

EVENTS_AT_ONCE = 1000


class AuditQuerySerializer(serializers.Serializer):
    q = serializers.CharField(required=False, allow_blank=True, max_length=200)
    action = serializers.ChoiceField(AuditAction.choices, required=False)
    since = serializers.DateField(required=False)
    until = serializers.DateField(required=False)
    after = serializers.IntegerField(min_value=0, max_value=2**63 - 1, default=0, help_text="The last id you have.")


class AuditEventSerializer(serializers.ModelSerializer):
    class Meta:
        model = AuditEvent
        fields = ["id", "created_at", "action", "actor", "address", "dataset", "detail"]


class AuditLog(Endpoint):
    @extend_schema(parameters=[AuditQuerySerializer], responses=AuditEventSerializer(many=True))
    def get(self, request: Request) -> Response:
        """For admins: up to 1,000 events, oldest first."""
        query = self.query(AuditQuerySerializer)
        after = query.pop("after")
        events = find_events(self.user, AuditSearch(**query)).filter(pk__gt=after).reverse()
        return Response(AuditEventSerializer(events[:EVENTS_AT_ONCE], many=True).data)


urlpatterns = [path("audit/", AuditLog.as_view(), name="api-audit")]
