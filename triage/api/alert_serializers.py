"""Alerts and verdicts as the API shows them."""

from rest_framework import serializers

from triage.models import Alert, AlertSlot, Decision, Verdict

MAX_ID = 2**63 - 1
MAX_BULK = 1000


class ReasonSerializer(serializers.Serializer):
    text = serializers.CharField()
    columns = serializers.ListField(child=serializers.CharField())
    actual = serializers.FloatField(allow_null=True)
    expected = serializers.FloatField(allow_null=True)
    low = serializers.FloatField(allow_null=True)
    high = serializers.FloatField(allow_null=True)


class AlertSerializer(serializers.ModelSerializer):
    """Says nothing of why the alert got its slot, so that an audit or a second review looks like any other."""

    date = serializers.DateField(source="queue.date")
    reasons = serializers.SerializerMethodField()
    details = ReasonSerializer(source="reasons", many=True)
    verdict = serializers.ChoiceField(Decision.choices, source="decision", allow_blank=True)

    class Meta:
        model = Alert
        fields = ["id", "dataset", "date", "upload", "row", "key", "rank", "score", "reasons", "details", "cells"]
        fields += ["covers", "start", "end", "lease_until", "verdict"]

    def get_reasons(self, alert: Alert) -> list[str]:
        return [reason["text"] for reason in alert.reasons]


class AlertIdsSerializer(serializers.Serializer):
    alerts = serializers.ListField(child=serializers.IntegerField(min_value=1, max_value=MAX_ID), max_length=MAX_BULK)


class NewVerdictSerializer(serializers.Serializer):
    verdict = serializers.ChoiceField(Decision.choices, source="decision")
    reason = serializers.CharField(required=False, allow_blank=True)
    note = serializers.CharField(required=False, allow_blank=True)


class VerdictSerializer(serializers.ModelSerializer):
    verdict = serializers.SerializerMethodField(help_text="confirm, reject, unsure or undo")
    user = serializers.CharField(source="user.username")
    upload = serializers.IntegerField(source="alert.upload_id")
    row = serializers.IntegerField(source="alert.row")
    cells = serializers.JSONField(source="alert.cells")
    second_review = serializers.SerializerMethodField()

    class Meta:
        model = Verdict
        fields = ["id", "alert", "verdict", "reason", "note", "user", "created_at", "upload", "row", "cells"]
        fields += ["second_review"]

    def get_verdict(self, verdict: Verdict) -> str:
        return verdict.decision or "undo"

    def get_second_review(self, verdict: Verdict) -> bool:
        return verdict.alert.slot == AlertSlot.SECOND
