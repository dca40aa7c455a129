"""One file added to a dataset, and one that is still being previewed."""

from functools import partial
from typing import Self

from django.core.files.storage import default_storage
from django.db import models, transaction
from django.db.models import F, Q
from django.db.models.signals import post_delete
from django.dispatch import receiver
from django.utils.timezone import now

from detection.tables.roles import Roles
from triage.models.accounts import User
from triage.models.datasets import ROLES, Dataset


class UploadStatus(models.TextChoices):
    QUEUED = "queued"
    RUNNING = "running"
    DONE = "done"
    FAILED = "failed"


class ReceivedFile(models.Model):
    name = models.CharField(max_length=255)
    source = models.CharField(max_length=255, blank=True, help_text="Where the file is stored, as it was sent.")
    size = models.BigIntegerField(default=0)
    user = models.ForeignKey(User, models.PROTECT, null=True, related_name="+")
    created_at = models.DateTimeField(default=now)
    options = models.JSONField(default=dict, help_text="How to read it.")

    class Meta:
        abstract = True


class Draft(ReceivedFile):
    """Without a dataset, it is to start a new one."""

    dataset = models.ForeignKey(Dataset, models.CASCADE, null=True, related_name="drafts")


class UploadQuerySet(models.QuerySet["Upload"]):
    def live(self) -> Self:
        """Uploads whose rows count, oldest first."""
        return self.filter(is_live=True).order_by("pk")


class Upload(ReceivedFile):
    Status = UploadStatus

    dataset = models.ForeignKey(Dataset, models.CASCADE, related_name="uploads")
    known_normal = models.BooleanField(default=False)
    roles = models.JSONField(null=True, help_text="The roles that a person chose for a dataset's first upload.")
    answers = models.JSONField(default=dict, help_text="What a person said about rows that were in doubt.")
    is_pushed = models.BooleanField(default=False)
    style = models.CharField(max_length=64, blank=True, help_text="Shared by files that are written alike.")
    digest = models.CharField(max_length=64, blank=True, help_text="The SHA-256 of the file as it was sent.")
    fold_key = models.CharField(max_length=64, blank=True, help_text="Shared by small files that can be read as one.")
    is_stored_whole = models.BooleanField(default=False, help_text="Its file holds no value that the store lacks.")
    draft = models.BigIntegerField(null=True, db_index=True, help_text="The id of the draft that it was previewed as.")

    job = models.ForeignKey("Job", models.SET_NULL, null=True, related_name="+")
    status = models.CharField(max_length=10, choices=UploadStatus, default=UploadStatus.QUEUED)
    error = models.TextField(blank=True)
    notices = models.JSONField(default=list)

    is_live = models.BooleanField(default=False)
    rows = models.PositiveIntegerField(default=0, help_text="Read from the file, whether new, updated or repeated.")
    new_rows = models.PositiveIntegerField(default=0)
    stored_rows = models.PositiveIntegerField(default=0, help_text="New or updated.")
    updated_columns = models.JSONField(default=dict, help_text="How many stored rows it changed, by column.")
    newest = models.DateTimeField(null=True, help_text="The latest time among its rows.")

    objects = UploadQuerySet.as_manager()

    class Meta:
        # With an upload an hour for years, these few must be found without looking at all the others.
        indexes = [
            models.Index(fields=["dataset"], condition=Q(known_normal=True), name="known_normal_uploads"),
            models.Index(fields=["dataset", "status"], name="uploads_by_status"),
            models.Index(fields=["dataset", "id"], condition=Q(stored_rows__gt=F("new_rows")), name="updating_uploads"),
            models.Index(fields=["dataset", "created_at"], name="uploads_by_time"),
            models.Index(fields=["dataset", "digest"], name="uploads_by_digest"),
        ]

    @property
    def first_roles(self) -> Roles | None:
        return ROLES.validate_python(self.roles) if self.roles else None

    @first_roles.setter
    def first_roles(self, roles: Roles | None) -> None:
        self.roles = ROLES.dump_python(roles, mode="json") if roles else None

    @property
    def updated_rows(self) -> int:
        return self.stored_rows - self.new_rows

    @property
    def repeated_rows(self) -> int:
        return self.rows - self.stored_rows

    @property
    def is_finished(self) -> bool:
        return self.status in (UploadStatus.DONE, UploadStatus.FAILED)


@receiver(post_delete, sender=Draft)
@receiver(post_delete, sender=Upload)
def _delete_files(instance: Draft | Upload, **_: object) -> None:
    # A draft hands its file on to an upload, and a failed upload lends its file to a new draft.
    is_shared = any(model.objects.filter(source=instance.source).exists() for model in (Draft, Upload))
    if instance.source and not is_shared:
        transaction.on_commit(partial(default_storage.delete, instance.source))
