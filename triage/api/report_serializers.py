"""The live figures as the API writes them."""

from typing import Any

from drf_spectacular.utils import extend_schema_field
from rest_framework.serializers import (
    BooleanField,
    CharField,
    DateField,
    DictField,
    FloatField,
    IntegerField,
    JSONField,
    ListField,
    Serializer,
    SerializerMethodField,
)
from rest_framework_dataclasses.serializers import DataclassSerializer

from detection.evaluation.basis import Basis
from detection.evaluation.drift import Drift
from detection.evaluation.intervals import Estimate
from detection.evaluation.planner import MORE_REVIEWS, Outlook, Overflow
from detection.evaluation.precision import Tally
from triage.api.case_serializers import CaseFiguresSerializer
from triage.domain.figures.reports.advice import Action, Advice, overview_advice
from triage.domain.figures.reports.breakdown import Breakdown, Group, Hidden
from triage.domain.figures.reports.counts import Totals
from triage.domain.figures.reports.misses import KnownMiss
from triage.domain.figures.reports.period_rows import Disagreement
from triage.domain.figures.reports.report import DEFAULT_DAYS, MAX_K, Day, Report


class PeriodSerializer(Serializer):
    since = DateField(required=False, help_text=f"By default the period is {DEFAULT_DAYS} days long.")
    until = DateField(required=False, help_text="Included. By default, today.")
    k = IntegerField(required=False, min_value=1, max_value=MAX_K, help_text="By default, whole queues.")


class EstimateSerializer(DataclassSerializer):
    """A value with its 90% interval."""

    class Meta:
        dataclass = Estimate


class TallySerializer(DataclassSerializer):
    reviewed = IntegerField(help_text="Confirmed or rejected.")
    confirmed = IntegerField()
    precision = FloatField(source="precision.value", allow_null=True)
    precision_low = FloatField(source="precision.low", allow_null=True, help_text="Of its 90% interval.")
    precision_high = FloatField(source="precision.high", allow_null=True)
    rejected = IntegerField()
    unsure = IntegerField()
    unreviewed = IntegerField(help_text="Served, and without a verdict.")

    class Meta:
        dataclass = Tally


class TotalsSerializer(DataclassSerializer):
    tally = TallySerializer()
    amount_confirmed = FloatField()
    amount_a_review = FloatField(allow_null=True)
    seconds_a_review = FloatField(allow_null=True)

    class Meta:
        dataclass = Totals
        exclude = ["seconds", "timed"]


class DaySerializer(DataclassSerializer):
    all_alerts = TotalsSerializer()
    first_k = TallySerializer()

    class Meta:
        dataclass = Day


class BasisSerializer(DataclassSerializer):
    class Meta:
        dataclass = Basis


class IntervalSerializer(Serializer):
    """A 90% interval, which is given even where it is too wide for a value."""

    low = FloatField()
    high = FloatField()


class AdviceSerializer(DataclassSerializer):
    action = CharField(help_text=", ".join(Action))
    value = JSONField(allow_null=True, help_text="The capacity, share, version or entrant that the action takes.")

    class Meta:
        dataclass = Advice


class MissesSerializer(Serializer):
    audits = IntegerField(help_text="Of rows that have no known outcome.")
    audit_finds = IntegerField()
    rows = IntegerField(source="census.rows", help_text="Those that waited or arrived in the period.")
    found = IntegerField(source="census.found", help_text="Flagged rows included, and known false alarms not.")
    wrongly_rejected = IntegerField(source="census.wrongly_rejected")
    known = IntegerField(source="census.known_misses", help_text="The period's known misses, which `missed` includes.")
    unknown = IntegerField(source="census.unknown", help_text="Rows with neither a verdict nor an outcome.")
    missed_at_most = FloatField(allow_null=True)
    missed = EstimateSerializer(source="missed.estimate", allow_null=True)
    missed_interval = IntervalSerializer(source="missed")
    base_rate = EstimateSerializer(source="base_rate.estimate", allow_null=True)
    base_rate_interval = IntervalSerializer(source="base_rate", allow_null=True)
    recall = EstimateSerializer(source="recall.estimate", allow_null=True)
    recall_interval = IntervalSerializer(source="recall", allow_null=True)
    more_audits = IntegerField(allow_null=True, help_text="About how many would narrow `missed` enough to state it.")


class OutcomeDisagreementSerializer(DataclassSerializer):
    share = FloatField(allow_null=True)

    class Meta:
        dataclass = Disagreement
        ref_name = "OutcomeDisagreement"


class KnownMissSerializer(DataclassSerializer):
    place = IntegerField(allow_null=True, help_text="Its best in any of the period's rankings.")
    cells = DictField()

    class Meta:
        dataclass = KnownMiss
        exclude = ["key"]


class OutlookSerializer(DataclassSerializer):
    reviews = IntegerField(help_text="A day, as are the finds, false alarms and value.")
    finds = FloatField(source="finds.value", allow_null=True, help_text="Null where the planner cannot tell.")
    finds_interval = IntervalSerializer(source="finds")
    false_alarms = FloatField(source="false_alarms.value", allow_null=True)
    precision = FloatField(source="precision.value", allow_null=True)
    value = FloatField(source="value.value", allow_null=True)
    share_caught = FloatField(source="share_caught.value", allow_null=True)

    class Meta:
        dataclass = Outlook


class PlanSerializer(Serializer):
    days = IntegerField(help_text="The period's review days, over which each outlook is averaged.")
    now = OutlookSerializer()
    extra_finds = FloatField(
        source="extra_finds.value", allow_null=True, help_text=f"What {MORE_REVIEWS} more reviews a day would add."
    )
    outlooks = OutlookSerializer(many=True)


class OverflowSerializer(DataclassSerializer):
    above_threshold = IntegerField(help_text="In the period's last pool.")
    arriving = FloatField(help_text="New rows above the threshold on an average recent day.")
    rows = IntegerField(help_text="Those above the threshold that do not fit.")
    refills = BooleanField(help_text="The line will be drawn lower as these rows are reviewed.")
    days_to_clear = IntegerField(allow_null=True, help_text="Null if it refills, or new rows fill the capacity.")

    class Meta:
        dataclass = Overflow


class FiguresSerializer(Serializer):
    since = DateField()
    until = DateField()
    basis = BasisSerializer()
    sentence = CharField()
    advice = SerializerMethodField()
    totals = TotalsSerializer(help_text="Audits included.")
    k = IntegerField()
    deepest = IntegerField(help_text="The deepest place that a date served. A larger k adds nothing.")
    at_k = TallySerializer(help_text="Each date's first k alerts, audits aside.")
    days = DaySerializer(many=True)
    known_misses = IntegerField(
        source="rows.known_misses_ever", help_text="Rows of any date known to be incidents, with no confirm or reject."
    )
    misses = MissesSerializer()
    disagreement = OutcomeDisagreementSerializer(
        source="rows.disagreement", help_text="Verdicts against later outcomes."
    )
    cases = CaseFiguresSerializer()
    plan = PlanSerializer(allow_null=True)
    overflow = OverflowSerializer(allow_null=True)

    @extend_schema_field(AdviceSerializer)
    def get_advice(self, report: Report) -> dict[str, Any]:
        return AdviceSerializer(overview_advice(report)).data


class GroupSerializer(DataclassSerializer):
    totals = TotalsSerializer()

    class Meta:
        dataclass = Group


class HiddenSerializer(DataclassSerializer):
    class Meta:
        dataclass = Hidden


class BreakdownSerializer(DataclassSerializer):
    by_detector = GroupSerializer(many=True)
    by_category = GroupSerializer(many=True)
    by_analyst = GroupSerializer(many=True)
    hidden_by_rules = HiddenSerializer(many=True)

    class Meta:
        dataclass = Breakdown


class NoticeSerializer(Serializer):
    id = IntegerField()
    kind = CharField(help_text=", ".join(Drift))
    text = CharField()
    column = CharField()
    upload = IntegerField(source="upload_id", allow_null=True)
    figures = ListField(child=ListField(child=CharField()), help_text="Each is a name, its value before, and after.")
