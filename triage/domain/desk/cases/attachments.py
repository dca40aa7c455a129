"""Files that are kept with a case. They are only ever downloaded, and never opened by the server."""

import hashlib
from uuid import uuid4

from django.core.files import File
from django.core.files.storage import default_storage

from detection.errors import InputError
from triage.domain.core.audit import audit
from triage.domain.core.errors import Conflict, NotFound
from triage.domain.core.permissions import Permission, require
from triage.domain.desk.cases.history import changing, require_active
from triage.domain.store.privacy.shown import Shown
from triage.models import Attachment, AuditAction, Case, EntryKind, User

MAX_MEGABYTES = 25
MAX_BYTES = MAX_MEGABYTES * 2**20
TOO_LARGE = f"An attachment is at most {MAX_MEGABYTES} MB. Compress or split this one."
MAX_FILES = 100


def attach(user: User, case: Case, file: File) -> Attachment:
    """The same file sent again under the same name adds nothing."""
    require(user, Permission.REVIEW, case.dataset)
    if file.size > MAX_BYTES:
        raise InputError(TOO_LARGE)
    digest = hashlib.sha256()
    for chunk in file.chunks():
        digest.update(chunk)
    identity = {"name": str(file.name), "sha256": digest.hexdigest()}
    path = default_storage.save(f"datasets/{case.dataset_id}/attachments/{uuid4().hex}", file)
    try:
        with changing(user, case):
            require_active(case)
            if same := case.attachments.filter(**identity).first():
                return same
            if case.attachments.count() >= MAX_FILES:
                raise InputError(f"A case holds at most {MAX_FILES} attachments. Remove one first.")
            case.entries.create(user=user, kind=EntryKind.ATTACHED, text=identity["name"])
            return case.attachments.create(path=path, size=file.size, user=user, **identity)
    finally:
        if not Attachment.objects.filter(path=path).exists():
            default_storage.delete(path)


def get_attachment(case: Case, attachment_id: int) -> Attachment:
    attachment = case.attachments.filter(pk=attachment_id).first()
    if attachment is None:
        raise NotFound("This case has no such attachment.")
    return attachment


def open_attachment(user: User, attachment: Attachment) -> File:
    case = attachment.case
    audit(AuditAction.EXPORT, user, f"Attachment {attachment.pk} of case {case.pk}", case.dataset)
    if not default_storage.exists(attachment.path):
        raise Conflict("This attachment's file is missing from the storage. An admin can bring it back from a backup.")
    return File(default_storage.open(attachment.path), Shown(attachment).name)


def remove_attachment(user: User, attachment: Attachment) -> None:
    """By whoever attached it, or by a lead."""
    case = attachment.case
    require(user, Permission.REVIEW if attachment.user_id == user.pk else Permission.MANAGE, case.dataset)
    with changing(user, case):
        require_active(case)
        removed, _ = case.attachments.filter(pk=attachment.pk).delete()
        if removed:
            case.entries.create(user=user, kind=EntryKind.REMOVED, text=f"the attachment {attachment.name}")
