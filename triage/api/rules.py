"""Rules that hide rows or put them first."""

from django.shortcuts import get_object_or_404
from django.urls import path
from drf_spectacular.utils import extend_schema
from rest_framework import serializers, status
from rest_framework.request import Request
from rest_framework.response import Response

from detection.tables.conditions import Operator
from triage.api.base import Endpoint
from triage.domain.permissions import Permission
from triage.domain.queues.rulebook import add_rule, list_rules, preview_rule, remove_rule
from triage.models import Rule


class ConditionSerializer(serializers.Serializer):
    column = serializers.CharField(trim_whitespace=False)
    operator = serializers.ChoiceField([operator.value for operator in Operator])
    value = serializers.CharField(default="", allow_blank=True, help_text="For is_one_of, values between commas.")


class RuleSerializer(serializers.ModelSerializer):
    conditions = serializers.ListField(child=ConditionSerializer(), source="stored_conditions")

    class Meta:
        model = Rule
        fields = ["id", "kind", "conditions", "note", "until"]


class StandingSerializer(serializers.Serializer):
    rule = RuleSerializer()
    why_inactive = serializers.CharField(allow_null=True, help_text="Null while the rule is in force.")
    hidden_today = serializers.IntegerField()


class RulePreviewSerializer(serializers.Serializer):
    rows = serializers.IntegerField()
    matching_rows = serializers.IntegerField()
    alerts = serializers.IntegerField(help_text="Alerts served so far that match.")
    confirmed = serializers.IntegerField()


class Rules(Endpoint):
    @extend_schema(responses=StandingSerializer(many=True))
    def get(self, request: Request, dataset_id: int) -> Response:
        """Every rule, those in force first."""
        return Response(StandingSerializer(list_rules(self.dataset()), many=True).data)

    @extend_schema(request=RuleSerializer, responses={201: RuleSerializer})
    def post(self, request: Request, dataset_id: int) -> Response:
        """Add a rule. A row must meet all of its conditions. A mute without `until` lasts 30 days."""
        rule = add_rule(self.user, Rule(dataset=self.dataset(Permission.MANAGE), **self.body(RuleSerializer)))
        return Response(RuleSerializer(rule).data, status.HTTP_201_CREATED)


class PreviewRule(Endpoint):
    @extend_schema(request=RuleSerializer, responses=RulePreviewSerializer)
    def post(self, request: Request, dataset_id: int) -> Response:
        """Try a rule on the dataset's history without saving it."""
        rule = Rule(dataset=self.dataset(Permission.MANAGE), **self.body(RuleSerializer))
        return Response(RulePreviewSerializer(preview_rule(self.user, rule)).data)


class OneRule(Endpoint):
    @extend_schema(responses={204: None})
    def delete(self, request: Request, dataset_id: int, rule_id: int) -> Response:
        """Stop applying the rule. It stays on the list."""
        remove_rule(self.user, get_object_or_404(self.dataset().rules, pk=rule_id))
        return Response(status=status.HTTP_204_NO_CONTENT)


urlpatterns = [
    path("datasets/<int:dataset_id>/rules/", Rules.as_view(), name="api-rules"),
    path("datasets/<int:dataset_id>/rules/preview/", PreviewRule.as_view(), name="api-rule-preview"),
    path("datasets/<int:dataset_id>/rules/<int:rule_id>/", OneRule.as_view(), name="api-rule"),
]
