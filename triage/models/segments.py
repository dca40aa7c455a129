"""The files that hold a dataset's rows, and the cache of their assessments."""

from functools import partial

from django.core.files.storage import default_storage
from django.db import models, transaction
from django.db.models.signals import post_delete
from django.dispatch import receiver

from triage.models.datasets import Dataset


class Segment(models.Model):
    """One Parquet file. It is never changed, only replaced."""

    class Log(models.TextChoices):
        CURRENT = "current", "The latest version of each row"
        REPLACED = "replaced", "Earlier versions, which come back if an upload is removed"
        REPEATED = "repeated", "The keys of rows that an upload sent again unchanged"

    dataset = models.ForeignKey(Dataset, models.CASCADE, related_name="segments")
    log = models.CharField(max_length=10, choices=Log)
    path = models.CharField(max_length=255)
    rows = models.PositiveIntegerField()
    bounds = models.JSONField(help_text="The lowest and highest value of the columns that rows are looked up by.")
    periods = models.JSONField(null=True, help_text="Its rows' count and digest by date, once scoring has needed them.")


class Scoring(models.Model):
    """A dataset's assessed blocks. All of it can be made again from the rows, so backups leave it out."""

    dataset = models.OneToOneField(Dataset, models.CASCADE, related_name="scoring")
    basis = models.CharField(max_length=64, help_text="A digest of the code and the settings. Blank once outdated.")
    rows_version = models.PositiveBigIntegerField()
    last_upload = models.PositiveBigIntegerField(help_text="The id of the last upload that is assessed.")
    rebuilt_on = models.DateField(null=True, help_text="When the blocks were last cut afresh by event time.")
    blocks = models.JSONField(default=list)
    prepared_blocks = models.JSONField(default=list, help_text="For the next rebuild. No ranking uses them yet.")
    eligibility = models.JSONField(default=dict)
    ledger_hits = models.CharField(max_length=200, blank=True, help_text="Their file, once a ledger has been checked.")
    shortlist = models.JSONField(null=True, help_text="The best rows of the last ranking of a whole, large pool.")
    is_shortlist_stale = models.BooleanField(default=False, help_text="Rows or verdicts have come since.")

    @property
    def paths(self) -> list[str]:
        return [path for block in self.blocks for path in block["paths"]]

    @property
    def files(self) -> list[str]:
        prepared = [path for block in self.prepared_blocks for path in block["paths"]]
        return [*self.paths, *prepared, *filter(None, [self.ledger_hits])]


@receiver(post_delete, sender=Scoring)
def _delete_files(instance: Scoring, **_: object) -> None:
    for path in instance.files:
        transaction.on_commit(partial(default_storage.delete, path), robust=True)
