"""One dataset's alerts for one local date."""

from django.db import models

from triage.models.datasets import Dataset


class Queue(models.Model):
    dataset = models.ForeignKey(Dataset, models.CASCADE, related_name="queues")
    date = models.DateField()
    capacity = models.PositiveIntegerField()
    extra = models.PositiveIntegerField(default=0, help_text="Slots that people asked for beyond the capacity.")

    is_filled = models.BooleanField(default=False, help_text="False while new slots wait for a ranking.")
    # Rankings can overlap. Each takes the next number, and one is dropped if a later one got there first.
    rankings_started = models.PositiveIntegerField(default=0)
    ranking_applied = models.PositiveIntegerField(default=0)

    pool = models.JSONField(null=True, help_text="A summary of the scores of all that was eligible.")
    hidden = models.JSONField(default=dict, help_text="How many rows each rule kept out, by the rule's id.")
    urgent_left_out = models.PositiveIntegerField(default=0, help_text="How many urgent rows found no slot.")

    class Meta:
        constraints = [models.UniqueConstraint(fields=["dataset", "date"], name="one_queue_a_date")]

    def __str__(self) -> str:
        return f"Queue of {self.date}"

    @property
    def size(self) -> int:
        return self.capacity + self.extra


class UrgentRows(models.Model):
    """The rows that have been announced as urgent and still wait, so that no ranking announces them again."""

    dataset = models.OneToOneField(Dataset, models.CASCADE, related_name="+")
    keys = models.JSONField(default=list)

    def __str__(self) -> str:
        return f"Urgent rows of dataset {self.dataset_id}"
