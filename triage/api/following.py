"""Incidents, whose actors are followed."""

from django.urls import path
from rest_framework import serializers

from triage.api.base import Endpoint, operation, results
from triage.domain.core.permissions import Permission
from triage.domain.desk.deciding.following import activities_for, set_following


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


class Incidents(Endpoint):
    @operation(summary="Incidents, and their actors' later rows", gives=results("Incidents", IncidentSerializer))
    def get(self, dataset_id: int) -> object:
        """Each actor that was lately confirmed, and whose case has not been closed since."""
        dataset = self.dataset()
        return activities_for(self.user, dataset)


class Following(Endpoint):
    @operation(summary="Follow a confirmed alert's actor", status=204)
    def put(self, alert_id: int) -> None:
        """Needed only for a busy actor, or after following was stopped."""
        set_following(self.user, self.alert(Permission.REVIEW), follows=True)

    @operation(summary="Stop following a confirmed alert's actor", status=204)
    def delete(self, alert_id: int) -> None:
        """Its unreviewed rows go back to the pool."""
        set_following(self.user, self.alert(Permission.REVIEW), follows=False)


urlpatterns = [
    path("datasets/<int:dataset_id>/incidents/", Incidents.as_view(), name="api-incidents"),
    path("alerts/<int:alert_id>/following/", Following.as_view(), name="api-following"),
]
