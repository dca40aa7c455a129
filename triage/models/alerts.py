"""Alerts, and the verdicts on them."""

from typing import Self

from django.db import models
from django.db.models import F, Q
from django.utils.timezone import now

from detection.reasons import EpisodeKind
from triage.models import lookups  # noqa: F401 (registers `among`)
from triage.models.accounts import User
from triage.models.datasets import Dataset
from triage.models.queues import Queue


class Decision(models.TextChoices):
    CONFIRM = "confirm", "Confirmed"
    REJECT = "reject", "Rejected"
    UNSURE = "unsure", "Unsure"


DECIDED = (Decision.CONFIRM, Decision.REJECT)
NO_DECISION = ""


class AlertSlot(models.TextChoices):
    RANKED = "ranked"
    EXPLORING = "exploring"
    AUDIT = "audit"
    WATCHLIST = "watchlist"
    SECOND = "second", "Second review"
    FLAGGED = "flagged", "Flagged by a person"


class AlertQuerySet(models.QuerySet["Alert"]):
    def in_slots(self) -> Self:
        """Alerts that count against capacity. A flagged row was found outside the queue."""
        return self.exclude(slot=AlertSlot.FLAGGED)

    def served(self) -> Self:
        return self.filter(rank__isnull=False)

    def waiting(self) -> Self:
        return self.in_slots().filter(rank__isnull=True)

    def first_reviews(self) -> Self:
        return self.exclude(slot=AlertSlot.SECOND)

    def measured(self) -> Self:
        """What the ranking put in front of people, and so what the reports count."""
        return self.served().first_reviews()

    def decided(self) -> Self:
        return self.filter(decision__in=DECIDED)

    def open(self) -> Self:
        return self.filter(decision=NO_DECISION)

    def awaiting_lead(self) -> Self:
        """Unsure alerts. An unsure second review is answered by a later verdict on the first."""
        is_answered = Q(repeats__decision__in=DECIDED, repeats__decided_at__gt=F("decided_at"))
        return self.filter(decision=Decision.UNSURE).exclude(pk__in=self.filter(is_answered).values("pk"))

    def with_queue(self) -> Self:
        """But for the summary of its pool, which takes longer to read than the alert."""
        return self.select_related("queue").defer("queue__pool")

    def held_by(self, user: User) -> Self:
        return self.filter(holder=user, lease_until__gt=now())

    def free_for(self, user: User) -> Self:
        return (
            self.in_slots()
            .open()
            .filter(Q(assignee=None) | Q(assignee=user))
            .exclude(lease_until__gt=now())
            .exclude(snoozed_until__gt=now())
        )


_AlertManager = models.Manager.from_queryset(AlertQuerySet)


class StandingAlerts(_AlertManager["Alert"]):
    """A withdrawn alert is kept only for the history of its verdicts, and counts in nothing."""

    def get_queryset(self) -> AlertQuerySet:
        return super().get_queryset().filter(withdrawn=False)


class Alert(models.Model):
    dataset = models.ForeignKey(Dataset, models.CASCADE, related_name="alerts")
    queue = models.ForeignKey(Queue, models.CASCADE, related_name="alerts")

    key = models.BigIntegerField(help_text="The row's lasting identity in its dataset.")
    upload = models.ForeignKey("Upload", models.SET_NULL, null=True, related_name="alerts")
    row = models.PositiveIntegerField(help_text="Counts the upload's data rows from 1.")
    cells = models.JSONField(help_text="The row as it was served, by column name.")
    amount = models.FloatField(null=True)
    currency = models.TextField(blank=True)
    category = models.TextField(blank=True, help_text="The value of the first category column.")
    covers = models.JSONField(null=True, help_text="Keys of the other rows of its episode or group.")
    start = models.DateTimeField(null=True)
    end = models.DateTimeField(null=True)
    kind = models.CharField(max_length=10, blank=True, help_text="Of an episode: spike, step, stuck or gap.")

    score = models.FloatField(null=True)
    slot = models.CharField(max_length=10, choices=AlertSlot)
    source = models.CharField(max_length=100, help_text="The detector or learner that put it forward.")
    reasons = models.JSONField(default=list)
    is_urgent = models.BooleanField(default=False)
    audit_probability = models.FloatField(null=True)
    repeats = models.ForeignKey("self", models.CASCADE, null=True, related_name="second_reviews")
    related_additions = models.PositiveIntegerField(default=0, help_text="How often rows were confirmed with it.")
    confirmed_with = models.ForeignKey(
        "self",
        models.SET_NULL,
        null=True,
        related_name="related",
        help_text="The confirmed alert as whose related row this one was confirmed.",
    )

    position = models.PositiveIntegerField(null=True, help_text="Its place in the order of serving.")
    rank = models.PositiveIntegerField(null=True, help_text="The order in which the date's alerts were first served.")
    place = models.PositiveIntegerField(null=True, help_text="Its rank with audits and second reviews left out.")
    served_at = models.DateTimeField(null=True)
    holder = models.ForeignKey(User, models.PROTECT, null=True, related_name="+")
    claimed_at = models.DateTimeField(null=True)
    lease_until = models.DateTimeField(null=True)
    assignee = models.ForeignKey(User, models.PROTECT, null=True, related_name="+")
    snoozed_until = models.DateTimeField(null=True)
    snoozed_by = models.ForeignKey(User, models.PROTECT, null=True, related_name="+")

    # The latest verdict, repeated here so that lists and reports need no join.
    decision = models.CharField(max_length=10, choices=Decision, blank=True)
    decided_by = models.ForeignKey(User, models.PROTECT, null=True, related_name="+")
    decided_at = models.DateTimeField(null=True)
    review_seconds = models.FloatField(null=True)
    second_review_due = models.BooleanField(default=False)
    follows = models.BooleanField(null=True, help_text="Whether its actor is followed, if a person has said so.")

    withdrawn = models.BooleanField(default=False, help_text="Its row, or the values it showed, have been removed.")

    fetched_verdicts: list["Verdict"]
    fetched_notes: list["Note"]
    """Both are there only if it was fetched `WITH_NOTES`."""

    objects = StandingAlerts()
    with_withdrawn = AlertQuerySet.as_manager()

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["queue", "rank"], name="one_alert_a_rank"),
            models.UniqueConstraint(
                fields=["queue", "key"],
                condition=Q(repeats=None, withdrawn=False) & ~Q(slot="flagged"),
                name="one_slot_a_row",
            ),
        ]
        indexes = [
            models.Index(fields=["dataset", "key"]),
            models.Index(fields=["dataset", "decision", "slot", "key"]),
            models.Index(fields=["dataset"], condition=Q(second_review_due=True), name="due_for_second_review"),
            models.Index(fields=["dataset"], condition=Q(covers__isnull=False), name="alerts_of_groups"),
        ]

    @property
    def is_outage(self) -> bool:
        """It is about events that did not come. Its row only marks the place, and is under no suspicion."""
        return self.kind == EpisodeKind.GAP and not self.dataset.roles.series

    @property
    def keys(self) -> list[int]:
        return [self.key, *(self.covers or ())]

    @property
    def is_waiting(self) -> bool:
        return self.served_at is None

    def is_held_by_another(self, user: User) -> bool:
        return self.lease_until is not None and self.lease_until > now() and self.holder_id != user.pk


class Verdict(models.Model):
    """Only ever added: the latest one on an alert counts, and one without a decision is an undo."""

    alert = models.ForeignKey(Alert, models.CASCADE, related_name="verdicts")
    user = models.ForeignKey(User, models.PROTECT, related_name="verdicts")
    created_at = models.DateTimeField(default=now)
    decision = models.CharField(max_length=10, choices=Decision, blank=True)
    reason = models.TextField(blank=True)
    note = models.TextField(blank=True)
    restored_by = models.ForeignKey(
        User, models.PROTECT, null=True, related_name="+", help_text="Who made it count again, by an undo."
    )

    def __str__(self) -> str:
        return self.get_decision_display() or "Undone"


class Note(models.Model):
    """What someone wrote before they put an alert aside. It stays with the row, whenever that is served again."""

    dataset = models.ForeignKey(Dataset, models.CASCADE, related_name="notes")
    key = models.BigIntegerField()
    alert = models.ForeignKey(Alert, models.SET_NULL, null=True, related_name="notes")
    user = models.ForeignKey(User, models.PROTECT, related_name="+")
    created_at = models.DateTimeField(default=now)
    reason = models.TextField(blank=True)
    note = models.TextField(blank=True)

    class Meta:
        indexes = [models.Index(fields=["dataset", "key"])]
