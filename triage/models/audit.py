"""The installation's audit log."""

from typing import Any, NoReturn

from django.db import models
from django.utils.timezone import now


class AuditAction(models.TextChoices):
    SIGN_IN = "sign_in", "Signed in"
    SIGN_IN_FAILED = "sign_in_failed", "Failed to sign in"
    SIGN_OUT = "sign_out", "Signed out"
    LOCK_OUT = "lock_out", "Lock-out"
    CREDENTIALS = "credentials", "Credentials"
    ACCOUNT = "account", "Account"
    ROLE = "role", "Role"
    INVITATION = "invitation", "Invitation"
    TOKEN = "token", "Token"
    SETTING = "setting", "Setting"
    EXPORT = "export", "Export"
    REVEAL = "reveal", "Reveal"
    ERASURE = "erasure", "Erasure"
    RETENTION = "retention", "Retention"
    BACKUP = "backup", "Backup"
    RESTORE = "restore", "Restore"


def _refuse(*args: Any, **kwargs: Any) -> NoReturn:
    raise TypeError("The audit log is only ever added to.")


class AuditQuerySet(models.QuerySet["AuditEvent"]):
    update = delete = _refuse


class AuditEvent(models.Model):
    """Names people and datasets in words, so that it outlives them and nothing cascades into it."""

    created_at = models.DateTimeField(default=now, db_index=True)
    action = models.CharField(max_length=20, choices=AuditAction)
    actor = models.CharField(max_length=150, blank=True, help_text="Blank for a command or a schedule.")
    address = models.CharField(max_length=45, blank=True)
    dataset = models.TextField(blank=True)
    detail = models.TextField(blank=True)

    objects = AuditQuerySet.as_manager()

    def save(self, **options: Any) -> None:
        super().save(force_insert=True, using=options.get("using"))

    delete = _refuse
