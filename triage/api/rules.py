"""Rules that hide rows or bring them forward."""

from dataclasses import asdict
from typing import Any

from django.shortcuts import get_object_or_404
from django.urls import path
from rest_framework import serializers
from rest_framework_dataclasses.serializers import DataclassSerializer

from triage.api.base import Endpoint, RecordSerializer, operation
from triage.api.conditions import ConditionSerializer, conditions_from
from triage.domain.core.permissions import Permission
from triage.domain.ranking.queues import rulebook
from triage.domain.ranking.queues.rule_previews import Preview
from triage.domain.ranking.queues.rulebook import Standing
from triage.domain.store.privacy.shown import shown
from triage.models import Rule, RuleKind


class RuleSerializer(RecordSerializer):
    conditions = serializers.ListField(child=ConditionSerializer())
    version = serializers.IntegerField(required=False, help_text="Send it with an edit to be told of someone else's.")

    class Meta:
        model = Rule
        fields = ["id", "name", "kind", "urgent", "conditions", "note", "until", "version"]

    def to_representation(self, rule: Any) -> dict[str, Any]:
        return super().to_representation(rule) | {"conditions": [asdict(each) for each in shown(rule).conditions]}


class StandingSerializer(DataclassSerializer):
    rule = RuleSerializer()
    why_inactive = serializers.CharField(allow_null=True, help_text="Null while the rule is in force.")

    class Meta:
        dataclass = Standing


class RulePreviewSerializer(DataclassSerializer):
    watched_rows = serializers.IntegerField(help_text="Matching rows that a watchlist keeps it from hiding.")
    incidents = serializers.IntegerField(help_text="Matching rows that are known incidents.")
    normal = serializers.IntegerField(help_text="Matching rows that are known to be normal.")
    precision = serializers.FloatField(source="precision.value", allow_null=True)
    alerts = serializers.IntegerField(help_text="Alerts served so far that it would have hidden or brought forward.")

    class Meta:
        dataclass = Preview
        ref_name = "RulePreview"


class RuleEndpoint(Endpoint):
    def rule(self, permission: Permission = Permission.VIEW) -> Rule:
        return get_object_or_404(self.dataset(permission).rules, pk=self.kwargs["rule_id"])

    def filled_in(self, rule: Rule) -> Rule:
        fields = self.body(partial=rule.pk is not None)
        if "conditions" in fields:
            # A partial update would let each condition be partial too.
            whole = ConditionSerializer(data=fields["conditions"], many=True)
            whole.is_valid(raise_exception=True)
            fields["conditions"] = conditions_from(whole.validated_data, rule.dataset)
        if rule.pk is None:
            fields.pop("version", None)
        if rule.kind == RuleKind.MUTE != fields.get("kind", rule.kind):
            fields.setdefault("until", None)  # Only a mute has to end.
        for name, value in fields.items():
            setattr(rule, name, value)
        return rule

    def new_rule(self) -> Rule:
        return self.filled_in(Rule(dataset=self.dataset(Permission.MANAGE)))


class Rules(RuleEndpoint):
    @operation(gives=StandingSerializer(many=True))
    def get(self, dataset_id: int) -> object:
        """Every rule, those in force first."""
        return rulebook.list_rules(self.dataset())

    @operation(body=RuleSerializer, gives=RuleSerializer, status=201)
    def post(self, dataset_id: int) -> object:
        """Add a rule. A row must meet all of its conditions. A mute without `until` lasts 30 days."""
        return rulebook.add_rule(self.user, self.new_rule())


class PreviewRule(RuleEndpoint):
    @operation(body=RuleSerializer, gives=RulePreviewSerializer)
    def post(self, dataset_id: int) -> object:
        """Try a rule on the dataset's history without saving it."""
        return rulebook.preview_rule(self.user, self.new_rule())


class OneRule(RuleEndpoint):
    @operation(body=RuleSerializer, gives=RuleSerializer)
    def patch(self, dataset_id: int, rule_id: int) -> object:
        """Change any of its fields. `conditions` are replaced as a whole."""
        edited = self.filled_in(self.rule(Permission.MANAGE))
        return rulebook.edit_rule(self.user, edited)

    @operation(status=204)
    def delete(self, dataset_id: int, rule_id: int) -> None:
        """Stop applying the rule. It stays on the list."""
        rulebook.remove_rule(self.user, self.rule())


class RuleHits(RuleEndpoint):
    @operation(gives=RulePreviewSerializer)
    def get(self, dataset_id: int, rule_id: int) -> object:
        """Its hits and precision, over all stored rows."""
        return rulebook.record_of(self.user, self.rule())


urlpatterns = [
    path("datasets/<int:dataset_id>/rules/", Rules.as_view(), name="api-rules"),
    path("datasets/<int:dataset_id>/rules/preview/", PreviewRule.as_view(), name="api-rule-preview"),
    path("datasets/<int:dataset_id>/rules/<int:rule_id>/", OneRule.as_view(), name="api-rule"),
    path("datasets/<int:dataset_id>/rules/<int:rule_id>/hits/", RuleHits.as_view(), name="api-rule-hits"),
]
