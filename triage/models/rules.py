"""What a team already knows: conditions that hide rows or bring them forward, and the lists that those share."""

from django.db import models
from django.utils.timezone import now
from pydantic import TypeAdapter

from detection.sentences import typed
from detection.tables.conditions import Condition, in_words
from detection.tables.formulas import LONGEST_FORMULA
from detection.tables.roles import Role
from detection.tables.table import ColumnType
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


class NamedListQuerySet(models.QuerySet["NamedList"]):
    def usable_in(self, dataset: Dataset) -> "NamedListQuerySet":
        return self.filter(models.Q(dataset=dataset) | models.Q(pk__in=dataset.shared_lists.values("named")))


class NamedList(models.Model):
    """Keys that conditions refer to by name, such as blocked cards. With columns beside them, it is a lookup."""

    dataset = models.ForeignKey(Dataset, models.CASCADE, related_name="lists")
    name = models.CharField(max_length=100)
    entries = models.JSONField(help_text="The keys of a plain list. A lookup's are in its files.")
    version = models.PositiveIntegerField(default=1, help_text="Rises with each edit.")
    changed_at = models.DateTimeField(default=now)

    key = models.CharField(max_length=200, blank=True, help_text="The column of a lookup's files that has the keys.")
    columns = models.JSONField(default=list, help_text="The name and type of each of its other columns.")
    paths = models.JSONField(default=list, help_text="Its first rows, then what each refresh changed.")
    rows = models.PositiveIntegerField(default=0)
    corrections = models.PositiveIntegerField(default=0)

    objects = NamedListQuerySet.as_manager()

    class Meta:
        ordering = ["name"]
        constraints = [models.UniqueConstraint(fields=["dataset", "name"], name="one_list_a_name")]

    def __str__(self) -> str:
        return self.name

    @property
    def size(self) -> int:
        return self.rows if self.key else len(self.entries)

    @property
    def types(self) -> dict[str, ColumnType]:
        return {column["name"]: ColumnType(column["type"]) for column in self.columns}

    @property
    def datasets(self) -> models.QuerySet[Dataset]:
        """Its own, and those that it is shared with."""
        return Dataset.objects.filter(models.Q(pk=self.dataset_id) | models.Q(pk__in=self.shares.values("dataset")))


class SharedList(models.Model):
    named = models.ForeignKey(NamedList, models.CASCADE, related_name="shares")
    dataset = models.ForeignKey(Dataset, models.CASCADE, related_name="shared_lists")

    class Meta:
        constraints = [models.UniqueConstraint(fields=["named", "dataset"], name="one_share")]


DERIVED_ROLES = [role for role in Role if role not in (Role.TIME, Role.ROW_ID, Role.LABEL)]
"""Rows are stored, matched and judged by the other three, which only a file's column can have."""


class DerivedColumn(models.Model):
    """Worked out from other cells whenever it is read, so it is never stale and takes no room."""

    dataset = models.ForeignKey(Dataset, models.CASCADE, related_name="derived_columns")
    name = models.CharField(max_length=100)
    formula = models.CharField(max_length=LONGEST_FORMULA)
    role = models.CharField(max_length=20, help_text="How the ranker reads it.")

    class Meta:
        ordering = ["name"]
        constraints = [models.UniqueConstraint(fields=["dataset", "name"], name="one_derived_column_a_name")]
