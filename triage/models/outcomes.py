"""What rows turned out to be, learned apart from any review."""

from django.db import models
from django.utils.timezone import now

from triage.models.accounts import User
from triage.models.datasets import Dataset


class Outcome(models.Model):
    """What a row turned out to be, imported later. For learning, it overrides a verdict and a label."""

    dataset = models.ForeignKey(Dataset, models.CASCADE, related_name="outcomes")
    key = models.BigIntegerField()
    incident = models.BooleanField()
    imported_at = models.DateTimeField(default=now)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["dataset", "key"], name="one_outcome_a_row")]


class OutcomeImport(models.Model):
    """One file of outcomes, as it was read. `Outcome` holds each row's latest."""

    dataset = models.ForeignKey(Dataset, models.CASCADE, related_name="outcome_imports")
    user = models.ForeignKey(User, models.PROTECT, null=True, related_name="+")
    name = models.CharField(max_length=255)
    created_at = models.DateTimeField(default=now)
    incidents = models.PositiveIntegerField()
    normal = models.PositiveIntegerField()
    unknown = models.PositiveIntegerField(help_text="Rows that it calls pending, which takes back an earlier outcome.")
    meanings = models.JSONField(help_text="Pairs of a row's key and its outcome: 1 incident, 0 normal or -1 unknown.")
