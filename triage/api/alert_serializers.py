"""Alerts and verdicts as the API shows them."""

from typing import Any

from drf_spectacular.utils import extend_schema_field
from rest_framework import serializers
from rest_framework_dataclasses.serializers import DataclassSerializer

from triage.api.base import MAX_ID, RecordSerializer
from triage.domain.desk.review.bulk import BulkResult
from triage.domain.desk.review.versions import Version
from triage.domain.store.privacy.shown import Shown
from triage.models import Alert, AlertSlot, Decision, Verdict

MAX_BULK = 1000


class ReasonSerializer(serializers.Serializer):
    text = serializers.CharField()
    columns = serializers.ListField(child=serializers.CharField())
    actual = serializers.FloatField(allow_null=True)
    expected = serializers.FloatField(allow_null=True)
    low = serializers.FloatField(allow_null=True)
    high = serializers.FloatField(allow_null=True)


@extend_schema_field(str)
class VersionField(serializers.Field):
    def __init__(self, **options: Any) -> None:
        about = "The alert's version as you saw it. If the action would overwrite a later change, it is refused."
        super().__init__(required=False, help_text=about, **options)

    def to_internal_value(self, data: object) -> Version:
        return Version.parse(str(data))


class AlertSerializer(RecordSerializer):
    """Says nothing of why the alert got its slot, so that an audit or a second review looks like any other."""

    date = serializers.DateField(source="queue.date")
    score = serializers.FloatField(read_only=True, allow_null=True, help_text="Null until the alert has a verdict.")
    reasons = serializers.SerializerMethodField()
    cells = serializers.DictField(read_only=True)
    details = ReasonSerializer(source="reasons", many=True)
    verdict = serializers.ChoiceField(Decision.choices, source="decision", allow_blank=True)
    version = serializers.SerializerMethodField(help_text="Send it back with an action on the alert.")

    class Meta:
        model = Alert
        fields = ["id", "dataset", "date", "upload", "row", "key", "rank", "score", "reasons", "details", "cells"]
        fields += ["is_urgent", "covers", "start", "end", "kind", "lease_until", "verdict", "version"]

    def get_reasons(self, alert: Shown) -> list[str]:
        return [reason.text for reason in alert.reasons]

    def get_version(self, alert: Alert) -> str:
        return str(Version.of(alert))


class VersionSerializer(serializers.Serializer):
    version = VersionField(source="seen")


class AlertIdsSerializer(serializers.Serializer):
    alerts = serializers.ListField(child=serializers.IntegerField(min_value=1, max_value=MAX_ID), max_length=MAX_BULK)
    versions = serializers.DictField(
        child=VersionField(), required=False, source="seen", help_text="Each alert's version as you saw it, by its id."
    )

    def validate_versions(self, versions: dict[str, Version]) -> dict[int, Version]:
        return {serializers.IntegerField().run_validation(pk): version for pk, version in versions.items()}


class WordsSerializer(serializers.Serializer):
    reason = serializers.CharField(required=False, allow_blank=True)
    note = serializers.CharField(required=False, allow_blank=True, help_text="Left out, your earlier note stays.")


class DecisionSerializer(WordsSerializer):
    verdict = serializers.ChoiceField(Decision.choices, source="decision")


class NewVerdictSerializer(DecisionSerializer, VersionSerializer):
    pass


class BulkResultSerializer(DataclassSerializer):
    done = serializers.IntegerField(help_text="Those that were changed, and those that were already as asked.")
    unchanged = serializers.ListField(child=serializers.IntegerField(), help_text="Those that were already as asked.")
    skipped = serializers.DictField(child=serializers.CharField(), help_text="Why each of the rest was left alone.")

    class Meta:
        dataclass = BulkResult
        exclude = ["changed"]


class VerdictSerializer(RecordSerializer):
    verdict = serializers.SerializerMethodField(help_text="confirm, reject, unsure or undo")
    user = serializers.CharField(source="user.username")
    upload = serializers.IntegerField(source="alert.upload_id")
    row = serializers.IntegerField(source="alert.row")
    cells = serializers.JSONField(source="alert.cells")
    second_review = serializers.SerializerMethodField()
    restored_by = serializers.CharField(allow_null=True, help_text="Whose undo made this earlier verdict count again.")

    class Meta:
        model = Verdict
        fields = ["id", "alert", "verdict", "reason", "note", "user", "created_at", "upload", "row", "cells"]
        fields += ["second_review", "restored_by"]

    def get_verdict(self, verdict: Shown) -> str:
        return verdict.decision or "undo"

    def get_second_review(self, verdict: Shown) -> bool:
        return verdict.alert.slot == AlertSlot.SECOND
