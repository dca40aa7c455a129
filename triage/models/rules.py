"""Conditions that keep rows out of the queue, or put them at its head."""

from django.db import models
from django.utils.timezone import now
from pydantic import TypeAdapter

from detection.tables.conditions import Condition
from triage.models.accounts import User
from triage.models.datasets import Dataset

CONDITIONS = TypeAdapter(list[Condition])


class RuleKind(models.TextChoices):
    MUTE = "mute", "Mute"
    OUT_OF_SCOPE = "out_of_scope", "Out of scope"
    WATCHLIST = "watchlist", "Watchlist"


class Rule(models.Model):
    """Never edited or deleted, so that the counts of what it hid stay true to it."""

    dataset = models.ForeignKey(Dataset, models.CASCADE, related_name="rules")
    kind = models.CharField(max_length=20, choices=RuleKind)
    stored_conditions = models.JSONField()
    note = models.CharField(max_length=200, blank=True)
    until = models.DateField(null=True, blank=True, help_text="The last local date on which it applies.")
    created_by = models.ForeignKey(User, models.PROTECT, related_name="+")
    created_at = models.DateTimeField(default=now)
    removed_at = models.DateTimeField(null=True, blank=True)

    def __str__(self) -> str:
        return f"{self.get_kind_display()}: {' and '.join(map(str, self.conditions))}"

    @property
    def conditions(self) -> list[Condition]:
        return CONDITIONS.validate_python(self.stored_conditions)

    @conditions.setter
    def conditions(self, conditions: list[Condition]) -> None:
        self.stored_conditions = CONDITIONS.dump_python(conditions, mode="json")

    @property
    def hides(self) -> bool:
        return self.kind != RuleKind.WATCHLIST
