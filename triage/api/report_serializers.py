"""The live figures as the API writes them."""

from rest_framework.serializers import BooleanField, CharField, DateField, FloatField, IntegerField, Serializer

from detection.evaluation.basis import Counting
from detection.evaluation.drift import Drift
from detection.evaluation.planner import MORE_REVIEWS
from triage.domain.reports.report import DEFAULT_DAYS, MAX_K


class PeriodSerializer(Serializer):
    since = DateField(required=False, help_text=f"By default the period is {DEFAULT_DAYS} days long.")
    until = DateField(required=False, help_text="Included. By default, today.")
    k = IntegerField(required=False, min_value=1, max_value=MAX_K, help_text="By default, whole queues.")


class EstimateSerializer(Serializer):
    """A value with its 90% interval."""

    value = FloatField()
    low = FloatField()
    high = FloatField()


class TallySerializer(Serializer):
    reviewed = IntegerField(help_text="Confirmed or rejected.")
    confirmed = IntegerField()
    precision = FloatField(source="precision.value", allow_null=True)
    precision_low = FloatField(source="precision.low", allow_null=True, help_text="Of its 90% interval.")
    precision_high = FloatField(source="precision.high", allow_null=True)
    rejected = IntegerField()
    unsure = IntegerField()
    unreviewed = IntegerField(help_text="Served, and without a verdict.")


class TotalsSerializer(Serializer):
    tally = TallySerializer()
    amount_confirmed = FloatField()
    seconds_a_review = FloatField(allow_null=True)


class DaySerializer(Serializer):
    date = DateField()
    all_alerts = TotalsSerializer()
    first_k = TallySerializer()


class BasisSerializer(Serializer):
    base_rate = FloatField(allow_null=True)
    operating_point = CharField()
    counts = CharField(help_text=" or ".join(Counting))


class MissesSerializer(Serializer):
    audits = IntegerField()
    audit_finds = IntegerField()
    rows = IntegerField(help_text="Distinct rows that were eligible in the period.")
    found = IntegerField()
    missed_at_most = FloatField(allow_null=True)
    missed = EstimateSerializer(allow_null=True)
    base_rate = EstimateSerializer(allow_null=True)
    recall = EstimateSerializer(allow_null=True)


class OutlookSerializer(Serializer):
    reviews = IntegerField(help_text="A day, as are the finds, false alarms and value.")
    finds = FloatField()
    false_alarms = FloatField()
    precision = FloatField()
    value = FloatField(allow_null=True)
    share_caught = FloatField(allow_null=True)
    extrapolated = BooleanField()


class PlanSerializer(Serializer):
    now = OutlookSerializer()
    extra_finds = FloatField(help_text=f"What {MORE_REVIEWS} more reviews a day would add.")
    outlooks = OutlookSerializer(many=True)


class OverflowSerializer(Serializer):
    above_threshold = IntegerField()
    capacity = IntegerField()
    rows = IntegerField(help_text="Those above the threshold that do not fit.")


class FiguresSerializer(Serializer):
    since = DateField()
    until = DateField()
    basis = BasisSerializer()
    sentence = CharField()
    totals = TotalsSerializer(help_text="Audits included.")
    k = IntegerField()
    deepest = IntegerField(help_text="The most alerts that a date served, audits aside. A larger k adds nothing.")
    at_k = TallySerializer(help_text="Each date's first k alerts, audits aside.")
    days = DaySerializer(many=True)
    misses = MissesSerializer()
    plan = PlanSerializer(allow_null=True)
    overflow = OverflowSerializer(allow_null=True)


class GroupSerializer(Serializer):
    name = CharField()
    totals = TotalsSerializer()


class HiddenSerializer(Serializer):
    rule = CharField()
    days = IntegerField()
    rows_on_last_day = IntegerField()
    most_rows_on_a_day = IntegerField()


class BreakdownSerializer(Serializer):
    by_detector = GroupSerializer(many=True)
    by_category = GroupSerializer(many=True)
    by_analyst = GroupSerializer(many=True)
    hidden_by_rules = HiddenSerializer(many=True)


class NoticeSerializer(Serializer):
    kind = CharField(help_text=", ".join(Drift))
    text = CharField()
