"""A question asked of a dataset's known labels, and its answer."""

from django.core.validators import MaxValueValidator, MinValueValidator
from django.db import models
from django.utils.timezone import now

from triage.models.accounts import User
from triage.models.datasets import Dataset
from triage.models.jobs import Job
from triage.models.validators import validate_texts

MAX_REPLAY_CAPACITY, MAX_REPLAY_DAYS = 1000, 120
"""A replay ranks three queues a day, and stores a point for each find."""


class StudyKind(models.TextChoices):
    REPORT = "report", "Full-label report"
    COMPARISON = "comparison", "Comparison"
    REPLAY = "replay", "Replay"
    PLAN = "plan", "Capacity plan"


OPTIONS = {
    StudyKind.REPORT: ("k", "false_positive_rate", "blank_is_normal"),
    StudyKind.COMPARISON: ("detectors", "columns", "supervised", "assumed_rate", "k", "blank_is_normal"),
    StudyKind.REPLAY: ("capacity", "days", "blank_is_normal"),
    StudyKind.PLAN: ("capacity", "days", "blank_is_normal"),
}
"""The fields that each kind reads."""


class Study(models.Model):
    dataset = models.ForeignKey(Dataset, models.CASCADE, related_name="studies")
    user = models.ForeignKey(User, models.PROTECT, related_name="studies")
    job = models.OneToOneField(Job, models.CASCADE, related_name="study")
    created_at = models.DateTimeField(default=now)
    kind = models.CharField(max_length=10, choices=StudyKind)

    blank_is_normal = models.BooleanField(
        "count rows without an outcome as normal",
        default=False,
        help_text="For outcomes that list only the incidents, as chargebacks do. Otherwise such rows are unknown.",
    )
    k = models.PositiveIntegerField(
        "rows to review (k)",
        null=True,
        blank=True,
        validators=[MinValueValidator(1), MaxValueValidator(10**7)],
        help_text="If blank, a report takes the capacity times the days covered; a comparison, the incidents expected.",
    )
    false_positive_rate = models.FloatField(
        "false-positive rate",
        default=0.01,
        validators=[MinValueValidator(0), MaxValueValidator(1)],
        help_text="Recall is also given where this share of the normal rows is flagged.",
    )
    assumed_rate = models.FloatField(
        null=True,
        blank=True,
        validators=[MinValueValidator(1e-6), MaxValueValidator(0.99)],
        help_text="The share of rows that you expect to be incidents, such as 0.01. If blank, the validation part's.",
    )
    detectors = models.JSONField(
        default=list, blank=True, validators=[validate_texts], help_text="Each is set beside Triage's own ranking."
    )
    columns = models.JSONField(
        default=list,
        blank=True,
        validators=[validate_texts],
        help_text="The ranking is tried once more for each: without it if it is ranked, and with it if it is ignored.",
    )
    supervised = models.BooleanField(
        "include entrants that learn from labels",
        default=True,
        help_text="Triage's learner, and boosted trees with class weights, under-sampling, SMOTE or focal loss.",
    )
    capacity = models.PositiveIntegerField(
        "reviews a day",
        null=True,
        blank=True,
        validators=[MinValueValidator(1), MaxValueValidator(MAX_REPLAY_CAPACITY)],
        help_text="If blank, the dataset's capacity.",
    )
    days = models.PositiveSmallIntegerField(
        "days to replay",
        null=True,
        blank=True,
        validators=[MinValueValidator(1), MaxValueValidator(MAX_REPLAY_DAYS)],
        help_text="Counted from the first date. If blank, every date, or 10 days without a time column.",
    )

    plan = models.JSONField(null=True, blank=True, help_text="What a comparison fixed before it scored any row.")
    planned_at = models.DateTimeField(null=True, blank=True)
    findings = models.JSONField(null=True, blank=True)

    def __str__(self) -> str:
        return f"{self.get_kind_display()} {self.pk}"
