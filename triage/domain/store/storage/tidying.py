"""Deleting the files that a killed process left behind, so that the storage grows with the rows alone."""

from contextlib import suppress
from datetime import timedelta

from django.core.files.storage import default_storage
from django.utils import timezone

from triage.domain.store.storage.files import CACHE, delete_files
from triage.models import Attachment, Dataset, Draft, Job, Scoring, Upload

FOLDERS = ("rows", CACHE, "batches", "attachments")
GRACE = timedelta(days=1)
"""A file is written before the record that names it, so a young one may yet be named."""


def delete_unnamed_files() -> None:
    for dataset in Dataset.objects.exclude(jobs__state=Job.State.RUNNING).only("pk"):
        found = {name for folder in FOLDERS for name in _files_in(f"datasets/{dataset.pk}/{folder}")}
        found.difference_update(Attachment.objects.filter(case__dataset=dataset).values_list("path", flat=True))
        found.difference_update(dataset.segments.values_list("path", flat=True))
        found.difference_update(*(scoring.files for scoring in Scoring.objects.filter(dataset=dataset)))
        _delete_old(found)
    # Were the database empty or another installation's by mistake, every source would seem unnamed.
    if Upload.objects.exists():
        found = _files_in("sources")
        _delete_old(found.difference(*(model.objects.values_list("source", flat=True) for model in (Draft, Upload))))


def _files_in(folder: str) -> set[str]:
    with suppress(FileNotFoundError):
        return {f"{folder}/{name}" for name in default_storage.listdir(folder)[1]}
    return set()


def _delete_old(names: set[str]) -> None:
    for name in names:
        with suppress(FileNotFoundError):
            if default_storage.get_modified_time(name) < timezone.now() - GRACE:
                delete_files([name])
