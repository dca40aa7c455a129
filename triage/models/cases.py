"""Rows that are investigated together, and the record of that work."""

import math
from functools import partial
from typing import Self

from django.core.exceptions import ValidationError
from django.core.files.storage import default_storage
from django.core.validators import MaxLengthValidator
from django.db import models, transaction
from django.db.models.signals import post_delete
from django.dispatch import receiver
from django.utils.timezone import now

from triage.models.accounts import User
from triage.models.datasets import Dataset

LONGEST_TEXT = MaxLengthValidator(10_000)
MAX_AMOUNT = 1e15


def validate_amount(amount: float) -> None:
    if math.isnan(amount) or not 0 <= amount <= MAX_AMOUNT:
        raise ValidationError(f"Give an amount from 0 to {MAX_AMOUNT:,.0f}.")


class CaseStatus(models.TextChoices):
    OPEN = "open"
    WAITING = "waiting", "Waiting on others"
    CLOSED = "closed"
    MERGED = "merged"


class Priority(models.TextChoices):
    LOW = "low"
    NORMAL = "normal"
    HIGH = "high"
    URGENT = "urgent"


class CaseOutcome(models.TextChoices):
    INCIDENT = "incident", "A real incident"
    HARMLESS = "harmless", "Harmless"
    INCONCLUSIVE = "inconclusive", "Inconclusive"


ACTIVE = (CaseStatus.OPEN, CaseStatus.WAITING)


class CaseQuerySet(models.QuerySet["Case"]):
    def active(self) -> Self:
        return self.filter(status__in=ACTIVE)

    def having_borrowed_from(self, dataset: Dataset) -> Self:
        """Other datasets' cases that have ever held its rows."""
        entries = CaseEntry.objects.filter(other_dataset=dataset)
        ids, merged_into = entries.values("case"), entries.values("case__merged_into")
        return self.filter(models.Q(pk__in=ids) | models.Q(pk__in=merged_into))

    def involving(self, dataset: Dataset) -> Self:
        """The dataset's own cases, and those of others that hold its rows."""
        holds_rows = models.Exists(CaseRow.objects.filter(dataset=dataset, case=models.OuterRef("pk")))
        return self.filter(models.Q(dataset=dataset) | holds_rows)


class Case(models.Model):
    """It belongs to one dataset, whose members see it. Its rows may be of others too."""

    dataset = models.ForeignKey(Dataset, models.CASCADE, related_name="cases")
    title = models.CharField(max_length=200)
    summary = models.TextField(blank=True, validators=[LONGEST_TEXT], help_text="What happened. It opens the report.")
    owner = models.ForeignKey(User, models.PROTECT, null=True, blank=True, related_name="cases")
    status = models.CharField(max_length=10, choices=CaseStatus, default=CaseStatus.OPEN)
    priority = models.CharField(max_length=10, choices=Priority, default=Priority.NORMAL)
    due = models.DateField("due date", null=True, blank=True)
    amount_at_stake = models.FloatField(
        null=True, blank=True, validators=[validate_amount], help_text="If blank, the sum of its rows."
    )
    amount_recovered = models.FloatField(default=0, validators=[validate_amount])
    currency = models.CharField(max_length=100, blank=True, help_text="Of these two amounts. If blank, its rows'.")

    created_at = models.DateTimeField(default=now)
    version = models.PositiveIntegerField(default=1, help_text="Rises whenever its details, status or rows change.")
    merged_into = models.ForeignKey("self", models.CASCADE, null=True, blank=True, related_name="merged")

    closed_at = models.DateTimeField(null=True, blank=True)
    outcome = models.CharField(max_length=20, choices=CaseOutcome, blank=True)
    closing_note = models.TextField(blank=True, validators=[LONGEST_TEXT])
    closing_stakes = models.JSONField(null=True, blank=True, help_text="At its closing, by dataset and currency.")

    objects = CaseQuerySet.as_manager()

    class Meta:
        indexes = [models.Index(fields=["dataset", "status"])]

    def __str__(self) -> str:
        return f"Case {self.pk}"

    @property
    def is_active(self) -> bool:
        return self.status in ACTIVE

    @property
    def conclusion(self) -> str:
        """A reopened case keeps its closing note only as a draft of the next."""
        return self.closing_note if self.closed_at else ""

    @property
    def is_overdue(self) -> bool:
        return self.is_active and self.due is not None and self.due < self.dataset.today


class CaseRow(models.Model):
    """An alert is in a case through its rows, so that it is still there when a row is served again."""

    case = models.ForeignKey(Case, models.CASCADE, related_name="rows")
    dataset = models.ForeignKey(Dataset, models.CASCADE, related_name="case_rows", db_index=False)
    key = models.BigIntegerField(db_index=True)
    added_at = models.DateTimeField(default=now)
    is_related = models.BooleanField(default=False, help_text="It came as a related row, so an undo removes it.")

    class Meta:
        constraints = [models.UniqueConstraint(fields=["case", "key"], name="one_row_once_a_case")]
        indexes = [models.Index(fields=["dataset", "case"], name="case_rows_of_dataset")]


class EntryKind(models.TextChoices):
    OPENED = "opened", "opened it"
    CHANGED = "changed", "changed"
    ADDED = "added", "added"
    REMOVED = "removed", "removed"
    COMMENT = "comment", "commented"
    ATTACHED = "attached", "attached"
    MERGED = "merged", "merged"
    CLOSED = "closed", "closed it"
    REOPENED = "reopened", "reopened it"


class CaseEntry(models.Model):
    """One line of a case's history. Only ever added."""

    case = models.ForeignKey(Case, models.CASCADE, related_name="entries")
    user = models.ForeignKey(User, models.PROTECT, related_name="+")
    created_at = models.DateTimeField(default=now)
    kind = models.CharField(max_length=10, choices=EntryKind)
    text = models.TextField(blank=True)
    other_dataset = models.ForeignKey(
        Dataset, models.CASCADE, null=True, related_name="+", help_text="Whose rows it names, if not the case's own."
    )


class Mention(models.Model):
    """Waits in the person's inbox until they have read it."""

    entry = models.ForeignKey(CaseEntry, models.CASCADE, related_name="mentions")
    user = models.ForeignKey(User, models.CASCADE, related_name="mentions")
    is_read = models.BooleanField(default=False)


class Attachment(models.Model):
    case = models.ForeignKey(Case, models.CASCADE, related_name="attachments")
    name = models.CharField(max_length=255)
    path = models.CharField(max_length=255)
    size = models.PositiveIntegerField()
    sha256 = models.CharField(max_length=64)
    user = models.ForeignKey(User, models.PROTECT, related_name="+")
    created_at = models.DateTimeField(default=now)


@receiver(post_delete, sender=Attachment)
def _delete_file(instance: Attachment, **_: object) -> None:
    transaction.on_commit(partial(default_storage.delete, instance.path))
