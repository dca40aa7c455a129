"""One dataset's alerts for one local date."""

from django.db import models

from triage.models.datasets import Dataset


class Queue(models.Model):
    dataset = models.ForeignKey(Dataset, models.CASCADE, related_name="queues")
    date = models.DateField()
    capacity = models.PositiveIntegerField()
    extra = models.PositiveIntegerField(default=0, help_text="Slots that people asked for beyond the capacity.")
    sample = models.PositiveIntegerField(default=0, help_text="Those of the extra slots that are random audits.")

    is_filled = models.BooleanField(default=False, help_text="False while new slots wait for a ranking.")
    # Rankings can overlap. Each takes the next number, and one is dropped if a later one got there first.
    rankings_started = models.PositiveIntegerField(default=0)
    ranking_applied = models.PositiveIntegerField(default=0)

    pool = models.JSONField(null=True, help_text="A summary of the scores of all that was eligible.")
    hidden = models.JSONField(default=dict, help_text="How many rows each rule kept out, by the rule's id.")
    urgent_left_out = models.PositiveIntegerField(default=0, help_text="How many urgent rows found no slot.")

    class Meta:
        constraints = [models.UniqueConstraint(fields=["dataset", "date"], name="one_queue_a_date")]

    @property
    def size(self) -> int:
        return self.capacity + self.extra


class TrialWeek(models.Model):
    """A few days on which the capacity is higher, to see what the further reviews find."""

    dataset = models.OneToOneField(Dataset, models.CASCADE, related_name="+")
    extra = models.PositiveIntegerField(help_text="Reviews a day beyond the capacity.")
    until = models.DateField()

    def __str__(self) -> str:
        return f"{self.extra:,} more reviews a day until {self.until}"


class UrgentRows(models.Model):
    """The rows that have been announced as urgent and still wait, so that no ranking announces them again."""

    dataset = models.OneToOneField(Dataset, models.CASCADE, related_name="+")
    keys = models.JSONField(default=list)


class GatheredRows(models.Model):
    """The rows to which the last ranking gave no slot, because their actor is followed."""

    dataset = models.OneToOneField(Dataset, models.CASCADE, related_name="+")
    keys = models.JSONField(default=list)
    suspicious = models.JSONField(default=list)
