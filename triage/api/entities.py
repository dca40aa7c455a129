"""Finding an entity, and all that is known of it."""

from django.urls import path
from rest_framework import serializers
from rest_framework_dataclasses.serializers import DataclassSerializer

from triage.api.alert_serializers import AlertSerializer
from triage.api.base import Endpoint, MoneyField, MoneySerializer, ShownSerializer, operation, results
from triage.domain.desk.cases.overlaps import cases_about
from triage.domain.desk.entities.elsewhere import sightings_of
from triage.domain.desk.entities.links import Link, links_of
from triage.domain.desk.entities.peers import Comparison, compare_with_peers
from triage.domain.desk.entities.profile import Profile, entities_in, get_entity
from triage.domain.desk.entities.search import MAX_MATCHES, find_entities
from triage.domain.desk.review.notes import WITH_NOTES, standing_notes

LATEST = 200


class EntitySearchSerializer(serializers.Serializer):
    q = serializers.CharField(max_length=200, help_text="A value, or a part of it, in any case.")


class ColumnSerializer(serializers.Serializer):
    column = serializers.CharField(default="", trim_whitespace=False, help_text="By default, the row's first entity.")


class EntitySerializer(serializers.Serializer):
    column = serializers.CharField()
    value = serializers.CharField()
    key = serializers.IntegerField(help_text="One of its rows. Its address is entities/KEY/?column=COLUMN.")


class MatchSerializer(MoneySerializer):
    column = serializers.CharField(source="entity.column")
    value = serializers.CharField(source="entity.value")
    rows = serializers.IntegerField()
    amount = MoneyField()
    confirmed = serializers.IntegerField(help_text="Its rows that a verdict confirms.")
    key = serializers.IntegerField(source="entity.key", help_text="One of its rows, which is its address.")


class ComparisonSerializer(DataclassSerializer):
    measure = serializers.CharField(help_text="rows, total or average")
    median = serializers.FloatField(help_text="Of the column's other values.")

    class Meta:
        dataclass = Comparison


class EntityLinkSerializer(DataclassSerializer):
    entity = EntitySerializer()
    through = EntitySerializer(allow_null=True, help_text="For one that is two steps away, the entity in between.")

    class Meta:
        dataclass = Link
        ref_name = "EntityLink"


class EntityNoteSerializer(ShownSerializer):
    alert = serializers.IntegerField(source="alert_id", allow_null=True)
    user = serializers.CharField()
    created_at = serializers.DateTimeField()
    reason = serializers.CharField()
    note = serializers.CharField()


class ProfileSerializer(MoneySerializer):
    entity = EntitySerializer()
    first_seen = serializers.DateTimeField(allow_null=True)
    last_seen = serializers.DateTimeField(allow_null=True)
    rows = serializers.IntegerField()
    amount = MoneyField()
    confirmed = serializers.IntegerField()
    amount_confirmed = MoneyField()
    known_incidents = serializers.IntegerField()
    known_normal = serializers.IntegerField()


class SightingSerializer(serializers.Serializer):
    dataset = serializers.IntegerField(source="dataset.pk")
    entity = EntitySerializer()
    rows = serializers.IntegerField()
    confirmed = serializers.IntegerField()


class EntityPageSerializer(serializers.Serializer):
    elsewhere = SightingSerializer(many=True, help_text="Its value in other columns, and in your other datasets.")
    profile = ProfileSerializer()
    peers = ComparisonSerializer(many=True)
    links = EntityLinkSerializer(many=True)
    alerts = AlertSerializer(many=True, help_text=f"The latest {LATEST}.")
    notes = EntityNoteSerializer(many=True)
    cases = serializers.ListField(child=serializers.IntegerField())


class Entities(Endpoint):
    @operation(
        operation_id="datasets_entities_search",
        query=EntitySearchSerializer,
        gives=results(
            "Matches", MatchSerializer, help_text=f"The value itself, then those with most rows: {MAX_MATCHES} at most."
        ),
    )
    def get(self, dataset_id: int) -> object:
        """Find cards, users and other entities among all stored rows."""
        return find_entities(self.user, self.dataset(), self.query()["q"])


class OneEntity(Endpoint):
    @operation(query=ColumnSerializer, gives=EntityPageSerializer)
    def get(self, dataset_id: int, row_key: int) -> object:
        """The entity that this row has in the column. rows/search/ lists its rows."""
        dataset = self.dataset()
        profile = Profile(self.user, dataset, get_entity(dataset, row_key, **self.query()))
        alerts = list(profile.alerts.prefetch_related(*WITH_NOTES)[:LATEST])
        on_alerts = [note for alert in alerts for note in standing_notes(alert)]
        notes = list(dict.fromkeys([*on_alerts, *profile.notes[:LATEST]]))
        return {
            "profile": profile,
            "peers": compare_with_peers(profile),
            "links": links_of(profile),
            "elsewhere": sightings_of(self.user, [profile.entity]),
            "alerts": alerts,
            "notes": notes,
            "cases": cases_about(profile).values_list("pk", flat=True),
        }


class Elsewhere(Endpoint):
    @operation(gives=results("Sightings", SightingSerializer))
    def get(self, alert_id: int) -> object:
        """Where else the alert's entities appear, in all your datasets."""
        alert = self.alert()
        return sightings_of(self.user, entities_in(alert))


urlpatterns = [
    path("alerts/<int:alert_id>/elsewhere/", Elsewhere.as_view(), name="api-alert-elsewhere"),
    path("datasets/<int:dataset_id>/entities/", Entities.as_view(), name="api-entities"),
    path("datasets/<int:dataset_id>/entities/<int:row_key>/", OneEntity.as_view(), name="api-entity"),
]
