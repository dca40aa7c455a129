"""What a team already knows: conditions that hide rows or bring them forward, and the lists that those share."""

from django.db import models
from django.utils.timezone import now
from pydantic import TypeAdapter

from detection.sentences import typed
from detection.tables.conditions import Condition, in_words
from detection.tables.formulas import LONGEST_FORMULA
from triage.models.accounts import User
from triage.models.datasets import Dataset

CONDITIONS = TypeAdapter(list[Condition])


class RuleKind(models.TextChoices):
    MUTE = "mute", "Mute"
    OUT_OF_SCOPE = "out_of_scope", "Out of scope"
    WATCHLIST = "watchlist", "Watchlist"
    HINT = "hint", "Hint"


class Rule(models.Model):
    """Never deleted, so that the counts of what it hid keep their name."""

    dataset = models.ForeignKey(Dataset, models.CASCADE, related_name="rules")
    name = models.CharField(max_length=200, blank=True, help_text="The first reason of an alert that it hits.")
    kind = models.CharField(max_length=20, choices=RuleKind)
    urgent = models.BooleanField(default=False, help_text="For a watchlist: a hit is announced and heads the queue.")
    stored_conditions = models.JSONField()
    note = models.CharField(max_length=200, blank=True)
    until = models.DateField(null=True, blank=True, help_text="The last local date on which it applies.")
    version = models.PositiveIntegerField(default=1, help_text="Rises with each edit.")
    created_by = models.ForeignKey(User, models.PROTECT, related_name="+")
    created_at = models.DateTimeField(default=now)
    removed_at = models.DateTimeField(null=True, blank=True)

    def __str__(self) -> str:
        return f"Rule {self.pk}"

    @property
    def words(self) -> str:
        """Its conditions, as a sentence's markup."""
        return in_words(self.conditions, typed)

    @property
    def title(self) -> str:
        name = f' "{typed(None, self.name)}"' if self.name else ""
        return f"{self.get_kind_display()}{name}: {self.words}"

    @property
    def conditions(self) -> list[Condition]:
        return CONDITIONS.validate_python(self.stored_conditions)

    @conditions.setter
    def conditions(self, conditions: list[Condition]) -> None:
        self.stored_conditions = CONDITIONS.dump_python(conditions, mode="json", exclude_defaults=True)

    @property
    def hides(self) -> bool:
        return self.kind in (RuleKind.MUTE, RuleKind.OUT_OF_SCOPE)


class NamedList(models.Model):
    """Values that conditions refer to by name, such as blocked cards or the office's subnets."""

    dataset = models.ForeignKey(Dataset, models.CASCADE, related_name="lists")
    name = models.CharField(max_length=100)
    entries = models.JSONField()
    version = models.PositiveIntegerField(default=1, help_text="Rises with each edit.")
    changed_at = models.DateTimeField(default=now)

    class Meta:
        ordering = ["name"]
        constraints = [models.UniqueConstraint(fields=["dataset", "name"], name="one_list_a_name")]

    def __str__(self) -> str:
        return self.name

    @property
    def size(self) -> int:
        return len(self.entries)


class DerivedRole(models.TextChoices):
    MEASURE = "measure", "A measure"
    CATEGORY = "category", "A category"
    IGNORED = "ignored", "Not at all: it is for rules only"


class DerivedColumn(models.Model):
    """Worked out from other cells whenever it is read, so it is never stale and takes no room."""

    dataset = models.ForeignKey(Dataset, models.CASCADE, related_name="derived_columns")
    name = models.CharField(max_length=100)
    formula = models.CharField(max_length=LONGEST_FORMULA)
    role = models.CharField(max_length=10, choices=DerivedRole, help_text="How the ranker reads it.")

    class Meta:
        ordering = ["name"]
        constraints = [models.UniqueConstraint(fields=["dataset", "name"], name="one_derived_column_a_name")]

    def __str__(self) -> str:
        return f"{self.name} = {self.formula}"
