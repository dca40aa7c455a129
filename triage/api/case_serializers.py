"""Cases and the inbox as the API shows and takes them."""

from typing import Any

from django.db.models import QuerySet
from rest_framework import serializers
from rest_framework_dataclasses.serializers import DataclassSerializer

from detection.arrays import Keys
from triage.api.alert_serializers import MAX_BULK, AlertSerializer
from triage.api.base import MAX_ID, MoneyField, MoneySerializer, RecordSerializer
from triage.domain.desk.cases.contents import MAX_ROWS
from triage.domain.desk.cases.dossier import Dossier
from triage.domain.desk.cases.figures import CaseFigures, Outcomes
from triage.domain.desk.cases.finding import ACTIVE
from triage.domain.desk.cases.overlaps import Overlap
from triage.domain.desk.inbox import Inbox
from triage.models import Alert, Attachment, Case, CaseEntry, CaseOutcome, CaseStatus, Priority
from triage.models.cases import validate_amount

Listing = tuple[Dossier, Keys, QuerySet[Alert]]
"""A case, with those of its rows and alerts that an answer lists."""


def _ids(help_text: str) -> serializers.ListField:
    each = serializers.IntegerField(min_value=0, max_value=MAX_ID)
    return serializers.ListField(child=each, default=list, max_length=MAX_BULK, help_text=help_text)


class CaseSearchSerializer(serializers.Serializer):
    text = serializers.CharField(required=False, max_length=200)
    status = serializers.ChoiceField(
        [ACTIVE, *CaseStatus.values], required=False, help_text="Active is open or waiting."
    )
    owner = serializers.CharField(required=False, help_text="A user name.")
    priority = serializers.ChoiceField(Priority.choices, required=False)


class CaseVersionSerializer(serializers.Serializer):
    version = serializers.IntegerField(
        source="seen", required=False, help_text="The case's version as you saw it. If it has changed, this is refused."
    )


class CaseRowsSerializer(serializers.Serializer):
    alerts = _ids("Alerts' ids. Each stands for its rows, and for the related rows that were confirmed with it.")
    rows = _ids("Rows' keys.")


class MovedRowsSerializer(CaseRowsSerializer):
    dataset = serializers.IntegerField(
        required=False, min_value=1, max_value=MAX_ID, help_text="Whose they are. By default, the case's dataset."
    )


class CasePartSerializer(serializers.Serializer):
    dataset = serializers.IntegerField(required=False, help_text="Whose rows to list. By default, the case's dataset.")
    page = serializers.IntegerField(default=1, min_value=1, max_value=MAX_ROWS, help_text="Of the alerts.")


class CaseDetailsSerializer(RecordSerializer):
    owner = serializers.CharField(required=False, allow_null=True, help_text="A user name, or null for nobody.")

    class Meta:
        model = Case
        fields = ["title", "summary", "owner", "status", "priority", "due", "amount_at_stake", "amount_recovered"]
        fields += ["currency"]


class NewCaseSerializer(CaseDetailsSerializer, CaseRowsSerializer):
    class Meta(CaseDetailsSerializer.Meta):
        fields = [*CaseDetailsSerializer.Meta.fields, "alerts", "rows"]


class CaseChangeSerializer(CaseDetailsSerializer, CaseVersionSerializer):
    class Meta(CaseDetailsSerializer.Meta):
        fields = [*CaseDetailsSerializer.Meta.fields, "version"]


class ClosingSerializer(CaseVersionSerializer):
    outcome = serializers.ChoiceField(CaseOutcome.choices)
    note = serializers.CharField(required=False, allow_blank=True)
    amount_recovered = serializers.FloatField(required=False, validators=[validate_amount])


class MergeSerializer(CaseVersionSerializer):
    into = serializers.IntegerField(min_value=1, max_value=MAX_ID, help_text="The case that goes on.")


class CommentSerializer(serializers.Serializer):
    text = serializers.CharField(help_text="@name puts it in that member's inbox.")


class NewAttachmentSerializer(serializers.Serializer):
    file = serializers.FileField()


class CaseSerializer(RecordSerializer):
    owner = serializers.CharField(allow_null=True)
    closing_note = serializers.CharField(source="conclusion", allow_blank=True)

    class Meta:
        model = Case
        fields = ["id", "dataset", *CaseDetailsSerializer.Meta.fields, "created_at", "version", "merged_into"]
        fields += ["closed_at", "outcome", "closing_note"]


class CaseEntrySerializer(RecordSerializer):
    user = serializers.CharField()

    class Meta:
        model = CaseEntry
        fields = ["id", "case", "user", "created_at", "kind", "text"]


class AttachmentSerializer(RecordSerializer):
    user = serializers.CharField()

    class Meta:
        model = Attachment
        fields = ["id", "name", "size", "sha256", "user", "created_at"]


class DossierSerializer(CaseSerializer):
    total_at_stake = MoneyField()
    total_at_stake_by_currency = serializers.DictField(help_text="As given, or else the sum of its rows.")
    rows = serializers.ListField(child=serializers.IntegerField(), help_text="Keys, oldest first. 200 after a change.")
    row_counts = serializers.DictField(child=serializers.IntegerField(), help_text="By the ids of your datasets.")
    alerts = AlertSerializer(many=True, help_text="200 at most.")
    attachments = AttachmentSerializer(many=True)
    history = CaseEntrySerializer(many=True)

    class Meta(CaseSerializer.Meta):
        fields = [*CaseSerializer.Meta.fields, "total_at_stake", "total_at_stake_by_currency"]
        fields += ["rows", "row_counts", "alerts", "attachments", "history"]

    def to_representation(self, listing: Listing) -> dict[str, Any]:
        dossier, keys, alerts = listing
        stake = dossier.amount_at_stake
        return CaseSerializer(dossier.case).data | {
            "total_at_stake": None if stake is None else stake.single,
            "total_at_stake_by_currency": {} if stake is None else stake.by_currency,
            "rows": keys.tolist(),
            "row_counts": {part.dataset.pk: len(part.keys) for part in dossier.parts},
            "alerts": AlertSerializer(alerts, many=True).data,
            "attachments": AttachmentSerializer(dossier.attachments, many=True).data,
            "history": CaseEntrySerializer(dossier.history, many=True).data,
        }


class TimelineLineSerializer(MoneySerializer):
    dataset = serializers.IntegerField(source="dataset.pk")
    rows = serializers.ListField(source="keys", child=serializers.IntegerField())
    start = serializers.DateTimeField(allow_null=True)
    end = serializers.DateTimeField(allow_null=True)
    amount = MoneyField()
    confirmed = serializers.IntegerField()
    cells = serializers.DictField(help_text="Of its first row. What never changes is only on a dataset's first line.")
    varying = serializers.DictField(child=serializers.IntegerField(), help_text="Counts of values, where several.")
    firsts = serializers.ListField(child=serializers.CharField(), help_text="Columns whose value is new to the case.")


class CaseOutcomesSerializer(DataclassSerializer):
    incident = serializers.IntegerField()
    harmless = serializers.IntegerField()
    inconclusive = serializers.IntegerField()

    class Meta:
        dataclass = Outcomes
        ref_name = "CaseOutcomes"


class CaseFiguresSerializer(MoneySerializer, DataclassSerializer):
    amount_at_stake = MoneyField()
    amount_recovered = MoneyField()
    outcomes = CaseOutcomesSerializer()

    class Meta:
        dataclass = CaseFigures


class OverlapSerializer(DataclassSerializer):
    case = serializers.IntegerField(source="case.pk")
    dataset = serializers.IntegerField(source="case.dataset_id", help_text="The case's.")
    columns = serializers.ListField(child=serializers.CharField(), help_text="Where the case has the alert's value.")

    class Meta:
        dataclass = Overlap


class MentionSerializer(serializers.Serializer):
    dataset = serializers.IntegerField(source="entry.case.dataset_id")
    comment = CaseEntrySerializer(source="entry")


class InboxSerializer(DataclassSerializer):
    assigned = AlertSerializer(many=True)
    mentions = MentionSerializer(many=True)
    unsure = AlertSerializer(many=True)
    due = CaseSerializer(many=True)
    cases = CaseSerializer(many=True, help_text="The other open cases that you own.")

    class Meta:
        dataclass = Inbox
