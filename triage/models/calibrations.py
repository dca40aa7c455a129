"""How the threshold is to be set, each version of it, and what drifted."""

from dataclasses import fields, replace

from django.core.validators import MaxValueValidator, MinValueValidator
from django.db import models
from django.utils.timezone import now

from detection.evaluation.calibration import ProbabilityMap
from detection.evaluation.threshold import Goal, Line, Policy
from triage.models.accounts import User
from triage.models.datasets import Dataset

GOAL_LABELS = {
    Goal.PRECISION.value: "A target precision",
    Goal.COST.value: "The cost of a review against the value of a find",
    Goal.F_BETA.value: "The best F-beta",
    Goal.FALSE_POSITIVE_RATE.value: "A highest false-positive rate",
    Goal.ANOMALY_RATE.value: "An expected anomaly rate",
    Goal.CAPACITY.value: "Capacity",
}
RATE = [MinValueValidator(0.000001), MaxValueValidator(0.99)]
MONEY = [MinValueValidator(0.01), MaxValueValidator(10**12)]


class ThresholdPolicy(models.Model):
    CHOSEN = [*(field.name for field in fields(Policy)), "needs_approval"]

    dataset = models.OneToOneField(Dataset, models.CASCADE, related_name="threshold_policy")
    goal = models.CharField("set the line by", max_length=20, choices=GOAL_LABELS, default=Policy.goal.value)
    target_precision = models.FloatField(
        default=Policy.target_precision,
        validators=RATE,
        help_text="Of all the alerts above the line together: 0.25 is one in four.",
    )
    beta = models.FloatField(
        default=Policy.beta,
        validators=[MinValueValidator(0.1), MaxValueValidator(10)],
        help_text="Above 1 favours catching more; below 1, fewer false alarms.",
    )
    false_positive_rate = models.FloatField(
        "highest false-positive rate",
        default=Policy.false_positive_rate,
        validators=RATE,
        help_text="The share of normal rows that may lie above the line: 0.01 is 1%.",
    )
    anomaly_rate = models.FloatField(
        "expected anomaly rate",
        default=Policy.anomaly_rate,
        validators=RATE,
        help_text="The share of eligible rows to put above the line: 0.01 is 1%.",
    )
    review_cost = models.FloatField("cost of a review", null=True, blank=True, validators=MONEY)
    find_value = models.FloatField(
        "value of a find", null=True, blank=True, validators=MONEY, help_text="If blank, its amount."
    )
    needs_approval = models.BooleanField("ask for approval before the line moves", default=False)

    @property
    def policy(self) -> Policy:
        chosen = Policy(**{field.name: getattr(self, field.name) for field in fields(Policy)})
        return replace(chosen, goal=Goal(self.goal))


class CalibrationState(models.TextChoices):
    APPLIED = "applied"
    PROPOSED = "proposed", "Waiting for approval"
    DECLINED = "declined"
    OVERTAKEN = "overtaken"


class CalibrationQuerySet(models.QuerySet["Calibration"]):
    def in_force(self) -> "Calibration | None":
        return self.filter(state=CalibrationState.APPLIED).first()

    def proposed(self) -> "Calibration | None":
        return self.filter(state=CalibrationState.PROPOSED).first()


class Calibration(models.Model):
    """A version of the score-to-probability map and the threshold. The newest applied one is in force."""

    State = CalibrationState

    dataset = models.ForeignKey(Dataset, models.CASCADE, related_name="calibrations")
    version = models.PositiveIntegerField()
    created_at = models.DateTimeField(default=now)
    state = models.CharField(max_length=10, choices=CalibrationState)
    applied_at = models.DateTimeField(null=True)
    declined_at = models.DateTimeField(null=True)
    decided_by = models.ForeignKey(User, models.PROTECT, null=True, related_name="+")

    goal = models.CharField(max_length=20, choices=GOAL_LABELS)
    aim = models.CharField(max_length=100, blank=True, help_text="The goal with its settings.")
    reason = models.TextField()
    pinned = models.BooleanField(default=False, help_text="A rollback, which holds until a person releases it.")
    held = models.BooleanField(default=False, help_text="The policy could not be followed, so the line stayed.")
    cut_short = models.BooleanField(default=False, help_text="The policy would go lower than the evidence reaches.")
    decided = models.PositiveIntegerField(help_text="The verdicts that it rests on.")
    confirmed = models.PositiveIntegerField()
    stored_map = models.JSONField(null=True)

    threshold = models.FloatField(null=True, help_text="Null when capacity sets the line.")
    volume = models.FloatField(help_text="Rows at or above the line when it was drawn.")
    precision = models.FloatField(null=True, help_text="Expected of those rows together.")
    precision_low = models.FloatField(null=True)
    precision_high = models.FloatField(null=True)
    threshold_before = models.FloatField(null=True)
    volume_before = models.FloatField()
    precision_before = models.FloatField(null=True)
    precision_low_before = models.FloatField(null=True)
    precision_high_before = models.FloatField(null=True)

    objects = CalibrationQuerySet.as_manager()

    class Meta:
        ordering = ["-version"]
        constraints = [models.UniqueConstraint(fields=["dataset", "version"], name="one_calibration_a_version")]

    def __str__(self) -> str:
        return f"Version {self.version}"

    @property
    def before(self) -> Line:
        return Line(*(getattr(self, f"{field.name}_before") for field in fields(Line)))

    @property
    def after(self) -> Line:
        return Line(*(getattr(self, field.name) for field in fields(Line)))

    @property
    def sinks_with_reviews(self) -> bool:
        """Whether the next line will take in lower rows once those above this one are reviewed."""
        is_share_of_pool = self.goal in (Goal.ANOMALY_RATE, Goal.FALSE_POSITIVE_RATE)
        return not (self.pinned or self.held) and (self.cut_short or is_share_of_pool)

    @property
    def probability_map(self) -> ProbabilityMap | None:
        return ProbabilityMap(**self.stored_map) if self.stored_map else None

    def probability(self, score: float | None) -> float | None:
        """The chance that an alert with this score is real, once verdicts can say."""
        chances = self.probability_map
        return float(chances.at(score)) if chances and score is not None else None


class DriftCheck(models.Model):
    """How far the checks have come, so that nothing is raised twice."""

    dataset = models.OneToOneField(Dataset, models.CASCADE, related_name="drift_check")
    last_upload = models.BigIntegerField(default=0, help_text="The id of the newest upload that has been checked.")


class DriftNotice(models.Model):
    dataset = models.ForeignKey(Dataset, models.CASCADE, related_name="drift_notices")
    upload = models.ForeignKey("Upload", models.CASCADE, null=True, related_name="drift_notices")
    created_at = models.DateTimeField(default=now)
    kind = models.CharField(max_length=20)
    column = models.TextField(blank=True)
    text = models.TextField()
    figures = models.JSONField(default=list, help_text="Each is a name, its value before, and its value after.")
    dismissed_by = models.ForeignKey(User, models.PROTECT, null=True, related_name="+")


class RankedRows(models.Model):
    """Where a day's ranking put its best rows, kept to judge it by when their outcomes come."""

    queue = models.OneToOneField("Queue", models.CASCADE, related_name="ranked_rows")
    keys = models.JSONField()
    places = models.JSONField(help_text="From 1, one for each key.")
