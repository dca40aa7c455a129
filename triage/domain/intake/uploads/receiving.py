"""Receiving a file, and adding it to a dataset."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict
from pathlib import PureWindowsPath
from typing import Any
from uuid import uuid4

from django.conf import settings
from django.core.files import File
from django.core.files.storage import default_storage
from django.db import transaction
from django.db.models import Max

from detection.errors import InputError
from detection.tables.options import ReadOptions
from detection.tables.roles import Roles
from triage.domain.core.changes import record_change
from triage.domain.core.errors import get_or_not_found
from triage.domain.core.jobs.lifecycle import enqueue, lane_for
from triage.domain.core.locks import locked
from triage.domain.core.permissions import Permission, datasets_of, require
from triage.domain.intake.uploads.arrivals import Answers
from triage.domain.intake.uploads.reading import dump_options
from triage.domain.intake.uploads.sizes import unpacked_size
from triage.domain.ranking.scoring.assessments import request_reassessment
from triage.domain.store.storage.segments import KEYS_AN_UPLOAD
from triage.infrastructure.upload_limit import too_large
from triage.models import Dataset, Upload, User


def add_upload(
    user: User,
    dataset: Dataset,
    file: File,
    options: ReadOptions | None = None,
    *,
    known_normal: bool = False,
    answers: Answers | None = None,
) -> Upload:
    """Store the file, and have a worker read it."""
    require(user, Permission.MANAGE, dataset)
    with received(file) as fields:
        fields |= {"known_normal": known_normal, "answers": asdict(answers or Answers())}
        return queue_upload(user, dataset, options or ReadOptions(), None, **fields)


@contextmanager
def received(file: File) -> Iterator[dict[str, Any]]:
    """Store a file and give the fields that describe it. It is deleted again unless the block succeeds."""
    if file.size > settings.MAX_UPLOAD_BYTES:
        raise InputError(too_large(settings.MAX_UPLOAD_BYTES))
    name = "".join(char for char in PureWindowsPath(file.name or "").name if char.isprintable())[-255:]
    size, source = file.size, f"sources/{uuid4().hex}"
    try:
        source = default_storage.save(source, file)
        yield {"name": name or "file", "size": size, "source": source}
    except BaseException:
        default_storage.delete(source)
        raise


def queue_upload(
    user: User | None, dataset: Dataset, options: ReadOptions, roles: Roles | None, **fields: Any
) -> Upload:
    lane = lane_for(unpacked_size(fields["source"], fields["size"]))
    # Under the lock, uploads and their jobs are numbered in the same order.
    with locked(dataset):
        upload = _create_upload(dataset, user=user, options=dump_options(options), **fields)
        upload.first_roles = roles
        upload.job = enqueue("ingest", dataset, lane=lane, upload=upload.pk)
        upload.save(update_fields=["roles", "job"])
    return upload


def _create_upload(dataset: Dataset, **fields: Any) -> Upload:
    """After a restore, the database gives out the ids of removed uploads again, though their rows' keys are in use."""
    last_used = dataset.removed_rows.aggregate(key=Max("key", default=0))["key"] // KEYS_AN_UPLOAD
    upload = dataset.uploads.create(**fields)
    while upload.pk <= last_used:
        passed_over, upload = upload, dataset.uploads.create(**fields)
        passed_over.delete()
    return upload


def get_upload(user: User, upload_id: int, permission: Permission = Permission.VIEW) -> Upload:
    uploads = Upload.objects.filter(dataset__in=datasets_of(user)).select_related("dataset", "job")
    upload = get_or_not_found(uploads, pk=upload_id)
    require(user, permission, upload.dataset)
    return upload


@transaction.atomic
def mark_known_normal(user: User, upload: Upload, known_normal: bool) -> None:
    """Detectors learn what is usual from known-normal uploads alone, and their rows are not queued."""
    require(user, Permission.MANAGE, upload.dataset)
    if Upload.objects.filter(pk=upload.pk).exclude(known_normal=known_normal).update(known_normal=known_normal):
        record_change(upload.dataset, user, f"{upload.name} is known normal", not known_normal, known_normal)
        request_reassessment(upload.dataset)
    upload.known_normal = known_normal
