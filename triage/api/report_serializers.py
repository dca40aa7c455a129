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

from detection.evaluation.baselines import Alternative
from detection.evaluation.basis import Basis
from detection.evaluation.drift import Drift
from detection.evaluation.intervals import Estimate
from detection.evaluation.misses import Misses
from detection.evaluation.planner import Outlook, Overflow
from detection.evaluation.precision import Tally
from triage.api.base import MoneyField, MoneySerializer, ShownSerializer
from triage.api.case_serializers import CaseFiguresSerializer
from triage.domain.figures.reports.advice import Action, Advice, overview_advice
from triage.domain.figures.reports.breakdown import Breakdown, Group
from triage.domain.figures.reports.counts import Totals
from triage.domain.figures.reports.misses import MAX_SAMPLE, KnownMiss
from triage.domain.figures.reports.period_rows import Disagreement
from triage.domain.figures.reports.report import DEFAULT_DAYS, MAX_K, Day, Report
from triage.domain.figures.reports.summary import Worth, summary_of, worth_of
from triage.models.validators import MAX_CAPACITY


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
    unreviewed = IntegerField(help_text="In a queue, and without a verdict.")

    class Meta:
        dataclass = Tally


class TotalsSerializer(MoneySerializer, DataclassSerializer):
    tally = TallySerializer()
    amount_confirmed = MoneyField()
    amount_a_review = MoneyField()
    seconds_a_review = FloatField(allow_null=True)

    class Meta:
        dataclass = Totals
        exclude = ["seconds", "timed"]


class WorthSerializer(MoneySerializer, DataclassSerializer):
    stopped = MoneyField()
    recovered = MoneyField()

    class Meta:
        dataclass = Worth


class AlternativeSerializer(MoneySerializer, DataclassSerializer):
    stopped = MoneyField()

    class Meta:
        dataclass = Alternative


class DaySerializer(DataclassSerializer):
    all_alerts = TotalsSerializer()
    first_k = TallySerializer()

    class Meta:
        dataclass = Day


class IntervalSerializer(Serializer):
    """From what is known, up to the bound that the audits give."""

    low = FloatField()
    high = FloatField()


class AdviceSerializer(DataclassSerializer):
    action = CharField(help_text=", ".join(Action))
    value = JSONField(allow_null=True, help_text="The reviews, rule, version or entrant that the action takes.")

    class Meta:
        dataclass = Advice


class MissesSerializer(DataclassSerializer):
    known = IntegerField(help_text="Incidents that got no confirm or reject in the period, which `missed` includes.")
    missed_at_most = FloatField(allow_null=True)
    missed = EstimateSerializer(source="missed.estimate", allow_null=True, help_text="Null unless it is a count.")
    missed_interval = IntervalSerializer(source="missed")
    base_rate = EstimateSerializer(source="base_rate.estimate", allow_null=True)
    base_rate_interval = IntervalSerializer(source="base_rate", allow_null=True)
    recall = EstimateSerializer(source="recall.estimate", allow_null=True)
    recall_interval = IntervalSerializer(source="recall", allow_null=True)
    more_audits = IntegerField(allow_null=True, help_text="About how many would halve the doubt in `missed_at_most`.")

    class Meta:
        dataclass = Misses


class SampleSerializer(Serializer):
    size = IntegerField(min_value=0, max_value=MAX_SAMPLE, help_text="Extra slots of today's queue. 0 takes it back.")


class TrialWeekSerializer(Serializer):
    extra = IntegerField(min_value=0, max_value=MAX_CAPACITY, help_text="More reviews a day. 0 ends the trial.")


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
    finds_interval = IntervalSerializer(help_text="Both ends are the finds, which are counted.")
    share_caught = FloatField(allow_null=True, help_text="Null: a capacity plan, which is a study, gives it.")
    extrapolated = BooleanField(default=False)
    added = TallySerializer()

    class Meta:
        dataclass = Outlook


class PlanSerializer(Serializer):
    days = IntegerField(help_text="The period's review days, over which each outlook is averaged.")
    now = OutlookSerializer()
    extra_finds = FloatField(allow_null=True, help_text="Null: a capacity plan or a trial week tells what more adds.")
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
    basis: Serializer = DataclassSerializer(dataclass=Basis)
    sentence = SerializerMethodField()
    advice = SerializerMethodField()
    worth = SerializerMethodField()
    baselines = AlternativeSerializer(many=True)
    is_like_chance = BooleanField()
    totals = TotalsSerializer(help_text="Audits included.")
    incidents = IntegerField(help_text="The confirmed alerts of `totals`, with those of one actor counted as one.")
    k = IntegerField()
    deepest = IntegerField(help_text="The deepest place that a date served. A larger k adds nothing.")
    at_k = TallySerializer(help_text="Each date's first k alerts, audits aside.")
    at_k_before = TallySerializer(help_text="The same for as many days before the period.")
    days = DaySerializer(many=True)
    known_misses = IntegerField(help_text="Rows of any date known to be incidents, with no confirm or reject.")
    misses = MissesSerializer()
    disagreement = OutcomeDisagreementSerializer(
        source="rows.disagreement", help_text="Verdicts against later outcomes."
    )
    cases = CaseFiguresSerializer()
    plan = PlanSerializer(allow_null=True)
    overflow = OverflowSerializer(allow_null=True)

    def get_sentence(self, report: Report) -> str:
        return " ".join(summary_of(report))

    @extend_schema_field(AdviceSerializer(allow_null=True))
    def get_advice(self, report: Report) -> dict[str, Any] | None:
        advice = overview_advice(report)
        return AdviceSerializer(advice).data if advice else None

    @extend_schema_field(WorthSerializer)
    def get_worth(self, report: Report) -> dict[str, Any]:
        return WorthSerializer(worth_of(report)).data


class GroupSerializer(DataclassSerializer):
    totals = TotalsSerializer()

    class Meta:
        dataclass = Group


class BreakdownSerializer(DataclassSerializer):
    by_detector = GroupSerializer(many=True)
    by_category = GroupSerializer(many=True)
    by_analyst = GroupSerializer(many=True)

    class Meta:
        dataclass = Breakdown


class NoticeSerializer(ShownSerializer):
    id = IntegerField()
    kind = CharField(help_text=", ".join(Drift))
    text = CharField()
    column = CharField()
    upload = IntegerField(source="upload_id", allow_null=True)
    figures = ListField(child=ListField(child=CharField()), help_text="Each is a name, its value before, and after.")
