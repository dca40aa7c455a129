"""Incidents, whose actors are followed."""

from django.urls import path
from drf_spectacular.utils import extend_schema
from rest_framework import serializers, status
from rest_framework.request import Request
from rest_framework.response import Response

from triage.api.base import Endpoint
from triage.domain.core.permissions import Permission
from triage.domain.desk.deciding.following import activities_for, set_following
from triage.domain.desk.review.claims import get_alert


class IncidentSerializer(serializers.Serializer):
    alert = serializers.IntegerField(source="incident.alert.pk", help_text="Confirm rows as related to this alert.")
    actor = serializers.CharField(source="actor.value")
    followed = serializers.BooleanField(source="incident.is_followed")
    busy = serializers.BooleanField(source="incident.is_busy", help_text="If so, it is followed only when asked for.")
    until = serializers.DateField(source="incident.until")
    owner = serializers.CharField(source="incident.owner", allow_null=True)
    case = serializers.IntegerField(source="incident.case.pk", allow_null=True)
    keys = serializers.ListField(child=serializers.IntegerField(), help_text="The unreviewed rows that have gathered.")
    suspicious = serializers.ListField(child=serializers.IntegerField())


class IncidentsSerializer(serializers.Serializer):
    results = IncidentSerializer(many=True)


class Incidents(Endpoint):
    @extend_schema(summary="Incidents, and their actors' later rows", responses=IncidentsSerializer)
    def get(self, request: Request, dataset_id: int) -> Response:
        """Each actor that was lately confirmed, and whose case has not been closed since."""
        dataset = self.dataset()
        found = {"results": activities_for(self.user, dataset)}
        return Response(IncidentsSerializer(found).data)


class Following(Endpoint):
    @extend_schema(summary="Follow a confirmed alert's actor", request=None, responses={204: None})
    def put(self, request: Request, alert_id: int) -> Response:
        """Needed only for a busy actor, or after following was stopped."""
        set_following(self.user, get_alert(self.user, alert_id, Permission.REVIEW), follows=True)
        return Response(status=status.HTTP_204_NO_CONTENT)

    @extend_schema(summary="Stop following a confirmed alert's actor", responses={204: None})
    def delete(self, request: Request, alert_id: int) -> Response:
        """Its unreviewed rows go back to the pool."""
        set_following(self.user, get_alert(self.user, alert_id, Permission.REVIEW), follows=False)
        return Response(status=status.HTTP_204_NO_CONTENT)


urlpatterns = [
    path("datasets/<int:dataset_id>/incidents/", Incidents.as_view(), name="api-incidents"),
    path("alerts/<int:alert_id>/following/", Following.as_view(), name="api-following"),
]
