"""Whom a dataset has been told to forget, and what it must not forget with its old rows."""

from django.db import models
from django.utils.timezone import now

from triage.models.accounts import User
from triage.models.datasets import Dataset


class Erasure(models.Model):
    """Holds a digest of the value and never the value, which is enough to know it again in a later upload."""

    dataset = models.ForeignKey(Dataset, models.CASCADE, related_name="erasures")
    column = models.TextField()
    salt = models.CharField(max_length=32, help_text="The same throughout a dataset, so that a cell is hashed once.")
    digest = models.CharField(max_length=32)
    length = models.PositiveIntegerField(help_text="Of the value.")
    is_account_number = models.BooleanField(default=False)
    other_values = models.JSONField(default=list, help_text="Digests of their cards and addresses, to find in text.")
    kept_columns = models.JSONField(null=True, help_text="What stays of the person's rows. Set when the job begins.")

    user = models.ForeignKey(User, models.PROTECT, related_name="+")
    created_at = models.DateTimeField(default=now)
    job = models.ForeignKey("Job", models.SET_NULL, null=True, related_name="+")
    rows = models.PositiveIntegerField(default=0)
    finished_at = models.DateTimeField(null=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["dataset", "column", "digest"], name="one_erasure_a_value")]

    def __str__(self) -> str:
        return f"Erasure {self.pk}"

    @property
    def status(self) -> str:
        if self.finished_at:
            return "done"
        return self.job.state if self.job and self.job.state in ("queued", "running") else "failed"


class MentionedValue(models.Model):
    """A masked value that a note or another text spells, kept so that it stays masked there once its rows are gone."""

    dataset = models.ForeignKey(Dataset, models.CASCADE, related_name="mentioned_values")
    column = models.TextField()
    value = models.TextField()


class BlockedRow(models.Model):
    """The entities of a confirmed row that has passed its retention period, kept for the block list."""

    dataset = models.ForeignKey(Dataset, models.CASCADE, related_name="blocked_rows")
    key = models.BigIntegerField()
    entities = models.JSONField(help_text="Values by column.")

    class Meta:
        constraints = [models.UniqueConstraint(fields=["dataset", "key"], name="one_blocked_row_a_key")]
