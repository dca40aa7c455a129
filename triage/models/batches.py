"""The cache of assessed rows. All of it can be rebuilt from the uploads."""

from functools import partial

from django.core.files.storage import default_storage
from django.db import models, transaction
from django.db.models.signals import post_delete
from django.dispatch import receiver


class Batch(models.Model):
    """One block of an upload with its features and detector scores, kept in a file."""

    upload = models.ForeignKey("Upload", models.CASCADE, related_name="batches")
    block = models.PositiveIntegerField()
    blocks = models.PositiveIntegerField(help_text="How many blocks its upload has.")
    recipe = models.CharField(max_length=64, help_text="A digest of the settings and the code that made it.")
    path = models.CharField(max_length=255)
    rows = models.PositiveIntegerField()
    lowest_key = models.BigIntegerField(null=True)
    highest_key = models.BigIntegerField(null=True)
    newest = models.DateTimeField(null=True)
    notes = models.JSONField(help_text="Why each detector that stepped aside did so.")

    class Meta:
        constraints = [models.UniqueConstraint(fields=["upload", "recipe", "block"], name="one_batch_a_block")]

    def __str__(self) -> str:
        return f"Block {self.block} of upload {self.upload_id}"


@receiver(post_delete, sender=Batch)
def _delete_file(instance: Batch, **_: object) -> None:
    transaction.on_commit(partial(default_storage.delete, instance.path))
