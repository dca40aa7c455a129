"""Deleting the files that a killed process left behind, so that the storage grows with the rows alone."""

from collections.abc import Iterable
from contextlib import suppress
from datetime import datetime, timedelta

from django.core.files.storage import default_storage
from django.utils import timezone

from triage.domain.store.storage.files import CACHE, delete_files
from triage.models import Attachment, Dataset, Draft, Job, Scoring, Upload

FOLDERS_OF_JOBS = ("rows", CACHE, "batches")
FOLDERS = (*FOLDERS_OF_JOBS, "attachments", "lookups")
GRACE = timedelta(days=1)
"""A file is written before the record that names it, so a young one may yet be named."""


def delete_unnamed_files() -> None:
    _delete_older(unnamed_files(Dataset.objects.exclude(jobs__state=Job.State.RUNNING)), timezone.now() - GRACE)


def delete_leftovers_of_jobs(dataset: Dataset) -> None:
    """At once. Only a job that is still running can have a file that it has yet to name."""
    running = dataset.jobs.filter(state=Job.State.RUNNING).values_list("started_at", flat=True)
    _delete_older(_unnamed_in(dataset, FOLDERS_OF_JOBS), min(filter(None, running), default=timezone.now()))


def unnamed_files(datasets: Iterable[Dataset]) -> set[str]:
    """In these datasets' folders, and among the original files."""
    found = {name for dataset in datasets for name in _unnamed_in(dataset, FOLDERS)}
    # Were the database empty or another installation's by mistake, every source would seem unnamed.
    if Upload.objects.exists():
        sources = _files_in("sources")
        found |= sources.difference(*(model.objects.values_list("source", flat=True) for model in (Draft, Upload)))
    return found


def _unnamed_in(dataset: Dataset, folders: Iterable[str]) -> set[str]:
    found = {name for folder in folders for name in _files_in(f"datasets/{dataset.pk}/{folder}")}
    found.difference_update(Attachment.objects.filter(case__dataset=dataset).values_list("path", flat=True))
    found.difference_update(dataset.segments.values_list("path", flat=True))
    found.difference_update(*dataset.lists.values_list("paths", flat=True))
    return found.difference(*(scoring.files for scoring in Scoring.objects.filter(dataset=dataset)))


def _files_in(folder: str) -> set[str]:
    with suppress(FileNotFoundError):
        return {f"{folder}/{name}" for name in default_storage.listdir(folder)[1]}
    return set()


def _delete_older(names: set[str], moment: datetime) -> None:
    for name in names:
        with suppress(FileNotFoundError):
            if default_storage.get_modified_time(name) < moment:
                delete_files([name])
